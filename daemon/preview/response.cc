// The drafter of a response. The schemas lead it: it has no code for any one block type.

#include <algorithm>
#include <atomic>
#include <optional>

#include "daemon/contract/walk.h"
#include "daemon/contract/wording.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "daemon/preview/drafter.h"

namespace present::preview {
namespace {

using contract::Schema;
using json::Type;
using json::Value;
using Kind = Schema::Kind;

bool IsUrl(const Schema& schema) {
  return schema.kind == Kind::kArray ? IsUrl(schema.item()) : schema.format == Schema::Format::kUrl;
}

// A URL, or an embed: an object whose URL is optional, so that it may load something without one.
bool Loads(const Schema& field) {
  const auto is_optional_url = [](const Schema& child) { return !child.required && IsUrl(child); };
  return IsUrl(field) ||
         (field.kind == Kind::kObject && std::ranges::any_of(field.children, is_optional_url));
}

// Writes a value in canonical form, less the fields that load.
void AppendInert(std::string& out, const Schema& schema, const PresentValue& value) {
  if (schema.kind == Kind::kString) return json::AppendString(out, sdk::ToView(value.text));
  if (!schema.is_container()) {
    out += sdk::ToView(value.text);
    return;
  }
  const bool is_object = schema.kind == Kind::kObject;
  out += is_object ? '{' : '[';
  const std::size_t start = out.size();
  for (const PresentValue& child : std::span(value.children, value.child_count)) {
    const Schema& field = is_object ? *schema.Field(sdk::ToView(child.key)) : schema.item();
    if (is_object && Loads(field)) continue;
    if (out.size() > start) out += ',';
    if (is_object) out += field.prefix;
    AppendInert(out, field, child);
  }
  out += is_object ? '}' : ']';
}

bool HasUrl(const Schema& schema) {
  return schema.format == Schema::Format::kUrl || std::ranges::any_of(schema.children, HasUrl);
}

// What a draft shows of a value that has been walked.
std::string Inert(const Schema& schema, const PresentValue& value, std::string_view canonical) {
  if (!HasUrl(schema)) return std::string(canonical);
  std::string json;
  AppendInert(json, schema, value);
  return json;
}

// How far one field of the response, or of the block being written, has been shown.
class Field {
 public:
  Field(const Schema& schema, std::string_view parent)
      : schema_(&schema),
        path_(std::string(parent).append("/").append(schema.name)),
        text_(path_) {}

  const Schema& schema() const { return *schema_; }
  bool done() const { return done_; }

  // False if the value is one that the contract refuses.
  bool Show(const Parser& parser, const Value& value, Draft& draft) {
    done_ = parser.Finished(value);
    const bool is_free_text =
        schema_->kind == Kind::kString && schema_->choices.empty() && schema_->pattern == nullptr;
    if (is_free_text && value.type == Type::kString) {
      size_ += json::Length(text_.Show(value.text, draft));
      return size_ <= schema_->max_size || !text_.shown();
    }
    if (schema_->kind == Kind::kArray && value.type == Type::kArray) {
      return ShowItems(parser, value.children, draft);
    }
    const bool is_nothing = value.type == Type::kNull ||
                            (value.type == Type::kString && done_ && json::IsBlank(value.text));
    return !done_ || is_nothing || ShowWhole(*schema_, value, path_, draft);
  }

 private:
  bool ShowItems(const Parser& parser, std::span<const Value> items, Draft& draft) {
    if (items.size() > schema_->max_size) return false;
    for (; size_ < items.size() && parser.Finished(items[size_]); ++size_) {
      if (size_ == 0) draft.Set(path_, "[]");
      const std::string path = path_ + '/' + std::to_string(size_);
      if (!ShowWhole(schema_->item(), items[size_], path, draft)) return false;
    }
    return true;
  }

  static bool ShowWhole(const Schema& schema, const Value& value, std::string_view path,
                        Draft& draft) {
    contract::Walk walk({}, contract::Purpose::kPublish);
    walk.Run(schema, value);
    if (!walk.verdict().accepted()) return false;
    draft.Set(path, Inert(schema, *walk.root().node(), walk.verdict().canonical));
    return true;
  }

  const Schema* schema_;
  std::string path_;
  GrowingText text_;
  // The UTF-16 code units or the items so far.
  std::size_t size_ = 0;
  bool done_ = false;
};

class Response final : public Drafter {
 public:
  Response(std::shared_ptr<const contract::Contract> contract, std::function<void()> resume,
           Draft& draft)
      : contract_(std::move(contract)), resume_(std::move(resume)), draft_(draft) {}

  void Update(const Parser& parser) override {
    if (parser.root() == nullptr) return;
    const Value* response = Unquoted(parser, *parser.root(), Type::kObject, quoted_response_);
    while (response != nullptr && member_ < response->children.size() &&
           ShowMember(parser, *response, response->children[member_])) {
      ++member_;
      top_field_.reset();
    }
  }

  bool waiting() const override { return review_ != nullptr && !draft_.closed(); }

 private:
  enum class Review { kAsked, kAwaited, kPassed, kFailed };

  // What cannot be published is not worth watching any longer.
  bool Refuse() {
    draft_.Withdraw();
    return false;
  }

  // The container that `value` is, or spells out as a string. Null if there is none yet.
  const Value* Unquoted(const Parser& parser, const Value& value, Type type,
                        absl::StatusOr<json::Document>& quoted) {
    if (value.type == type) return &value;
    if (value.type == Type::kString) {
      if (!parser.Finished(value)) return nullptr;
      if (!quoted.ok()) {
        quoted = json::Document::Parse(json::Trim(value.text), contract::kMaxDepth,
                                       contract::kMaxValues);
      }
      if (quoted.ok() && quoted->root().type == type) return &quoted->root();
    }
    Refuse();
    return nullptr;
  }

  // These three give true once all of the value has been shown.

  bool ShowMember(const Parser& parser, const Value& response, const Value& member) {
    if (!top_field_) {
      const Schema* schema = contract::ResponseSchema().Field(member.key);
      if (schema == nullptr || response.Find(member.key) != &member) return Refuse();
      top_field_.emplace(*schema, "");
    }
    if (member.key == "blocks") return ShowBlocks(parser, top_field_->schema(), member);
    if (member.key != "title" && member.key != "summary") return parser.Finished(member);
    return top_field_->Show(parser, member, draft_) ? top_field_->done() : Refuse();
  }

  bool ShowBlocks(const Parser& parser, const Schema& schema, const Value& member) {
    const Value* blocks = Unquoted(parser, member, Type::kArray, quoted_blocks_);
    if (blocks == nullptr) return false;
    if (blocks->children.size() > schema.max_size) return Refuse();
    for (; block_ < blocks->children.size(); ++block_, fields_.clear()) {
      const Value& block = blocks->children[block_];
      if (!parser.Finished(block)) {
        if (!ShowUnfinished(parser, block)) Refuse();
        return false;
      }
      if (!ShowFinished(schema, block)) return false;
    }
    return parser.Finished(member);
  }

  bool ShowFinished(const Schema& blocks, const Value& block) {
    if (review_ == nullptr && !Submit(blocks, block)) return Refuse();
    Review state = Review::kAsked;
    if (review_->compare_exchange_strong(state, Review::kAwaited) || state == Review::kAwaited) {
      return false;
    }
    review_ = nullptr;
    if (state == Review::kFailed) return Refuse();
    draft_.Set(BlockPath(), reviewed_);
    return true;
  }

  // Gives the block to its plugin, if it passes its schema.
  bool Submit(const Schema& blocks, const Value& block) {
    contract::Walk walk(contract_->block_types(), contract::Purpose::kPublish);
    walk.Run(blocks, {.type = Type::kArray, .children = {&block, 1}});
    if (!walk.verdict().accepted() || walk.blocks().empty()) return false;
    const contract::WalkedBlock& walked = walk.blocks().front();
    block_bytes_ += walked.size;
    if (block_bytes_ > contract::kMaxCanonicalBytes) return false;
    const auto json = std::string_view(walk.verdict().canonical).substr(walked.offset, walked.size);
    reviewed_ = Inert(walked.type->schema, *walked.tree, json);
    walked.tree->parent = nullptr;
    review_ = std::make_shared<std::atomic<Review>>(Review::kAsked);
    walked.type->plugin->Submit(
        {walked.tree, json, false, review_.get()},
        [state = review_, resume = resume_,
         pinned = contract_](const absl::StatusOr<host::Review>& review) {
          const bool passed = review.ok() && review->violations.empty();
          if (state->exchange(passed ? Review::kPassed : Review::kFailed) == Review::kAwaited) {
            resume();
          }
        });
    return true;
  }

  // False if the block is sure to be refused.
  bool ShowUnfinished(const Parser& parser, const Value& block) {
    if (block.type != Type::kObject) return block.type == Type::kString;
    if (block.children.size() > contract::kMaxFields + 2) return false;
    if (fields_.empty()) {
      const Value* name = block.Find("type");
      if (name == nullptr || !parser.Finished(*name)) return true;
      if (!Begin(name->text)) return false;
    }
    for (Field& field : fields_) {
      if (field.done()) continue;
      const Value* value = block.Find(field.schema().name);
      if (value != nullptr && !field.Show(parser, *value, draft_)) return false;
      // Later fields may need this one to be drawn, as rows need their columns.
      if (!field.done() && field.schema().required) break;
    }
    return true;
  }

  bool Begin(std::string_view name) {
    for (const std::unique_ptr<contract::BlockType>& type : contract_->block_types()) {
      if (!type->enabled() || !contract::EqualIgnoringCase(type->name(), name)) continue;
      const std::string path = BlockPath();
      draft_.Set(path, json::ObjectWriter().String("type", type->name()).Finish());
      for (const Schema& field : type->schema.children) {
        if (field.name != "type" && !Loads(field)) fields_.emplace_back(field, path);
      }
      return true;
    }
    return false;
  }

  std::string BlockPath() const { return "/blocks/" + std::to_string(block_); }

  const std::shared_ptr<const contract::Contract> contract_;
  const std::function<void()> resume_;
  Draft& draft_;
  absl::StatusOr<json::Document> quoted_response_;
  absl::StatusOr<json::Document> quoted_blocks_;

  // The first member of the response that is not yet shown in full.
  std::size_t member_ = 0;
  std::optional<Field> top_field_;
  // The same for blocks. Its fields are empty until its type is known.
  std::size_t block_ = 0;
  std::vector<Field> fields_;
  // Set while its plugin has it, with what to show if it passes.
  std::shared_ptr<std::atomic<Review>> review_;
  std::string reviewed_;
  std::size_t block_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Drafter> DraftResponse(std::shared_ptr<const contract::Contract> contract,
                                       std::function<void()> resume, Draft& draft) {
  return std::make_unique<Response>(std::move(contract), std::move(resume), draft);
}

}  // namespace present::preview
