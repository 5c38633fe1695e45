// Results and charts stay true, and safe.
#include "tests/analytics/agent.h"

namespace present::rig {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::size_t kClientLimit = 4 << 20;

std::string Brief(const v1::DataRow& row) {
  std::string brief;
  for (const v1::Cell& cell : row.cells()) {
    brief += (cell.has_value() ? "<" + cell.value() + ">" : "null") +
             (cell.has_formatted() ? "=" + cell.formatted() : "") + " ";
  }
  return brief;
}

std::string Numbered(int rows, std::size_t padding) {
  std::string data;
  for (int i = 0; i < rows; ++i) {
    data +=
        fmt::format(R"({}{{"n":{},"p":"{}"}})", i == 0 ? "" : ",", i, std::string(padding, 'x'));
  }
  return Finds("big", data);
}

class DataTest : public AgentTest {
 protected:
  // The first cell of each row.
  std::vector<int> Numbers(const std::string& parent, const std::string& more) {
    std::vector<int> numbers;
    std::string token;
    do {
      const auto page =
          Do(&Replay::ListRows, "parent: '{}' page_token: '{}' {}", parent, token, more);
      EXPECT_LT(page.ByteSizeLong(), kClientLimit);
      for (const auto& row : page.rows()) numbers.push_back(std::stoi(row.cells(0).value()));
      token = page.next_page_token();
    } while (!token.empty());
    return numbers;
  }

  static std::vector<int> Range(int from, int to) {
    std::vector<int> numbers;
    while (from < to) numbers.push_back(from++);
    return numbers;
  }
};

TEST_F(DataTest, CellsFollowTheSchemaAndKeepEveryDigit) {
  const v1::Entry entry = Stored(Finds(
      "r",
      R"({"b":9007199254740993,"a":"x|y\n<b>"},{"a":null,"b":0.10000000000000000001,"more":[1.0,{}]},
         {"b":0,"a":""},{"b":true})",
      R"(,"schema":{"fields":[{"name":"a","type":"STRING"},{"name":"b","display_name":"B"}]},
         "formatted_data":[{"b":"9 Q","a":"x|y\n<b>"},{"a":null}])"));
  const v1::DataResult& result = entry.result();
  ASSERT_EQ(result.columns_size(), 3);
  EXPECT_EQ(result.columns(0).ShortDebugString(), R"(name: "a" type: "STRING")");
  EXPECT_EQ(result.columns(2).name(), "more");
  ASSERT_EQ(result.rows_size(), 4);
  EXPECT_EQ(Brief(result.rows(0)), "<x|y\n<b>> <9007199254740993>=9 Q null ");
  EXPECT_EQ(Brief(result.rows(1)), "null <0.10000000000000000001> <[1.0,{}]> ");
  EXPECT_EQ(Brief(result.rows(2)), "<> <0> null ");
  EXPECT_EQ(Brief(result.rows(3)), "null <true> null ");
  EXPECT_THAT(entry.text(), HasSubstr(R"(| x\|y \<b> | 9 Q | NULL |)"));
}

TEST_F(DataTest, ALongResultGivesItsFirstRowsAndPagesTheRest) {
  const v1::Entry entry = Stored(Numbered(5000, 50));
  EXPECT_EQ(entry.result().row_count(), 5000);
  EXPECT_EQ(entry.result().rows_size(), 100);
  EXPECT_THAT(entry.text(), EndsWith("The first 10 of 5000 rows."));
  EXPECT_EQ(Numbers(kTurn, "sequence: 2"), Range(0, 5000));
  for (const int skip : {0, 99, 100, 101, 4999, 5000, 9000}) {
    EXPECT_EQ(Numbers("sessions/s", fmt::format("sequence: 2 page_size: 333 skip: {}", skip)),
              Range(skip, 5000));
  }
  EXPECT_THAT(Try(&Replay::ListRows, "parent: 'sessions/s' sequence: 1"), Fails(kNotFound));
  EXPECT_THAT(Try(&Replay::ListRows, "parent: 'sessions/s' sequence: 3"), Fails(kNotFound));
}

TEST_F(DataTest, SixteenMebibytesAreStoredWholeAndSurviveAnExport) {
  EXPECT_THAT(Refusal(Numbered(17, 1'000'000)), HasSubstr("limit of 16777216 bytes"));
  EXPECT_THAT(Refusal(Numbered(1, 2 << 20)), HasSubstr("a row of the result"));
  EXPECT_EQ(Stored(Numbered(8, 2'097'000)).result().rows_size(), 0);
  const std::string archive = Export("sessions/s").value();
  Do(&Sessions::DeleteSession, "name: 'sessions/s'");
  Import(archive).value();
  EXPECT_TRUE(Export("sessions/s").value() == archive);
  EXPECT_EQ(Numbers(kTurn, "sequence: 2"), Range(0, 8));
}

TEST_F(DataTest, PagesOfResultsWithLongQueriesFitAClient) {
  for (int i = 0; i < 12; ++i) Send(Sql(std::string(500'000, 'x')) + Finds("r")).value();
  EXPECT_LT(Do(&Replay::ListEntries, "parent: 'sessions/s'").ByteSizeLong(), kClientLimit);
  const std::vector<v1::Entry> results = Shown(false);
  ASSERT_EQ(results.size(), 12);
  for (const v1::Entry& entry : results) EXPECT_EQ(entry.result().query().sql().size(), 500'000);
}

TEST_F(DataTest, AReaderOfTheMainViewCannotPageAHiddenResult) {
  Send(Finds("a_sample_values") + Finds("b")).value();
  EXPECT_EQ(Do(&Replay::ListRows, "parent: 'sessions/s' sequence: 2").row_count(), 1);
  caller.full_view = false;
  EXPECT_THAT(Try(&Replay::ListRows, "parent: 'sessions/s' sequence: 2"), Fails(kNotFound));
  EXPECT_EQ(Do(&Replay::ListRows, "parent: 'sessions/s' sequence: 3").row_count(), 1);
}

TEST_F(DataTest, AChartIsStoredWithoutWhatWouldFetchAndSaysSo) {
  const std::vector<std::array<std::string, 3>> charts = {
      {R"({"data":{"url":"u","values":[]}})", R"({"data":{"values":[]}})", "/data/url"},
      {R"({"layer":[{},{"mark":{"type":"image","url":"u"}}]})",
       R"({"layer":[{},{"mark":{"type":"image"}}]})", "/layer/1/mark/url"},
      {R"({"encoding":{"href":{"field":"a"}}})", R"({"encoding":{}})", "/encoding/href"},
      {R"({"transform":[{"from":{"data":{"\u0075rl":"u"}}}]})",
       R"({"transform":[{"from":{"data":{}}}]})", "/transform/0/from/data/url"},
      {R"({"config":{"style":{"datasets":{"href":"u"}}}})",
       R"({"config":{"style":{"datasets":{}}}})", "/config/style/datasets/href"},
      {R"({"usermeta":{"embedOptions":{"config":"u"}}})", "{}", "/usermeta"},
      {R"j({"mark":{"fill":" URL(u)"}})j", R"({"mark":{}})", "/mark/fill"},
      {R"({"background":"red u\\72l[u]"})", "{}", "/background"},
      {R"j({"mark":{"stroke":{"expr":"'url(u)'"}}})j", R"({"mark":{"stroke":{}}})",
       "/mark/stroke/expr"},
      {R"j({"config":{"range":{"category":["red","url(u)"]}}})j",
       R"({"config":{"range":{"category":["red"]}}})", "/config/range/category/1"},
      {R"({"mark":{"tooltip":{"image":"u"}}})", R"({"mark":{"tooltip":{}}})",
       "/mark/tooltip/image"},
      {R"({"mark":{"tooltip":{"content":"data"}},"data":{"values":[{"image":"u"}]}})",
       R"({"mark":{"tooltip":{}},"data":{"values":[{"image":"u"}]}})", "/mark/tooltip/content"},
      {R"({"mark":{"cursor":{"expr":"e"}}})", R"({"mark":{}})", "/mark/cursor"},
      {R"({"encoding":{"tooltip":[{"field":"image"},{"field":"a"}]}})",
       R"({"encoding":{"tooltip":[{"field":"a"}]}})", "/encoding/tooltip/0"},
      {R"({"params":[{"bind":{"input":"image","src":"u"}}]})",
       R"({"params":[{"bind":{"input":"image"}}]})", "/params/0/bind/src"}};
  for (const auto& [sent, kept, path] : charts) {
    const v1::Entry entry = Stored(Draws(sent));
    EXPECT_EQ(entry.chart().spec_json(), kept);
    EXPECT_THAT(entry.chart().removed(), ElementsAre(path));
    EXPECT_THAT(entry.text(), HasSubstr("was left out"));
  }
}

TEST_F(DataTest, AChartKeepsItsInlineDataWhateverItsColumnsAreCalled) {
  const std::string spec =
      R"({"$schema":"https://example.org/v5.json","title":{"text":["Hits","by *page*"]},)"
      R"j("encoding":{"color":{"title":"URL(s)","scale":{"domain":["url(a)"]}}},)j"
      R"("layer":[{"mark":"boxplot","data":{"name":"d"},"encoding":{"x":{"field":"url"}}},)"
      R"({"data":{"values":[{"href":"h"}]}}],"datasets":{"d":[{"url":"/a","n":1.50},{"n":null}]}})";
  const v1::Entry entry = Stored(Draws(spec));
  EXPECT_EQ(entry.chart().spec_json(), spec);
  EXPECT_THAT(entry.chart().removed(), IsEmpty());
  EXPECT_EQ(
      entry.text(),
      "Chart: Hits by \\*page\\*\n\n| url | n |\n| --- | --- |\n| /a | 1.50 |\n| NULL | NULL |");
}

TEST_F(DataTest, AnImportChecksWorkAsIfItWereNew) {
  Send(Asks("r") + Finds("r") + Draws(R"({"mark":"bar"})")).value();
  const std::string archive = Export("sessions/s").value();
  const auto edited = [&](std::string_view from, std::string_view to) {
    return std::string(archive).replace(archive.find(from), from.size(), to);
  };
  for (const auto& file : {edited(R"([["1"]])", R"([["1","2"]])"), edited(R"([["1"]])", "[[1]]"),
                           edited(R"("row_count":1)", R"("row_count":2)"),
                           edited(R"("queries":[2])", R"("queries":[3])")}) {
    EXPECT_THAT(std::string(Import(file, "sessions/copy").status().message()), HasSubstr("line 4"));
  }
  Import(edited(R"("mark":"bar")", R"("data":{"url":"u"})"), "sessions/copy").value();
  EXPECT_EQ(Entries("sessions/copy").back().chart().spec_json(), R"({"data":{}})");
}

}  // namespace
}  // namespace present::rig
