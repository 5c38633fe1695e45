#include "daemon/contract/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "daemon/json/writer.h"
#include "present/value.h"

namespace present::contract {
namespace {

std::string List(std::span<const std::string_view> names) {
  std::string out;
  for (const std::string_view name : names) out.append(out.empty() ? "" : ", ").append(name);
  return out;
}

// Levenshtein's, ignoring case.
std::size_t Distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t cost = absl::ascii_tolower(c) == absl::ascii_tolower(b[j - 1]) ? 0 : 1;
      diagonal = std::exchange(row[j], std::min({diagonal + cost, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string Expected(const Schema& schema) {
  switch (schema.kind) {
    case Schema::Kind::kString:
      if (!schema.choices.empty()) return "one of " + List(schema.choices);
      return schema.format == Schema::Format::kUrl ? "an http or https URL" : "text";
    case Schema::Kind::kNumber:
      return "a plain number, such as 1200.5, with no unit or separator";
    case Schema::Kind::kInteger:
      return "a whole number";
    case Schema::Kind::kBoolean:
      return "true or false";
    case Schema::Kind::kArray:
      return "an array, each item " + Expected(schema.item());
    case Schema::Kind::kBlock:
      return "a block: an object with a type";
    case Schema::Kind::kObject:
      break;
  }
  std::vector<std::string_view> required;
  for (const Schema& field : schema.children) {
    if (field.required) required.push_back(field.name);
  }
  return required.empty() ? "an object" : "an object with " + List(required);
}

std::string Found(const json::Value& value) {
  if (value.type == json::Type::kNull) return "null";
  if (value.type == json::Type::kArray) return "an array";
  if (value.type == json::Type::kObject) return "an object";
  if (value.type == json::Type::kString) return "the string " + sdk::Quote(value.text);
  return std::string(sdk::Excerpt(value.text));
}

std::string Range(const Schema& schema) {
  const bool single = schema.minimum == schema.maximum;
  std::string out = single ? "" : "from ";
  json::AppendNumber(out, schema.minimum);
  if (!single) json::AppendNumber(out += " to ", schema.maximum);
  return out;
}

std::string Offer(std::string_view wrong, std::span<const std::string_view> names) {
  wrong = sdk::Excerpt(wrong);
  std::string guess;
  std::size_t best = SIZE_MAX;
  for (const std::string_view name : names) {
    const std::size_t distance = Distance(wrong, name);
    // An abbreviation, such as lng, keeps the first letter and drops only others.
    const bool abbreviates = wrong.size() > 2 && distance + wrong.size() == name.size() &&
                             EqualIgnoringCase(wrong.substr(0, 1), name.substr(0, 1));
    const bool near = abbreviates || 2 * distance < std::max(name.size(), wrong.size()) ||
                      (name.size() > 2 && wrong.find(name) != std::string_view::npos);
    if (!near || distance >= best) continue;
    best = distance;
    guess = fmt::format("Did you mean \"{}\"? ", name);
  }
  return fmt::format("{}Allowed here: {}.", guess, List(names));
}

bool EqualIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, absl::ascii_tolower, absl::ascii_tolower);
}

}  // namespace present::contract
