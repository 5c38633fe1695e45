#include "daemon/contract/validation.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>

#include "daemon/contract/findings.h"
#include "daemon/contract/markdown/document.h"
#include "daemon/contract/markdown/safety.h"
#include "daemon/contract/observer.h"
#include "daemon/contract/outline.h"
#include "daemon/json/text.h"
#include "present/markdown.h"

namespace present::contract {
namespace {

// What a plugin's path or message may add to a reply.
constexpr std::size_t kMaxFindingBytes = 1000;

// Whether `text` is a field of the block that the walk has checked as Markdown.
bool IsMarkdownField(const WalkedBlock& block, std::string_view text) {
  return std::ranges::any_of(block.type->schema.children, [&](const Schema& field) {
    return field.format == Schema::Format::kMarkdown &&
           sdk::Value(block.tree)[field.name].text() == text;
  });
}

class Validation {
 public:
  Validation(std::shared_ptr<const Contract> contract, Purpose purpose,
             std::vector<BlockText> known_texts, Contract::Validated done)
      : contract_(std::move(contract)),
        purpose_(purpose),
        known_texts_(std::move(known_texts)),
        done_(std::move(done)),
        walk_(contract_->block_types(), purpose, known_texts_) {}

  // The validation owns itself from here until the last review is in.
  void Start(std::string_view arguments) {
    walk_.Run(arguments);
    // The parser checks UTF-8, so only a refusal can be hiding it.
    is_utf8_ = walk_.verdict().accepted() || json::IsUtf8(arguments);
    reviews_.resize(walk_.blocks().size(), host::Review());
    pending_ += static_cast<int>(reviews_.size());
    for (std::size_t i = 0; i < reviews_.size(); ++i) {
      const WalkedBlock& block = walk_.blocks()[i];
      if (!AsksPlugin(block)) {
        --pending_;
        continue;
      }
      block.tree->parent = nullptr;
      block.type->plugin->Submit(
          {block.tree, Json(block), walk_.verdict().accepted() && NeedsText(block), this},
          [this, i](absl::StatusOr<host::Review> review) {
            reviews_[i] = std::move(review);
            Release();
          });
    }
    Release();
  }

 private:
  bool AsksPlugin(const WalkedBlock& block) const {
    return block.type != nullptr && block.type->enabled() &&
           (purpose_ != Purpose::kImport || block.type->manifest.kind != host::Kind::kProcess);
  }

  bool NeedsText(const WalkedBlock& block) const {
    return purpose_ == Purpose::kRender || block.type == nullptr || !block.type->mirrored;
  }

  std::string_view Json(const WalkedBlock& block) {
    return std::string_view(walk_.verdict().canonical).substr(block.offset, block.size);
  }

  void Release() {
    if (--pending_ > 0) return;
    const std::unique_ptr<Validation> self(this);
    absl::StatusOr<Verdict> verdict = Conclude();
    if (purpose_ == Purpose::kPublish && is_utf8_ && contract_->observer() != nullptr) {
      contract_->observer()->Validated(verdict, [this](const Finding& f) { return TypeOf(f); });
    }
    done_(std::move(verdict));
  }

  std::string_view TypeOf(const Finding& finding) const {
    constexpr std::string_view kBlocks = "/blocks/";
    const std::string& path = finding.path;
    if (!path.starts_with(kBlocks)) return {};
    std::size_t index = std::string::npos;
    std::from_chars(path.data() + kBlocks.size(), path.data() + path.size(), index);
    const auto types = contract_->block_types();
    const auto type =
        std::ranges::find(types, walk_.root()["blocks"].at(index)["type"].text(), &BlockType::name);
    return type == types.end() ? std::string_view() : (*type)->name();
  }

  absl::StatusOr<Verdict> Conclude() {
    if (!is_utf8_) return absl::InvalidArgumentError("the arguments are not valid UTF-8");
    Verdict& verdict = walk_.verdict();
    absl::Status failure;
    for (std::size_t i = 0; i < reviews_.size(); ++i) {
      failure.Update(reviews_[i].status());
      if (reviews_[i].ok()) AddViolations(walk_.blocks()[i], reviews_[i]->violations);
    }
    for (std::size_t i = 0; i < reviews_.size() && failure.ok() && verdict.accepted(); ++i) {
      if (NeedsText(walk_.blocks()[i])) failure = AddText(walk_.blocks()[i], *reviews_[i]);
    }
    // Content that is known to be wrong is refused even if a plugin has failed too.
    if (!verdict.accepted()) {
      verdict.canonical.clear();
      verdict.block_texts.clear();
      verdict.repairs.clear();
      return std::move(verdict);
    }
    if (!failure.ok()) return failure;

    verdict.summary = walk_.root()["summary"].text();
    verdict.is_final = walk_.root()["phase"].text() != "progress";
    verdict.title = walk_.root()["title"].text();
    verdict.titles = verdict.title;
    for (const sdk::Value block : walk_.root()["blocks"]) {
      const sdk::Value title = block["title"];
      if (title) verdict.titles.append(verdict.titles.empty() ? "" : "\n").append(title.text());
    }
    return std::move(verdict);
  }

  void AddViolations(const WalkedBlock& block, std::span<const host::Violation> violations) {
    if (violations.empty()) return;
    std::vector<Finding>& listed = walk_.verdict().violations;
    const std::ptrdiff_t earlier = std::ssize(listed);
    for (const host::Violation& violation : violations) {
      std::string path =
          fmt::format("/blocks/{}{}", block.index, json::Head(violation.path, kMaxFindingBytes));
      // Where the schema has found a fault, the plugin saw a placeholder or the same fault.
      if (std::ranges::count(listed.begin(), listed.begin() + earlier, path, &Finding::path) > 0) {
        continue;
      }
      Refuse(walk_.verdict(), [&] {
        return Finding{std::move(path), violation.code,
                       std::string(json::Head(violation.message, kMaxFindingBytes))};
      });
    }
  }

  absl::Status AddText(const WalkedBlock& block, const host::Review& review) {
    std::string& text = walk_.verdict().block_texts.emplace_back(BlockText{block.index}).markdown;
    const auto known = std::ranges::find(known_texts_, block.index, &BlockText::index);
    if (known != known_texts_.end()) {
      text = std::move(known->markdown);
      for (const MarkdownFault& fault : TextFaults(text)) {
        Refuse(walk_.verdict(), [&] {
          return Finding{fmt::format("/blocks/{}", block.index), std::string(fault.code),
                         "The Markdown kept with this block is refused. " + fault.message};
        });
      }
      return absl::OkStatus();
    }

    const sdk::Value tree(block.tree);
    const std::string heading = sdk::Heading(2, tree["title"].text());
    const auto fits = [&](std::string_view body) {
      if (body.size() > host::kMaxMarkdownBytes) return false;
      if (purpose_ == Purpose::kRender) {
        // The document that it goes into will seal it.
        text = sdk::Join("\n\n", {heading, body.substr(0, body.find_last_not_of('\n') + 1)});
        return true;
      }
      MarkdownDocument document(rendering_steps_, heading);
      document.Append(body);
      text = document.Finish();
      // What is stored must pass the check above when it is imported.
      return TextFaults(text).empty();
    };
    if (review.markdown) {
      const std::vector<MarkdownFault> faults =
          IsMarkdownField(block, *review.markdown)
              ? std::vector<MarkdownFault>()
              : FindMarkdownFaults(*review.markdown, rendering_steps_);
      for (const MarkdownFault& fault : faults) {
        if (fault.code == kTooComplex) continue;
        return block.type->plugin->health().Fail("it rendered unsafe Markdown", fault.message);
      }
      if (faults.empty() && fits(*review.markdown)) return absl::OkStatus();
    }
    if ((block.type == nullptr || !fits(Outline(block.type->schema, tree, rendering_steps_))) &&
        !fits(sdk::CodeBlock("json", Json(block)))) {
      text = sdk::Join("\n\n", {heading, sdk::Text(Json(block))});
    }
    return absl::OkStatus();
  }

  std::vector<MarkdownFault> TextFaults(std::string_view text) {
    // A title's heading comes on top of what a plugin may render.
    if (text.size() <= host::kMaxMarkdownBytes + 1024)
      return FindMarkdownFaults(text, walk_.markdown_steps());
    return {{"too_large", "It is over 128 KiB."}};
  }

  const std::shared_ptr<const Contract> contract_;
  const Purpose purpose_;
  std::vector<BlockText> known_texts_;
  const Contract::Validated done_;
  Walk walk_;
  bool is_utf8_ = true;
  std::int64_t rendering_steps_ = kRenderingSteps;
  // One for each walked block. Each plugin writes only its own.
  std::vector<absl::StatusOr<host::Review>> reviews_;
  // The reviews that are out, and one for Start.
  std::atomic<int> pending_ = 1;
};

}  // namespace

void StartValidation(std::shared_ptr<const Contract> contract, Purpose purpose,
                     std::string_view arguments, std::vector<BlockText> known_texts,
                     Contract::Validated done) {
  (new Validation(std::move(contract), purpose, std::move(known_texts), std::move(done)))
      ->Start(arguments);
}

}  // namespace present::contract
