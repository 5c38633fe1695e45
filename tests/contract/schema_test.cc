#include "daemon/contract/schema.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "daemon/contract/block_type.h"
#include "daemon/contract/plugin_check.h"
#include "tests/contract/blocks.h"
#include "tests/contract/harness.h"
#include "tests/harness/process.h"

namespace present::contract {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// A contract with one type, `note`, that is only a schema.
absl::StatusOr<std::shared_ptr<const Contract>> Note(std::string_view properties) {
  const PluginFolder folder;
  folder.Declare("note", properties);
  const auto catalog = Catalog::Load({.folders = {folder.path()}});
  if (!catalog.ok()) return catalog.status();
  return (*catalog)->Current();
}

TEST(Schema, ThatIsNotFullyEnforcedDoesNotLoad) {
  const std::pair<const char*, const char*> cases[] = {
      {R"("a":{"type":"number","multipleOf":2})", "/properties/a/multipleOf is not a keyword"},
      {R"("a":{"type":"number","maxLength":2})", "enforces for the type number"},
      {R"("a":{"$ref":"#"})", "/properties/a/type must be one of"},
      {R"("a":{"type":["string","null"]})", "unions"},
      {R"("a":{"type":"string","format":"email"})", "must be uri or markdown"},
      {R"j("a":{"type":"string","pattern":"(?=a)"})j", "is not an RE2 expression"},
      {R"("a":{"type":"string","enum":[1]})", "strings that are not blank"},
      {R"("a":{"type":"string","enum":["ab"],"maxLength":1})",
       "maxLength cannot stand beside enum"},
      {R"("a":{"type":"string","pattern":"b","enum":["a"]})", "pattern cannot stand beside enum"},
      {R"("a":{"type":"string","enum":["a"],"format":"uri"})", "format cannot stand beside enum"},
      {R"("a":{"type":"string","maxLength":"9"})", "must be a whole number"},
      {R"("a":{"type":"string","maxLength":1,"maxLength":2})", "appears twice"},
      {R"("a":{"type":"integer","minimum":2,"maximum":1})", "lower limit above"},
      {R"("a":{"type":"array"})", "needs items"},
      {R"("a":{"type":"object","additionalProperties":true})", "can only be false"},
      {R"("a":{"type":"object","properties":{"b":{"type":"string"}},"required":["c"]})", "\"c\""},
      {R"("a":{"type":"integer","default":"x"})", "does not fit its own schema"},
      {R"("a":{"type":"string","x-blank":"-"})", "only if it is required"},
      {R"("a b":{"type":"string"})", "needs a name"},
      {R"("title":{"type":"string"})", "gives it to every block"}};
  for (const auto& [properties, cause] : cases) {
    EXPECT_THAT(Note(properties).status().ToString(),
                AllOf(HasSubstr("note/schema.json: "), HasSubstr(cause)));
  }
}

TEST(Schema, KeepsTheLimitsOfNestingPropertiesAndChoices) {
  const auto list = [](const std::string& before, const std::string& after, int count) {
    std::string items = before + "0" + after;
    for (int i = 1; i < count; ++i) items.append("," + before).append(std::to_string(i) + after);
    return items;
  };
  for (const int over : {0, 1}) {
    std::string nested = R"({"type":"string"})";
    for (int depth = 1; depth < 7 + over; ++depth)
      nested.insert(0, R"({"type":"array","items":)") += "}";
    for (const auto& [properties, cause] :
         {std::pair(R"("a":)" + nested, "deeper than 7"),
          {list("\"p", R"(":{"type":"string"})", 62 + over), "at most 62"},
          {R"("a":{"type":"string","enum":[)" + list("\"c", "\"", 250 + over) + "]}",
           "1 to 250"}}) {
      EXPECT_THAT(Note(properties).status().ToString(), HasSubstr(over == 0 ? "OK" : cause));
    }
  }
}

TEST(Schema, GivesAThirdPartyWhatTheBuiltInsHave) {
  const auto note = Note(R"(
      "code":{"type":"string","pattern":"^[A-Z]+$","minLength":2},"url":{"type":"string","format":"uri"},
      "body":{"type":"string","format":"markdown"},"count":{"type":"integer","maximum":9},
      "size":{"type":"string","enum":["S","XL"]},"done":{"type":"boolean","default":false})")
                        .value();
  EXPECT_EQ(
      Faults(R"({"type":"note","code":"a","url":"file:///a","body":"<img>","count":1.5,"done":1})",
             note.get()),
      "/code too_short, /code pattern_mismatch, /url invalid_url, /body markdown_html, "
      "/count wrong_type, /done wrong_type");
  EXPECT_THAT(
      Validate(*note,
               With(R"({"size":"xl","count":"2.0","url":" HTTP://H ","code":null,"type":"Note"})"))
          ->canonical,
      HasSubstr(R"([{"type":"note","url":"http://h/","count":2,"size":"XL","done":false}])"));
}

TEST(Schema, AloneGivesABlockItsMarkdown) {
  const auto note = Note(R"(
      "due_date":{"type":"string"},"body":{"type":"string","format":"markdown","title":"Notes"},
      "rows":{"type":"array","items":{"type":"object","properties":{"ok":{"type":"boolean"},
              "unused":{"type":"number"},"url":{"type":"string","format":"uri"}}}},
      "grid":{"type":"array","items":{"type":"array","items":{"type":"number"}}})")
                        .value();
  const Verdict verdict = Validate(*note, With(R"({"type":"note","title":"T","due_date":"<b>",
      "body":"```\n*a*","rows":[{"ok":true},{"url":"http://h/|"}],"grid":[[1,2]]})"))
                              .value();
  EXPECT_EQ(verdict.block_texts.at(0).markdown,
            "## T\n\n**Due date**: \\<b>\n\n**Notes**\n\n```\n*a*\n````\n\n**Rows**\n\n"
            "| Ok | Url |\n| --- | --- |\n| yes |  |\n|  | [http://h/\\|](http://h/\\|) |\n\n"
            "**Grid**\n\n- **1**\n  - 1\n  - 2");
}

TEST(Schema, AloneKeepsTheLinesOfText) {
  const auto note = Note(R"("text":{"type":"string"},
      "rows":{"type":"array","items":{"type":"object","properties":{"v":{"type":"string"}}}})")
                        .value();
  EXPECT_EQ(Markdown(R"({"type":"note","text":"a\n# b\n\nc","rows":[{"v":"d\ne"}]})", note.get()),
            "**Text**: a  \n\\# b\n\nc\n\n**Rows**\n\n- **1**\n  - **V**: d  \n    e");
}

TEST(StoredBlock, ImportsHoweverLargeOrIntricateItsMarkdownWouldBe) {
  const auto note = Note(R"("text":{"type":"string","format":"markdown"},
      "grid":{"type":"array","items":{"type":"array","items":{"type":"integer"}}})")
                        .value();
  for (const std::string& fields :
       {R"("grid":[)" + Repeat("[" + Repeat("1", 150, ",") + "]", 150, ",") + "]",
        R"("title":"[","text":)" + Quoted(Repeat("+ ", 4000) + Repeat("\n", 8000) + "a")}) {
    const Verdict stored = Validate(*note, With(R"({"type":"note",)" + fields + "}")).value();
    ASSERT_TRUE(stored.accepted());
    const Verdict imported = note->ValidateArchived(stored.canonical, stored.block_texts).value();
    ASSERT_TRUE(imported.accepted()) << RefusedResult(imported);
    EXPECT_EQ(imported.block_texts.at(0).markdown, stored.block_texts.at(0).markdown);
  }
}

TEST(StoredBlock, ImportsAndRendersAfterItsSchemaHasChanged) {
  const Verdict stored =
      Validate(*Note(R"("a":{"type":"string"})").value(), With(R"({"type":"note","a":"x"})"))
          .value();
  const auto later = Note(R"("b":{"type":"string"})").value();
  EXPECT_EQ(later->ValidateArchived(stored.canonical, stored.block_texts)->canonical,
            stored.canonical);
  absl::StatusOr<std::string> rendered;
  const auto keep = [&](absl::StatusOr<std::string> markdown) { rendered = std::move(markdown); };
  later->Render(stored.canonical, stored.block_texts, keep);
  EXPECT_EQ(rendered.value(), "S\n\nx\n");
  later->Render(stored.canonical, {{0, "<script>"}}, keep);
  EXPECT_TRUE(absl::IsInvalidArgument(rendered.status()));
}

TEST(PluginCheck, PassesEveryPluginOfTheRepository) {
  const bool has_node = harness::IsOnPath("node");
  int count = 0;
  for (const char* group : {"plugins", "examples"}) {
    for (const auto& folder : std::filesystem::directory_iterator(Staged(group))) {
      if (!has_node && std::filesystem::exists(folder.path() / "plugin.mjs")) continue;
      const PluginReport report = CheckPlugin(folder.path()).value();
      for (const ExampleResult& example : report.examples) EXPECT_EQ(example.failure, "") << folder;
      EXPECT_NE(report.examples.at(0).markdown, "") << folder;
      ++count;
    }
  }
  EXPECT_EQ(count, has_node ? 13 : 12);
}

TEST(PluginCheck, FailsAnExampleThatGoesTheOtherWay) {
  const PluginFolder folder;
  folder.Write("schema.json", R"({"x-plugin":{"type":"note","version":"1"},"type":"object",
      "properties":{"n":{"type":"number"}},"examples":[{"n":1},{"n":"x"}],
      "x-refused":[{"path":"/n","code":"wrong_type","block":{"n":2}}]})");
  const PluginReport report = CheckPlugin(folder.path()).value();
  EXPECT_FALSE(report.passed());
  EXPECT_EQ(report.examples.at(0).failure, "");
  EXPECT_EQ(report.examples.at(1).violations.at(0).path, "/n");
  EXPECT_THAT(report.examples.at(2).failure, HasSubstr("was not refused"));
}

std::string Limits(const Schema& schema) {
  std::string out;
  if (schema.kind == Schema::Kind::kArray) {
    return fmt::format("{}–{} items", schema.min_size, schema.max_size) +
           (schema.item().kind < Schema::Kind::kObject ? ", each " + Limits(schema.item()) : "");
  }
  if (schema.is_container()) return "object";
  if (schema.kind != Schema::Kind::kString) {
    if (schema.maximum == kMaxMagnitude) return "number";
    return fmt::format("number, {} to {}", schema.minimum, schema.maximum);
  }
  for (const std::string_view choice : schema.choices) {
    out += fmt::format("{}`{}`", out.empty() ? "" : " or ", choice);
  }
  if (schema.format == Schema::Format::kUrl) return "URL";
  if (!out.empty()) return out;
  return fmt::format("{} ≤ {}", schema.format == Schema::Format::kNone ? "text" : "Markdown",
                     schema.max_size);
}

std::string Rows(std::span<const Schema> fields, const std::string& prefix) {
  std::string out;
  for (const Schema& field : fields) {
    const std::string name = prefix + std::string(field.name);
    out += fmt::format("| `{}` | {} | {} |\n", name, field.required ? "yes" : "no", Limits(field));
    if (field.kind == Schema::Kind::kObject) out += Rows(field.children, name + ".");
    if (field.kind == Schema::Kind::kArray && field.item().kind >= Schema::Kind::kObject) {
      out += Rows(field.item().children, name + "[].");
    }
  }
  return out;
}

TEST(Schema, HasItsLimitsInTheReferencePage) {
  const std::string page = Contents(SourceFile("docs/blocks.md"));
  const auto expect_table = [&](std::string_view heading, std::span<const Schema> fields) {
    const std::string table = fmt::format(
        "## {}\n\n| Field | Required | Value |\n|---|---|---|\n{}\n", heading, Rows(fields, ""));
    EXPECT_TRUE(page.find(table) != std::string::npos) << "docs/blocks.md should hold:\n" << table;
  };
  expect_table("Response", ResponseSchema().children);
  for (const auto& type : BuiltIn().block_types()) {
    expect_table(type->name(), std::span(type->schema.children).subspan(2));
  }
}

}  // namespace
}  // namespace present::contract
