#include "daemon/contract/contract.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/contract/block_type.h"
#include "daemon/contract/markdown/document.h"
#include "daemon/contract/markdown/safety.h"
#include "daemon/contract/tool.h"
#include "daemon/contract/validation.h"
#include "daemon/contract/wording.h"
#include "present/markdown.h"

namespace present::contract {
namespace {

absl::StatusOr<std::string> ToMarkdown(const absl::StatusOr<Verdict>& verdict) {
  if (!verdict.ok()) return verdict.status();
  if (!verdict->accepted()) {
    const Finding& first = verdict->violations.front();
    return absl::InvalidArgumentError(fmt::format("the response has {}; the first is at \"{}\": {}",
                                                  sdk::Count(verdict->violation_count, "violation"),
                                                  first.path, first.message));
  }
  std::int64_t steps = kRenderingSteps;
  MarkdownDocument document(steps, sdk::Join("\n\n", {sdk::Heading(1, verdict->title),
                                                      sdk::Paragraphs(verdict->summary)}));
  for (const BlockText& block : verdict->block_texts) document.Append(block.markdown);
  return document.Finish() + '\n';
}

}  // namespace

Contract::Contract(std::vector<std::unique_ptr<BlockType>> types, Observer* observer)
    : types_(std::move(types)), observer_(observer) {}
Contract::~Contract() = default;

void Contract::Validate(std::string_view arguments, Validated done) const {
  StartValidation(shared_from_this(), Purpose::kPublish, arguments, {}, std::move(done));
}

absl::StatusOr<Verdict> Contract::ValidateArchived(std::string_view response,
                                                   std::vector<BlockText> block_texts) const {
  absl::StatusOr<Verdict> result;
  StartValidation(shared_from_this(), Purpose::kImport, response, std::move(block_texts),
                  [&](absl::StatusOr<Verdict> verdict) { result = std::move(verdict); });
  return result;
}

void Contract::Render(std::string_view arguments, std::vector<BlockText> block_texts,
                      Rendered done) const {
  StartValidation(shared_from_this(), Purpose::kRender, arguments, std::move(block_texts),
                  [done = std::move(done)](const absl::StatusOr<Verdict>& verdict) {
                    done(ToMarkdown(verdict));
                  });
}

absl::StatusOr<Tool> Contract::GetTool(Dialect dialect, std::span<const std::string> types) const {
  std::vector<std::string_view> loaded;
  std::vector<const Schema*> offered;
  for (const std::unique_ptr<BlockType>& type : types_) {
    if (!type->enabled()) continue;
    loaded.push_back(type->name());
    if (types.empty() || std::ranges::count(types, type->name()) > 0) {
      offered.push_back(&type->schema);
    }
  }
  for (const std::string& name : types) {
    if (std::ranges::count(loaded, name) > 0) continue;
    return absl::InvalidArgumentError(
        fmt::format("{} is not a loaded block type. {}", sdk::Quote(name), Offer(name, loaded)));
  }
  return DescribeTool(dialect, offered);
}

std::vector<std::string> Contract::Types() const {
  std::vector<std::string> names;
  for (const std::unique_ptr<BlockType>& type : types_) {
    if (type->enabled()) names.emplace_back(type->name());
  }
  return names;
}

}  // namespace present::contract
