#include "tests/contract/generator.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "tests/contract/harness.h"

namespace present::contract {
namespace {

std::string Description(const json::Value& schema) {
  const json::Value* description = schema.Find("description");
  return description == nullptr ? "" : std::string(description->text);
}

double NumberAt(const json::Value& schema, std::string_view keyword, double otherwise) {
  const json::Value* value = schema.Find(keyword);
  return value == nullptr ? otherwise : json::ToDouble(value->text);
}

// A dialect that states no limit gets a value that is over every limit.
std::size_t Limit(const json::Value& schema, std::string_view keyword) {
  double stated = 20000;
  RE2::PartialMatch(Description(schema), R"(At most (\d+))", &stated);
  return static_cast<std::size_t>(NumberAt(schema, keyword, stated));
}

}  // namespace

std::string AwkwardText(std::mt19937& random, std::size_t length) {
  constexpr auto kPieces = std::to_array<std::string_view>(
      {"a", "Z", "1",  ".", ")",      "(",    " ",    "\t",  "\n",  "\r",  "\"",   "\\",  "*", "_",
       "`", "~", "#",  "-", "+",      "=",    ":",    "|",   "[",   "]",   "!",    "<",   ">", "&",
       ";", "é", "港", "🚀", "\u2028", "\x01", "&lt;", "<b>", "1. ", "---", "](x)", "    "});
  std::string text;
  for (std::size_t left = length - 1; left > 0;) {
    std::string_view piece = kPieces[random() % kPieces.size()];
    if (json::Length(piece) > left) piece = "b";
    text += piece;
    left -= json::Length(piece);
  }
  return random() % 2 == 0 ? text + "x" : "x" + text;
}

Generator::Generator(Dialect dialect, std::uint32_t seed)
    : schema_(json::Document::Parse(BuiltIn().GetTool(dialect, {})->schema_json).value()),
      random_(seed) {}

std::string Generator::Next() {
  while (true) {
    room_ = 16000;
    std::string arguments = Make(schema_.root(), "");
    if (arguments.size() < 49000) return arguments;
  }
}

std::string Generator::Make(const json::Value& schema, std::string_view name) {
  const auto pick = [&](const json::Value& list) -> const json::Value& {
    return list.children[random_() % list.children.size()];
  };
  if (const json::Value* options = schema.Find("anyOf")) return Make(pick(*options), name);
  const json::Value& types = *schema.Find("type");
  const std::string_view type = types.children.empty() ? types.text : pick(types).text;
  if (type == "null") return "null";
  if (const json::Value* choices = schema.Find("enum")) return Quoted(pick(*choices).text);
  if (type == "object") return Object(schema);
  if (type == "array") return Array(schema, name);
  if (type == "string") return Quoted(Text(schema, name));
  const double low = NumberAt(schema, "minimum", -1e12);
  const double high = NumberAt(schema, "maximum", 1e12);
  return fmt::format("{}", low + (high - low) * static_cast<double>(Between(0, 997)) / 997);
}

std::string Generator::Object(const json::Value& schema) {
  const json::Value& properties = *schema.Find("properties");
  // Which URL goes with which provider is stated in words.
  if (properties.Find("provider") != nullptr) {
    if (random_() % 2 == 0)
      return R"({"provider":"google","url":"https://www.google.com/maps/embed?pb=!1"})";
    return schema.Find("required")->children.size() == 2
               ? R"({"provider":"openstreetmap","url":null})"
               : R"({"provider":"openstreetmap"})";
  }
  json::ObjectWriter out;
  for (const json::Value& property : properties.children) {
    if (std::ranges::count(schema.Find("required")->children, property.key, &json::Value::text) >
            0 ||
        random_() % 2 == 0) {
      out.Raw(property.key, Make(property, property.key));
    }
  }
  return out.Finish();
}

std::string Generator::Array(const json::Value& schema, std::string_view name) {
  const auto least = static_cast<std::size_t>(NumberAt(schema, "minItems", 0));
  std::size_t size = room_ > 0 ? Between(least, Limit(schema, "maxItems")) : least;
  if (name == "columns" || name == "labels") width_ = size;
  if (name == "values" || name == "rows[]") size = width_;
  if (name == "nodes") nodes_ = 0;
  std::string out;
  for (std::size_t i = 0; i < size; ++i) {
    out.append(i == 0 ? "" : ",").append(Make(*schema.Find("items"), std::string(name) + "[]"));
  }
  return "[" + out + "]";
}

std::string Generator::Text(const json::Value& schema, std::string_view name) {
  if (name == "id") return std::to_string(nodes_++);
  if (name == "from" || name == "to") return std::to_string(random_() % nodes_);
  const std::string description = Description(schema);
  if (description.find("http(s) URL") != std::string::npos) {
    return fmt::format("https://Bücher.example:443/a/../{}?q=港#x", random_());
  }
  const std::size_t length =
      Between(1, room_ > 0 && random_() % 4 == 0 ? Limit(schema, "maxLength") : 8);
  room_ -= static_cast<std::ptrdiff_t>(length) + 10;
  std::string text = AwkwardText(random_, length);
  if (description.find("without images or HTML") != std::string::npos) {
    std::erase_if(text, [](char c) { return c == '!' || c == '<' || c == ':'; });
  }
  return text;
}

std::size_t Generator::Between(std::size_t low, std::size_t high) {
  const auto roll = random_() % 4;
  return roll == 0 ? low : roll == 1 ? high : low + random_() % (high - low + 1);
}

}  // namespace present::contract
