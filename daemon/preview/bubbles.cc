// The drafters that follow declared paths.

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "daemon/contract/schema.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "daemon/preview/drafter.h"

namespace present::preview {
namespace {

using json::Type;
using json::Value;

// Finds the values at some paths in a growing tree.
class Finder {
 public:
  explicit Finder(std::span<const Path> paths) : paths_(paths) {}

  // Visits them in order, from the first that was not finished the last time.
  template <class Visit>
  void Run(const Parser& parser, Visit visit) {
    if (parser.root() == nullptr) return;
    Descend(parser, *parser.root(), 0, ~PathSet{0} >> (kMaxPaths - paths_.size()), visit);
  }

 private:
  using PathSet = std::uint64_t;

  // Only an array's items match `*`: the keys of an object that stands in its place are undeclared.
  static bool Matches(std::string_view step, const Value& parent, std::size_t index) {
    if (parent.type == Type::kArray) return step == "*" || IndexOf(step) == index;
    return step != "*" && step == parent.children[index].key;
  }

  template <class Visit>
  void Descend(const Parser& parser, const Value& parent, std::size_t depth, PathSet paths,
               Visit& visit) {
    for (std::size_t& index = cursor_[depth]; index < parent.children.size(); ++index) {
      const Value& child = parent.children[index];
      bool is_end = false;
      PathSet deeper = 0;
      for (PathSet rest = paths; rest != 0; rest &= rest - 1) {
        const int which = std::countr_zero(rest);
        if (!Matches(paths_[which][depth], parent, index)) continue;
        const bool is_last = depth + 1 == paths_[which].size();
        is_end |= is_last;
        if (!is_last) deeper |= PathSet{1} << which;
      }
      const bool finished = parser.Finished(child);
      if (is_end) visit(child, finished);
      if (deeper != 0) Descend(parser, child, depth + 1, deeper, visit);
      if (!finished) return;
      cursor_[depth + 1] = 0;
    }
  }

  std::span<const Path> paths_;
  // At each depth, the first child that was not finished.
  std::array<std::size_t, contract::kMaxDepth + 1> cursor_{};
};

class Bubbles final : public Drafter {
 public:
  Bubbles(const Rule& rule, Draft& draft) : finder_(rule.paths), draft_(draft) {}

  void Update(const Parser& parser) override {
    finder_.Run(parser, [this](const Value& value, bool finished) {
      if (value.type != Type::kString) return;
      bubble_.Show(value.text, draft_);
      if (!finished) return;
      if (bubble_.shown()) ++count_;
      bubble_ = Next();
    });
  }

 private:
  GrowingText Next() const { return GrowingText("/bubbles/" + std::to_string(count_)); }

  Finder finder_;
  Draft& draft_;
  int count_ = 0;
  GrowingText bubble_ = Next();
};

class When final : public Drafter {
 public:
  When(const Condition& when, std::unique_ptr<Drafter> drafter, Draft& draft)
      : when_(when), finder_({&when.path, 1}), drafter_(std::move(drafter)), draft_(draft) {}

  void Update(const Parser& parser) override {
    // A key may be repeated, and the application's parser may take either value.
    finder_.Run(parser, [this](const Value& value, bool finished) {
      holds_ = finished && std::ranges::binary_search(when_.values, ScalarJson(value));
      if (finished && !holds_) draft_.Withdraw();
    });
    if (holds_) drafter_->Update(parser);
  }

  bool waiting() const override { return drafter_->waiting(); }

 private:
  const Condition& when_;
  Finder finder_;
  const std::unique_ptr<Drafter> drafter_;
  Draft& draft_;
  bool holds_ = false;
};

}  // namespace

std::string_view GrowingText::Show(std::string_view text, Draft& draft) {
  const std::string_view added = text.substr(seen_);
  seen_ = text.size();
  if (shown_) {
    if (!added.empty()) draft.Append(path_, added);
  } else if (!json::IsBlank(added)) {
    std::string quoted;
    json::AppendString(quoted, text);
    draft.Set(path_, quoted);
    shown_ = true;
  }
  return added;
}

std::unique_ptr<Drafter> DraftBubbles(const Rule& rule, Draft& draft) {
  return std::make_unique<Bubbles>(rule, draft);
}

std::unique_ptr<Drafter> DraftWhen(const Condition& when, std::unique_ptr<Drafter> drafter,
                                   Draft& draft) {
  return std::make_unique<When>(when, std::move(drafter), draft);
}

}  // namespace present::preview
