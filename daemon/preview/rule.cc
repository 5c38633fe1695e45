#include "daemon/preview/rule.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "daemon/contract/contract.h"
#include "daemon/contract/schema.h"
#include "daemon/json/array_writer.h"
#include "daemon/json/writer.h"

namespace present::preview {
namespace {

using json::Type;

std::optional<Path> ReadPath(const json::Value* value) {
  if (value == nullptr || value->type != Type::kArray || value->children.empty() ||
      std::ssize(value->children) > contract::kMaxDepth) {
    return std::nullopt;
  }
  Path path;
  for (const json::Value& step : value->children) {
    if (step.type != Type::kString && !IndexOf(step.text)) return std::nullopt;
    path.emplace_back(step.text);
  }
  return path;
}

std::string PathFault(std::string_view field) {
  return fmt::format("{} must be an array of 1 to {} keys, indexes or \"*\"", field,
                     contract::kMaxDepth);
}

void ReadPaths(const json::Value& paths, Rule& rule, std::vector<std::string>& faults) {
  if (paths.type != Type::kArray || paths.children.empty() || paths.children.size() > kMaxPaths) {
    faults.push_back(fmt::format("paths must be an array of 1 to {} paths", kMaxPaths));
    return;
  }
  for (std::size_t i = 0; i < paths.children.size(); ++i) {
    std::optional<Path> path = ReadPath(&paths.children[i]);
    path ? rule.paths.push_back(*std::move(path))
         : faults.push_back(PathFault(fmt::format("paths[{}]", i)));
  }
}

void ReadCondition(const json::Value& when, Rule& rule, std::vector<std::string>& faults) {
  std::vector<std::string> values;
  if (const json::Value* given = when.Find("values"); given && given->type == Type::kArray) {
    for (const json::Value& value : given->children) values.push_back(ScalarJson(value));
  }
  std::ranges::sort(values);
  if (values.empty() || values.front().empty()) {
    faults.emplace_back("when.values must be an array of strings, numbers, booleans or null");
  }
  std::optional<Path> path = ReadPath(when.Find("path"));
  if (!path) return faults.push_back(PathFault("when.path"));
  if (std::ranges::count(*path, "*") > 0) {
    faults.emplace_back("when.path must name one field, so it cannot have \"*\"");
  }
  rule.when = {*std::move(path), std::move(values)};
}

}  // namespace

std::optional<std::size_t> IndexOf(std::string_view step) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(step.data(), step.data() + step.size(), index);
  const bool padded = step.size() > 1 && step.front() == '0';
  if (error != std::errc() || end != step.data() + step.size() || padded) return std::nullopt;
  return index;
}

std::string ScalarJson(const json::Value& value) {
  std::string out;
  if (value.type == Type::kNumber) {
    const double number = json::ToDouble(value.text);
    if (std::isfinite(number)) json::AppendNumber(out, number);
  } else if (value.type != Type::kArray && value.type != Type::kObject) {
    json::AppendValue(out, value);
  }
  return out;
}

absl::StatusOr<json::Document> ParseField(std::string_view field, std::string_view text) {
  constexpr int kMaxSchemaDepth = 256;
  if (text.size() > contract::kMaxArgumentBytes) {
    return absl::InvalidArgumentError(fmt::format("{} is {} bytes, and the limit is {}", field,
                                                  text.size(), contract::kMaxArgumentBytes));
  }
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  absl::StatusOr<json::Document> document = json::Document::Parse(text, kMaxSchemaDepth);
  if (document.ok()) return document;
  return absl::InvalidArgumentError(
      fmt::format("{} is {}", field, std::string(document.status().message())));
}

const json::Value* Given(const json::Value& object, std::string_view key) {
  const json::Value* value = object.Find(key);
  return value != nullptr && value->type != Type::kNull ? value : nullptr;
}

std::vector<std::string> ReadSelection(const json::Value& object, Rule& rule) {
  std::vector<std::string> faults;
  if (const json::Value* paths = Given(object, "paths")) ReadPaths(*paths, rule, faults);
  if (const json::Value* when = Given(object, "when")) ReadCondition(*when, rule, faults);
  return faults;
}

std::string PathJson(const Path& path) {
  return json::ArrayOf(path, [](const std::string& step) {
    return ScalarJson({.type = Type::kString, .text = step});
  });
}

std::string RuleJson(std::string_view stage, const Rule& rule) {
  json::ObjectWriter object;
  object.String("stageId", stage);
  if (!rule.tool.empty()) object.String("toolId", rule.tool);
  if (!rule.paths.empty()) object.Raw("paths", json::ArrayOf(rule.paths, PathJson));
  if (rule.when) {
    object.Raw("when", json::ObjectWriter()
                           .Raw("path", PathJson(rule.when->path))
                           .Raw("values", json::ArrayOf(rule.when->values, std::identity()))
                           .Finish());
  }
  return object.Finish();
}

absl::StatusOr<std::vector<Rule>> RulesOfStage(std::string_view rules_json,
                                               std::string_view stage) {
  const auto refuse = [](std::string_view fault) {
    return absl::InvalidArgumentError(
        fmt::format("rules_json must be what CompileRules gave: {}", fault));
  };
  const absl::StatusOr<json::Document> document = ParseField("rules_json", rules_json);
  if (!document.ok()) return document.status();
  if (document->root().type != Type::kArray) return refuse("it is not an array");
  std::vector<Rule> rules;
  for (const json::Value& item : document->root().children) {
    if (item.TextAt("stageId").empty()) return refuse("a rule has no stageId");
    if (item.TextAt("stageId") != stage) continue;
    Rule& rule = rules.emplace_back(Rule{.tool = std::string(item.TextAt("toolId"))});
    if (const auto faults = ReadSelection(item, rule); !faults.empty()) return refuse(faults[0]);
    if (rule.tool.empty() && item.children.size() > 1) return refuse("a rule has no toolId");
    if (!rule.tool.empty() && rule.tool != contract::kToolName && rule.paths.empty()) {
      return refuse("a tool's rule has no paths");
    }
  }
  return rules;
}

}  // namespace present::preview
