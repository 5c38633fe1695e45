#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <re2/re2.h>

#include <functional>
#include <set>

#include "daemon/json/document.h"
#include "tests/contract/generator.h"
#include "tests/contract/harness.h"

namespace present::contract {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Visit = std::function<void(const json::Value& schema, int depth)>;

void ForEachSchema(const json::Value& schema, int depth, const Visit& visit) {
  visit(schema, depth);
  if (const json::Value* items = schema.Find("items")) ForEachSchema(*items, depth + 1, visit);
  for (const json::Value& member : schema.children) {
    if (member.key != "properties" && member.key != "anyOf") continue;
    for (const json::Value& child : member.children) {
      ForEachSchema(child, member.key == "anyOf" ? depth : depth + 1, visit);
    }
  }
}

// The built-in types, and one that uses every keyword as far as a schema may.
Tool WidestTool(Dialect dialect) {
  std::string choices;
  for (int i = 0; i < 250; ++i) choices += fmt::format("{}\"c{}\"", i == 0 ? "" : ",", i);
  std::string properties = R"(
      "code":{"type":"string","minLength":2,"pattern":"^(?:[A-Z]{2}|x\\.(\\d+))$","title":"Code"},
      "word":{"type":"string","pattern":"(?i)^\\pL+$"},"done":{"type":"boolean","default":false},
      "deep":)" + Repeat(R"({"type":"array","items":)", 6) +
                           R"({"type":"integer"})" + Repeat("}", 6);
  for (const char* name : {"a", "b", "c", "d", "e"}) {
    properties += fmt::format(R"(,"{}":{{"type":"string","enum":[{}]}})", name, choices);
  }
  const PluginFolder folder;
  folder.Declare("wide", properties);
  const auto catalog = Catalog::Load({.folders = {Staged("plugins"), folder.path()}}).value();
  return catalog->Current()->GetTool(dialect, {}).value();
}

// Holds what every provider asks, and that the schema has only these keywords.
void ExpectRules(Dialect dialect, const std::set<std::string_view>& keywords, const Visit& more) {
  const Tool tool = WidestTool(dialect);
  EXPECT_TRUE(RE2::FullMatch(tool.name, "[A-Za-z][A-Za-z0-9_]{0,63}"));
  EXPECT_LE(tool.description.size(), 1024);
  const json::Document document = json::Document::Parse(tool.schema_json).value();
  EXPECT_EQ(document.root().Find("type")->text, "object");
  EXPECT_EQ(document.root().Find("anyOf"), nullptr);
  ForEachSchema(document.root(), 1, [&](const json::Value& schema, int depth) {
    for (const json::Value& member : schema.children) {
      EXPECT_TRUE(keywords.contains(member.key)) << member.key;
    }
    EXPECT_NE(schema.Find("type") == nullptr, schema.Find("anyOf") == nullptr);
    more(schema, depth);
  });
}

TEST(ToolSchema, KeepsOpenAisRulesForStrictMode) {
  std::size_t choices = 0;
  ExpectRules(
      Dialect::kOpenAiStrict,
      {"type", "description", "enum", "anyOf", "pattern", "minimum", "maximum", "items", "minItems",
       "maxItems", "properties", "required", "additionalProperties"},
      [&](const json::Value& schema, int depth) {
        if (const json::Value* list = schema.Find("enum")) choices += list->children.size();
        const json::Value* properties = schema.Find("properties");
        if (properties != nullptr || schema.Find("items") != nullptr) {
          EXPECT_LE(depth, 10);
        }
        if (properties == nullptr) return;
        EXPECT_EQ(schema.Find("additionalProperties")->text, "false");
        EXPECT_TRUE(std::ranges::equal(properties->children, schema.Find("required")->children, {},
                                       &json::Value::key, &json::Value::text));
      });
  EXPECT_LE(choices, 1000);
  EXPECT_THAT(
      WidestTool(Dialect::kOpenAiStrict).schema_json,
      HasSubstr(R"("title":{"type":["string","null"],"description":"At most 160 characters."})"));
}

TEST(ToolSchema, KeepsAnthropicsRules) {
  ExpectRules(Dialect::kAnthropic,
              {"type", "description", "enum", "anyOf", "pattern", "minLength", "maxLength",
               "minimum", "maximum", "items", "minItems", "maxItems", "properties", "required",
               "additionalProperties"},
              [](const json::Value& schema, int /*depth*/) {
                EXPECT_TRUE(RE2::FullMatch(std::string(schema.key), "[A-Za-z0-9_.-]{0,64}"));
              });
}

TEST(ToolSchema, KeepsGeminisRules) {
  ExpectRules(Dialect::kGemini,
              {"type", "description", "enum", "anyOf", "minimum", "maximum", "items", "minItems",
               "properties", "required", "propertyOrdering"},
              [](const json::Value& schema, int /*depth*/) {
                const json::Value* type = schema.Find("type");
                if (type == nullptr) return;
                EXPECT_THAT(
                    std::string(type->text),
                    ::testing::AnyOf("string", "number", "integer", "boolean", "array", "object"));
                EXPECT_EQ(type->text == "array", schema.Find("items") != nullptr);
                EXPECT_EQ(type->text == "object", schema.Find("properties") != nullptr);
              });
}

TEST(ToolSchema, StatesAPatternInWordsIfOnlyRe2ReadsIt) {
  const std::string schema = WidestTool(Dialect::kJsonSchema).schema_json;
  EXPECT_THAT(schema, HasSubstr(R"("pattern":"^(?:[A-Z]{2}|x\\.(\\d+))$")"));
  EXPECT_THAT(schema, HasSubstr(R"("description":"Matches (?i)^\\pL+$")"));
}

TEST(ToolSchema, ArgumentsThatKeepItsStatedLimitsAreAccepted) {
  for (const Dialect dialect :
       {Dialect::kJsonSchema, Dialect::kOpenAiStrict, Dialect::kAnthropic, Dialect::kGemini}) {
    Generator generator(dialect, 7);
    for (int i = 0; i < 60; ++i) {
      const Verdict verdict = Validate(BuiltIn(), generator.Next()).value();
      ASSERT_TRUE(verdict.accepted()) << RefusedResult(verdict);
    }
  }
}

TEST(ToolSchema, OffersOnlyTheTypesThatAreAskedFor) {
  const std::vector<std::string> types = {"table", "link"};
  const std::string schema = BuiltIn().GetTool(Dialect::kGemini, types)->schema_json;
  EXPECT_THAT(schema, HasSubstr(R"(["table"])"));
  EXPECT_THAT(schema, HasSubstr(R"(["link"])"));
  EXPECT_THAT(schema, Not(HasSubstr(R"(["chart"])")));
  const std::vector<std::string> misspelt = {"tabel"};
  EXPECT_THAT(BuiltIn().GetTool(Dialect::kGemini, misspelt).status().ToString(),
              HasSubstr(R"(Did you mean "table"?)"));
}

TEST(ToolSchema, HasItsSizesInItsPage) {
  const std::string page = Contents(SourceFile("docs/tool-schemas.md"));
  const std::vector<std::string> three = {"markdown", "table", "chart"};
  for (const auto& [dialect, name] :
       {std::pair(Dialect::kJsonSchema, "JSON_SCHEMA"),
        std::pair(Dialect::kOpenAiStrict, "OPENAI_STRICT"),
        std::pair(Dialect::kAnthropic, "ANTHROPIC"), std::pair(Dialect::kGemini, "GEMINI")}) {
    const auto kilobytes = [dialect = dialect](std::span<const std::string> types) {
      return static_cast<double>(BuiltIn().GetTool(dialect, types)->schema_json.size()) / 1000;
    };
    const std::string row = fmt::format("| `DIALECT_{}` | {:.1f} KB | {:.1f} KB |", name,
                                        kilobytes({}), kilobytes(three));
    EXPECT_TRUE(page.find(row) != std::string::npos) << "docs/tool-schemas.md should hold " << row;
  }
}

}  // namespace
}  // namespace present::contract
