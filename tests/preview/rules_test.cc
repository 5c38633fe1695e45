#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/contract/harness.h"
#include "tests/preview/engine.h"

namespace present::preview {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string Declarations(std::string_view stages, std::string_view tools) {
  return fmt::format(R"({{"stages":[{}],"tools":[{}]}})", stages, tools);
}

// The rules, or "refused: " and why.
std::string RulesOf(std::string_view stages, std::string_view tools = "") {
  const absl::StatusOr<std::string> rules = Compile(Declarations(stages, tools));
  if (rules.ok()) return *rules;
  EXPECT_EQ(rules.status().code(), absl::StatusCode::kInvalidArgument);
  return "refused: " + std::string(rules.status().message());
}

// For the one tool "t" of the one stage "s".
std::string RulesOfTool(std::string_view schema, std::string_view preview = "true") {
  return RulesOf(R"({"id":"s","toolIds":["t"],"preview":"tools"})",
                 fmt::format(R"({{"id":"t","jsonSchema":{},"preview":{}}})", schema, preview));
}

bool Declares(std::string_view schema, std::string_view path) {
  const std::string rules = RulesOfTool(schema, fmt::format(R"({{"paths":[{}]}})", path));
  if (rules.starts_with("refused")) {
    EXPECT_THAT(rules, HasSubstr("does not declare the path"));
  }
  return !rules.starts_with("refused");
}

constexpr char kTools[] = R"(
  {"id":"a","jsonSchema":{"properties":{"text":{}}},"preview":true},
  {"id":"b","jsonSchema":{"properties":{"text":{}}},"preview":true},
  {"id":"unsaid","jsonSchema":{"properties":{"text":{}}}},
  {"id":"off","jsonSchema":{"properties":{"text":{}}},"preview":false})";

TEST(Rules, ATextStageHasARuleOfItsIdAlone) {
  EXPECT_EQ(RulesOf(R"({"id":"reply","preview":"text"})"), R"([{"stageId":"reply"}])");
}

TEST(Rules, ATextStageMayHaveNoTools) {
  EXPECT_THAT(RulesOf(R"({"id":"s","toolIds":["a"],"preview":"text"})", kTools),
              HasSubstr(R"(stage "s": preview "text" is for a stage without tools)"));
  EXPECT_EQ(RulesOf(R"({"id":"s","toolIds":[],"preview":"text"})"), R"([{"stageId":"s"}])");
}

TEST(Rules, ToolsCoversOnlyTheToolsThatTheStageNamesAndThatOptIn) {
  EXPECT_EQ(RulesOf(R"({"id":"s","toolIds":["unsaid","b","off"],"preview":"tools"})", kTools),
            R"([{"stageId":"s","toolId":"b","paths":[["text"]]}])");
  EXPECT_EQ(RulesOf(R"({"id":"s","toolIds":["a"]})", kTools), "[]");
}

TEST(Rules, StagesShareAToolAndKeepTheirOrder) {
  EXPECT_EQ(RulesOf(R"({"id":"z","toolIds":["b","a"],"preview":"text_and_tools"},
                       {"id":"y","toolIds":["a"],"preview":"tools"})",
                    kTools),
            R"([{"stageId":"z"},{"stageId":"z","toolId":"b","paths":[["text"]]},)"
            R"({"stageId":"z","toolId":"a","paths":[["text"]]},)"
            R"({"stageId":"y","toolId":"a","paths":[["text"]]}])");
}

TEST(Rules, TrueSelectsTheConventionalPathsThatTheSchemaDeclares) {
  EXPECT_THAT(RulesOfTool(R"({"properties":{"bubbles":{"items":{}},"text":{},"message":{}}})"),
              HasSubstr(R"("paths":[["text"],["bubbles","*"]]})"));
  EXPECT_THAT(RulesOfTool(R"({"properties":{"bubbles":{"items":{}}}})"),
              HasSubstr(R"("paths":[["bubbles","*"]]})"));
}

TEST(Rules, NoOtherStringIsGuessedToBeDisplayText) {
  EXPECT_THAT(RulesOfTool(R"({"properties":{"answer":{"type":"string"},"bubbles":{}}})"),
              HasSubstr("declares neither"));
}

TEST(Rules, EachCustomPathAndTheConditionsPathMustExist) {
  constexpr char kSchema[] =
      R"({"type":"object","properties":{"answer":{"type":"string"},"k":{}}})";
  EXPECT_EQ(RulesOfTool(kSchema, R"({"paths":[["answer"]]})"),
            R"([{"stageId":"s","toolId":"t","paths":[["answer"]]}])");
  EXPECT_THAT(
      RulesOfTool(kSchema, R"({"paths":[["answer"]],"when":{"path":["k"],"values":["v"]}})"),
      HasSubstr(R"("when":{"path":["k"],"values":["v"]})"));
  EXPECT_THAT(RulesOfTool(kSchema, R"({"paths":[["x"],["answer"],["answer","y"]],
                                       "when":{"path":["z"],"values":[1]}})"),
              AllOf(HasSubstr(R"(path ["x"])"), HasSubstr(R"(path ["answer","y"])"),
                    HasSubstr(R"(when.path ["z"])"), Not(HasSubstr(R"(["answer"])"))));
}

TEST(Rules, AConditionAloneKeepsTheConventionalPaths) {
  EXPECT_THAT(RulesOfTool(R"({"properties":{"text":{},"k":{}}})",
                          R"({"when":{"path":["k"],"values":[true]}})"),
              HasSubstr(R"("paths":[["text"]],"when")"));
}

TEST(Rules, EveryFaultIsNamedInAnyStage) {
  EXPECT_THAT(
      RulesOf(R"({"id":"s"},{"id":"s"},{"id":"quiet","toolIds":["nowhere","a","a"]},
                         {"id":"m","preview":"all"},{"preview":"text"})",
              R"({"id":"a"},{"id":"a"},{"id":"bare","preview":true})"),
      AllOf(HasSubstr(R"(stage "s": the id is repeated)"),
            HasSubstr(R"(stage "quiet": toolIds names the unknown tool "nowhere")"),
            HasSubstr(R"(toolIds repeats "a")"), HasSubstr(R"(not "all")"),
            HasSubstr("stages[4]: needs an id"), HasSubstr(R"(tool "a": the id is repeated)"),
            HasSubstr(R"(tool "bare": jsonSchema must be)")));
  EXPECT_THAT(RulesOf(contract::Repeat("{}", 1000, ",")), HasSubstr("more"));
}

TEST(Rules, AMalformedPreviewIsRefused) {
  for (const char* preview :
       {R"("yes")", R"({"wen":{}})", R"({"paths":[]})", R"({"paths":[[]]})",
        R"({"paths":["text"]})", R"({"paths":[["text",-1]]})", R"({"when":{"path":["text"]}})",
        R"({"when":true})", R"({"when":{"path":["text"],"values":[{}]}})",
        R"({"when":{"path":["text","*"],"values":[1]}})"}) {
    EXPECT_THAT(RulesOfTool(R"({"properties":{"text":{"items":{}}}})", preview),
                HasSubstr(R"(refused: tool "t": preview)"))
        << preview;
  }
}

TEST(Rules, DeclarationsAreJsonOfAtMostAMebibyte) {
  EXPECT_EQ(Compile("\ufeff" + Declarations("", "") + "\r\n").value(), "[]");
  for (const std::string& text :
       {std::string("{"), std::string("[]"), Declarations(std::string(1 << 20, ' '), "")}) {
    EXPECT_EQ(Compile(text).status().code(), absl::StatusCode::kInvalidArgument);
  }
}

TEST(Rules, APathGoesThroughItemsCombinationsAndLocalReferences) {
  constexpr char kSchema[] = R"({
    "allOf": [{"properties": {"list": {"items": {"$ref": "#/$defs/a~1b%20c"}}}}],
    "anyOf": [{"oneOf": [{"type": "null"}, {"properties": {"deep": true, "never": false}}]}],
    "properties": {"pair": {"items": [{"properties": {"first": {}}}, {}]},
                   "far": {"$ref": "https://example.org/schema"},
                   "again": {"$ref": "#/allOf/0"},
                   "open": {"additionalProperties": {}}},
    "$defs": {"a/b c": {"properties": {"text": {}}}}})";
  for (const char* path : {R"(["list","*","text"])", R"(["list",7,"text"])", R"(["deep"])",
                           R"(["pair",0,"first"])", R"(["again","list","*"])"}) {
    EXPECT_TRUE(Declares(kSchema, path)) << path;
  }
  for (const char* path :
       {R"(["list","text"])", R"(["*"])", R"(["never"])", R"(["pair",1,"first"])", R"(["pair",2])",
        R"(["far","text"])", R"(["open","x"])", R"(["text"])"}) {
    EXPECT_FALSE(Declares(kSchema, path)) << path;
  }
}

TEST(Rules, CyclesEndThoughTheyBranch) {
  constexpr char kSchema[] = R"({"anyOf": [{"$ref": "#"}, {"$ref": "#"}, {"$ref": "#/anyOf/2"}],
    "properties": {"next": {"oneOf": [{"$ref": "#"}, {"$ref": "#"}]}, "text": {}}})";
  const std::string deep = contract::Repeat(R"("next",)", 31);
  EXPECT_TRUE(Declares(kSchema, "[" + deep + R"("text"])"));
  EXPECT_FALSE(Declares(kSchema, "[" + deep + R"("missing"])"));
}

TEST(Rules, ASearchThatIsTooLongIsRefused) {
  const std::string schema = fmt::format(R"({{"properties":{{"n":{{"$ref":"#"}}}},"anyOf":[{}]}})",
                                         contract::Repeat("{}", 30000, ","));
  const std::string path = "[" + contract::Repeat(R"("n")", 32, ",") + "]";
  EXPECT_THAT(RulesOfTool(schema, R"({"paths":[)" + path + "]}"), HasSubstr("take too long"));
}

TEST(Rules, PresentResponseOptsInWithoutASchema) {
  constexpr char kStage[] = R"({"id":"s","toolIds":["PresentResponse"],"preview":"tools"})";
  EXPECT_EQ(RulesOf(kStage, R"({"id":"PresentResponse"})"), "[]");
  EXPECT_EQ(RulesOf(kStage, R"({"id":"PresentResponse","preview":true})"),
            R"([{"stageId":"s","toolId":"PresentResponse"}])");
  EXPECT_THAT(RulesOf(kStage, R"({"id":"PresentResponse",
      "preview":{"paths":[["blocks","*","patch"],["blocks","*","code"]]}})"),
              AllOf(HasSubstr("code"), Not(HasSubstr("patch"))));
}

TEST(Rules, TheStreamTakesThemAsTheyAreAndAppliesOnlyItsStages) {
  const std::string rules = RulesOf(R"({"id":"other","toolIds":["b"],"preview":"text_and_tools"},
                                       {"id":"s","toolIds":["a"],"preview":"tools"})",
                                    kTools);
  Engine engine;
  engine.Start("", rules);
  engine.Text("Hidden");
  engine.Tool("1", "b", R"({"text":"Hidden"})", 1);
  EXPECT_THAT(engine.Drafts(), IsEmpty());
  engine.Tool("2", "a", R"({"text":"Shown"})", 2);
  EXPECT_EQ(engine.Drafts(), (Documents{{"2", R"({"bubbles":["Shown"]})"}}));
}

TEST(Rules, TheStreamRefusesRulesThatWereNotCompiled) {
  for (const char* rules :
       {"", "{}", "[{}]", R"([{"stageId":"s","toolId":"t"}])", R"([{"stageId":"s","tool":"t"}])",
        R"([{"stageId":"s","toolId":"t","paths":[[]]}])"}) {
    EXPECT_EQ(Engine().TryStart("", rules).code(), absl::StatusCode::kInvalidArgument) << rules;
  }
}

}  // namespace
}  // namespace present::preview
