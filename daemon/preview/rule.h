// What one stage may show of its text, or of one tool's arguments.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/json/document.h"

namespace present::preview {

inline constexpr std::size_t kMaxPaths = 64;

// Each step is a key, an index, or `*` for every item of an array.
using Path = std::vector<std::string>;

// Holds if the value at `path` is one of `values`.
struct Condition {
  Path path;
  // As ScalarJson gives them, sorted.
  std::vector<std::string> values;
};

struct Rule {
  // Empty for the stage's plain text.
  std::string tool;
  // Empty for the plain text, and for the draft of a whole response.
  std::vector<Path> paths;
  std::optional<Condition> when;
};

// The index that a step names, if it is one.
std::optional<std::size_t> IndexOf(std::string_view step);
// The same text for equal scalars. Empty for a container or a number that is not finite.
std::string ScalarJson(const json::Value& value);

// Parses declarations or rules. An error starts with `field`.
absl::StatusOr<json::Document> ParseField(std::string_view field, std::string_view text);
// The member, unless it is absent or null.
const json::Value* Given(const json::Value& object, std::string_view key);

// Reads the `paths` and `when` of a tool's `preview` or of a rule, and gives what is wrong with
// them.
std::vector<std::string> ReadSelection(const json::Value& object, Rule& rule);
std::string PathJson(const Path& path);
std::string RuleJson(std::string_view stage, const Rule& rule);

// The rules of one stage, from an array of what RuleJson gives.
absl::StatusOr<std::vector<Rule>> RulesOfStage(std::string_view rules_json, std::string_view stage);

}  // namespace present::preview
