#include "daemon/contract/plugin_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "daemon/contract/block_type.h"
#include "daemon/contract/validation.h"
#include "daemon/host/process.h"
#include "daemon/json/writer.h"

namespace present::contract {
namespace {

std::span<const json::Value> ItemsAt(const json::Value& object, std::string_view key) {
  const json::Value* value = object.Find(key);
  return value == nullptr ? std::span<const json::Value>() : value->children;
}

// Validates and renders a response of one block, which may leave out its type.
ExampleResult Try(const std::shared_ptr<const Contract>& contract, const json::Value& block) {
  const BlockType& type = *contract->block_types().front();
  std::vector<json::Value> members(block.children.begin(), block.children.end());
  if (block.Find("type") == nullptr) {
    members.push_back({.type = json::Type::kString, .key = "type", .text = type.name()});
  }
  std::string arguments = R"({"summary":"An example.","blocks":[)";
  json::AppendValue(arguments, {.type = json::Type::kObject, .children = members});
  arguments += "]}";

  auto promise = std::make_shared<std::promise<absl::StatusOr<Verdict>>>();
  StartValidation(
      contract, Purpose::kRender, arguments, {},
      [promise](absl::StatusOr<Verdict> verdict) { promise->set_value(std::move(verdict)); });
  const absl::StatusOr<Verdict> verdict = promise->get_future().get();
  if (!verdict.ok()) return {.failure = "the plugin failed: " + type.plugin->health().last_error()};

  ExampleResult result = {.violations = verdict->violations};
  for (Finding& violation : result.violations) {
    violation.path.erase(0, std::string_view("/blocks/0").size());
  }
  if (verdict->accepted()) result.markdown = verdict->block_texts.front().markdown;
  return result;
}

// Why the result is not the refusal that an entry of `x-refused` expects; empty if it is.
std::string Unexpected(const json::Value& entry, const ExampleResult& result) {
  const std::string_view path = entry.TextAt("path");
  const std::string_view code = entry.TextAt("code");
  const bool found = std::ranges::any_of(result.violations, [&](const Finding& violation) {
    return violation.path == path && violation.code == code;
  });
  return found ? "" : fmt::format(R"(it was not refused with the code "{}" at "{}")", code, path);
}

}  // namespace

bool PluginReport::passed() const {
  return std::ranges::all_of(examples, &std::string::empty, &ExampleResult::failure);
}

absl::StatusOr<PluginReport> CheckPlugin(const std::filesystem::path& folder) {
  const absl::StatusOr<host::Manifest> manifest = host::ReadManifest(folder);
  if (!manifest.ok()) return manifest.status();
  host::Supervisors supervisors;
  absl::StatusOr<std::unique_ptr<BlockType>> type = BlockType::Load(*manifest, true, {supervisors});
  if (!type.ok()) return type.status();
  std::vector<std::unique_ptr<BlockType>> types;
  types.push_back(*std::move(type));
  const auto contract = std::make_shared<const Contract>(std::move(types));

  const host::Kind kind = manifest->kind;
  PluginReport report = {manifest->type, manifest->version,
                         kind == host::Kind::kSchema    ? "schema"
                         : kind == host::Kind::kLibrary ? "library"
                                                        : "process"};
  const json::Value& schema = manifest->schema->root();
  if (ItemsAt(schema, "examples").empty()) {
    return host::BadFile(manifest->file(), R"(it has no example; add "examples": [{…}])");
  }
  for (std::size_t i = 0; const json::Value& block : ItemsAt(schema, "examples")) {
    ExampleResult& result = report.examples.emplace_back(Try(contract, block));
    result.name = fmt::format("examples/{}", i++);
    if (!result.violations.empty()) result.failure = "it was refused";
  }
  for (std::size_t i = 0; const json::Value& entry : ItemsAt(schema, "x-refused")) {
    const json::Value* block = entry.Find("block");
    ExampleResult& result = report.examples.emplace_back(
        block == nullptr ? ExampleResult{.failure = "it has no block"} : Try(contract, *block));
    result.name = fmt::format("x-refused/{}", i++);
    if (result.failure.empty()) result.failure = Unexpected(entry, result);
  }
  return report;
}

}  // namespace present::contract
