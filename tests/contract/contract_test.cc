#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "daemon/json/document.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "tests/contract/blocks.h"
#include "tests/contract/generator.h"
#include "tests/contract/harness.h"

namespace present::contract {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view kText = R"({"type":"markdown","text":"x"})";

Verdict Judge(std::string_view arguments) { return Validate(BuiltIn(), arguments).value(); }

void ExpectFixedPoint(const std::string& canonical) {
  const Verdict again = Judge(canonical);
  EXPECT_EQ(again.canonical, canonical) << RefusedResult(again);
  EXPECT_TRUE(again.repairs.empty());
}

void ExpectAccepted(const json::Value& expected, const Verdict& verdict) {
  std::string canonical;
  json::AppendValue(canonical, *expected.Find("canonical"));
  EXPECT_EQ(verdict.canonical, canonical) << RefusedResult(verdict);
  std::vector<std::string_view> wanted;
  std::vector<std::string_view> repaired;
  for (const json::Value& path : expected.Find("repairs")->children) wanted.push_back(path.text);
  repaired.reserve(verdict.repairs.size());
  for (const Finding& repair : verdict.repairs) repaired.push_back(repair.path);
  EXPECT_THAT(repaired, ::testing::UnorderedElementsAreArray(wanted));
  ExpectFixedPoint(canonical);
}

void ExpectRefused(const json::Value& expected, const Verdict& verdict) {
  EXPECT_EQ(verdict.canonical, "");
  for (const json::Value& path : expected.Find("paths")->children) {
    EXPECT_TRUE(std::ranges::any_of(
        verdict.violations,
        [&](const Finding& violation) {
          return (violation.path + "/").starts_with(std::string(path.text) + "/");
        }))
        << path.text << " in " << RefusedResult(verdict);
  }
}

TEST(Contract, GivesEveryCaseItsResult) {
  std::istringstream lines(Contents(SourceFile("tests/cases/contract.jsonl")));
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    const json::Document document = json::Document::Parse(line).value();
    const json::Value& expected = document.root();
    SCOPED_TRACE(expected.Find("name")->text);
    const Verdict verdict = Judge(expected.Find("arguments")->text);
    (expected.Find("accept")->text == "true" ? ExpectAccepted : ExpectRefused)(expected, verdict);
  }
  EXPECT_GT(count, 100);
}

TEST(Contract, CanonicalFormValidatesToItself) {
  Generator generator(Dialect::kOpenAiStrict, 1);
  for (int i = 0; i < 60 && !HasFailure(); ++i) ExpectFixedPoint(Judge(generator.Next()).canonical);
}

TEST(Contract, DamagedArgumentsAreRefusedOrBecomeAFixedPoint) {
  const std::string original = Contents(SourceFile("tests/cases/typical.json"));
  constexpr std::string_view kBytes = "\"\\[]{},:0-.en ";
  std::mt19937 random(2);
  int accepted = 0;
  for (int i = 0; i < 5000 && !HasFailure(); ++i) {
    std::string text = original;
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 9, random() % 2,
                   kBytes[random() % kBytes.size()]);
    }
    const absl::StatusOr<Verdict> verdict = Validate(BuiltIn(), text);
    ASSERT_EQ(verdict.ok(), json::IsUtf8(text));
    if (!verdict.ok()) continue;
    if (verdict->accepted()) ExpectFixedPoint(verdict->canonical);
    EXPECT_TRUE(json::Document::Parse(RefusedResult(*verdict)).ok());
    accepted += verdict->accepted() ? 1 : 0;
  }
  EXPECT_GT(accepted, 100);
}

TEST(Contract, GivesTheSummaryTitlesAndPhase) {
  const Verdict verdict = Judge(R"({"title":"A","summary":"B\n","phase":"progress","blocks":[
      {"type":"markdown","text":"x"},{"type":"markdown","title":"C","text":"x"}]})");
  EXPECT_EQ(verdict.summary, "B\n");
  EXPECT_EQ(verdict.titles, "A\nC");
  EXPECT_FALSE(verdict.is_final);
  EXPECT_TRUE(verdict.block_texts.empty());
}

TEST(Refusal, ReportsLimitsAndRulesAcrossFieldsAndSizeAtOnce) {
  const std::string row = "[" + Quoted(Repeat("x", 1000)) + "]";
  EXPECT_EQ(Faults(R"({"type":"table","columns":["a"],"extra":1,"rows":[["1","2"],)" +
                   Repeat(row, 50, ",") + "]}"),
            " too_large, /extra unknown_field, /rows too_many_items, /rows/0 row_length");
}

TEST(Refusal, ReportsFaultsAfterAStringOfAnySize) {
  EXPECT_EQ(Faults(R"({"type":"link","title":)" + Quoted(Repeat("x", 500000)) +
                   R"(,"url":"a","text":"b"})"),
            " too_large, /title too_long, /url invalid_url");
}

TEST(Refusal, ListsTwentyViolationsAndCountsTheRest) {
  const Verdict verdict = Judge(With(Repeat(R"({"type":"image"})", 12, ",")));
  EXPECT_EQ(verdict.violations.size(), 20);
  EXPECT_EQ(verdict.violation_count, 24);
  EXPECT_THAT(RefusedResult(verdict), HasSubstr(R"("more_violations":4)"));
}

TEST(Refusal, OffersTheNearestName) {
  EXPECT_EQ(Advice(R"({"type":"table","colums":["a"],"rows":[["b"]]})"),
            R"(There is no field "colums". Did you mean "columns"? Allowed here: type, title, )"
            "columns, rows.");
  EXPECT_THAT(Advice(R"({"type":"bar_chart"})"), HasSubstr(R"(Did you mean "chart"?)"));
  EXPECT_THAT(Advice(R"({"type":"map","points":[{"lat":1}]})"), HasSubstr(R"(mean "latitude"?)"));
  EXPECT_THAT(Advice(R"({"type":"map","points":[{"lng":1}]})"), HasSubstr(R"(mean "longitude"?)"));
  EXPECT_THAT(Advice(R"({"type":"video"})"), Not(HasSubstr("Did you mean")));
}

TEST(Refusal, SaysWhatWasFoundAndWhatIsAllowed) {
  EXPECT_EQ(Advice(R"({"type":"map","points":[{"label":"a","latitude":91,"longitude":0}]})"),
            "91 is out of range. It must be from -90 to 90.");
  EXPECT_EQ(Advice(R"({"type":"metrics"})"),
            R"("items" is required. Send an array, each item an object with label, value.)");
  EXPECT_THAT(Judge("```json\n{\n\"summary\": nope}\n```").violations.at(0).message,
              HasSubstr("line 3, column 12"));
}

TEST(Refusal, QuotesAtMostEightyWholeCharacters) {
  const std::string key = Repeat("港", 5000);
  const Finding violation = Judge("{" + Quoted("~/" + key) + ":1}").violations.at(0);
  EXPECT_EQ(violation.path, "/~0~1" + Repeat("港", 78));
  EXPECT_THAT(violation.message, HasSubstr("\"~/" + Repeat("港", 78) + "\"…"));
}

TEST(Refusal, ComesForEveryKindOfOversizedInput) {
  const std::string rows = R"({"type":"table","columns":["a"],"rows":[)";
  for (const std::string& arguments :
       {With(kText) + Repeat(" ", 1 << 20), With(Repeat("1", 500000, ",")),
        With(rows + Repeat(R"("[1]")", 30000, ",") + "]}"),
        With(Repeat(R"({"type":"link","url":"https://bücher.example","text":"x"})", 8000, ","))}) {
    EXPECT_EQ(Judge(arguments).violations.at(0).code, "too_large") << arguments.substr(0, 80);
  }
}

TEST(Refusal, InvalidUtf8IsTheCallersFault) {
  EXPECT_TRUE(absl::IsInvalidArgument(Validate(BuiltIn(), With("\"\xff\"")).status()));
}

TEST(Repair, ListsABoundedNumberAndTellsTheModelOfEachKindOnce) {
  const std::string table =
      R"({"type":"table","columns":["a","b",""],"rows":[)" + Repeat("[1,2,3]", 50, ",") + "]}";
  const Verdict verdict = Judge(With(Repeat(table, 12, ",")));
  ASSERT_TRUE(verdict.accepted());
  EXPECT_EQ(verdict.repairs.size(), kMaxListedRepairs);
  const json::Document result = json::Document::Parse(DeliveredResult(verdict.repairs)).value();
  EXPECT_EQ(result.root().Find("repairs")->children.size(), 2);
}

TEST(Repair, UnwrapsFencesAndStringsAsModelsWriteThem) {
  const std::string json = With(kText);
  for (const std::string& text :
       {"```json\r\n" + json + "\r\n```\r\n", "```" + json + "```",
        "```javascript\n" + json + "\n```", "```json\n" + json,
        "\ufeff~~~~ JSON\n" + json + "\n~~~~", Quoted(json), With(Quoted(kText))}) {
    const Verdict verdict = Judge(text);
    EXPECT_EQ(verdict.canonical, Judge(json).canonical) << text;
    EXPECT_EQ(verdict.repairs.size(), 1) << text;
  }
  EXPECT_THAT(Judge("```json\n" + json.substr(0, 20)).violations.at(0).message,
              HasSubstr("line 2"));
  EXPECT_FALSE(Judge("Here it is:\n```json\n" + json + "\n```").accepted());
}

TEST(Archive, KeepsABlockOfATypeThatIsNotLoaded) {
  const std::string canonical =
      R"({"version":1,"title":"","summary":"S","phase":"final","blocks":[)"
      R"({"type":"markdown","text":"x"},{"type":"poll","title":"T","votes":[1.5]}]})";
  const Verdict verdict = BuiltIn().ValidateArchived(canonical, {{1, "## T\n\nVotes"}}).value();
  EXPECT_EQ(verdict.canonical, canonical);
  EXPECT_EQ(verdict.titles, "T");
  ASSERT_EQ(verdict.block_texts.size(), 1);
  EXPECT_EQ(verdict.block_texts[0].index, 1);
  EXPECT_EQ(verdict.block_texts[0].markdown, "## T\n\nVotes");
  EXPECT_THAT(BuiltIn().ValidateArchived(canonical, {})->block_texts.at(0).markdown,
              HasSubstr("```json\n{\"type\":\"poll\""));
}

TEST(Archive, RefusesWhatCouldNotHaveBeenPublished) {
  EXPECT_FALSE(
      BuiltIn().ValidateArchived(With(R"({"type":"poll"})"), {{0, "<script>"}})->accepted());
  const auto without_links = Catalog::Load({.folders = {Staged("plugins")}, .disabled = {"link"}});
  const std::string link = With(R"({"type":"link","url":"javascript:x","text":"t"})");
  EXPECT_EQ((*without_links)->Current()->ValidateArchived(link, {})->violations.at(0).code,
            "invalid_url");
}

TEST(Archive, KeepsAResponseOfAnotherVersionIfItHasASummary) {
  const std::string later = R"({"version":2,"summary":"S","parts":{"a":3.10}})";
  const Verdict verdict = BuiltIn().ValidateArchived(later, {}).value();
  EXPECT_EQ(verdict.canonical, later);
  EXPECT_EQ(verdict.summary, "S");
  EXPECT_THAT(BuiltIn().ValidateArchived(R"({"version":2})", {})->violations, Not(IsEmpty()));
}

}  // namespace
}  // namespace present::contract
