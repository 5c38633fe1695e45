// Which view shows what.
#include <cstdlib>
#include <random>
#include <set>

#include "tests/analytics/agent.h"

namespace present::rig {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using namespace v1;  // NOLINT(google-build-using-namespace): for the kinds

std::vector<int> Kinds(const std::vector<Entry>& entries) {
  std::vector<int> kinds;
  kinds.reserve(entries.size());
  for (const Entry& entry : entries) kinds.push_back(entry.kind());
  return kinds;
}

// What entries say, whenever and wherever they were stored.
std::vector<std::string> Contents(std::vector<Entry> entries) {
  std::vector<std::string> contents;
  for (Entry& entry : entries) {
    entry.clear_time();
    entry.clear_cursor();
    entry.clear_run();
    contents.push_back(entry.ShortDebugString());
  }
  return contents;
}

class ViewsTest : public AgentTest {
 protected:
  void Watch(const std::string& text) {
    WatchRequest request;
    ParseText(text, request);
    watch_ = Get<Replay>().Watch(caller, request).value();
  }

  // Reads until the watch has reached `sequence`. Gives entries' texts, and statuses in brackets.
  std::vector<std::string> WatchTo(std::int64_t sequence) {
    std::vector<std::string> news;
    for (std::int64_t reached = 0; reached < sequence;) {
      const WatchResponse message = *rig::AwaitNext(*watch_).value();
      for (const Entry& entry : message.entries()) {
        news.push_back(entry.text());
        watched_.push_back(entry);
        reached = entry.sequence();
      }
      for (const auto& status : message.statuses()) news.push_back("(" + status.summary() + ")");
      reached = std::max(reached, message.bookmark().sequence());
    }
    return news;
  }

  std::shared_ptr<replay::WatchSource> watch_;
  std::vector<Entry> watched_;
};

TEST_F(ViewsTest, EachCaseShowsItsMessagesInEachView) {
  const auto cases =
      json::Document::Parse(harness::ReadFile(harness::SourcePath("tests/cases/analytics.json")));
  ASSERT_EQ(cases.value().root().children.size(), 9);
  int number = 0;
  for (const json::Value& example : cases->root().children) {
    SCOPED_TRACE(example.TextAt("name"));
    const std::string turn = fmt::format("sessions/case{}/turns/t", ++number);
    Do(&Sessions::StartTurn, "turn: '{}'", turn);
    // The first message that reached each sequence made it.
    std::map<std::int64_t, std::int64_t> maker;
    std::int64_t index = 0;
    for (const json::Value& message : example.Find("messages")->children) {
      maker.emplace(Send(JsonOf(message), turn).value().sequence(), index++);
    }
    for (const bool full : {false, true}) {
      std::vector<std::int64_t> shown;
      for (const Entry& entry : Shown(full, turn)) {
        if (!full) {
          for (const auto query : entry.result().query_sequences())
            shown.push_back(maker.at(query));
          EXPECT_EQ(entry.result().has_query(), !entry.result().query_sequences().empty());
        }
        shown.push_back(maker.at(entry.sequence()));
      }
      std::vector<std::int64_t> expected;
      for (const json::Value& item : example.Find(full ? "full" : "main")->children) {
        expected.push_back(*item.Integer());
      }
      EXPECT_EQ(shown, expected) << (full ? "full" : "main");
    }
  }
}

TEST_F(ViewsTest, ARealRecordingShowsItsJobOnlyInFull) {
  const char* folder = std::getenv("PRESENT_PUBLIC_DATA");
  if (folder == nullptr) GTEST_SKIP() << "PRESENT_PUBLIC_DATA is not set";
  Send(harness::ReadFile(std::filesystem::path(folder) / "analytics-stream-2025.json")).value();
  const std::vector<Entry> main = Shown(false);
  ASSERT_THAT(Kinds(main), ElementsAre(KIND_RESULT, KIND_CHART, KIND_ANSWER));
  EXPECT_THAT(main[0].result().query().sql(), HasSubstr("GROUP BY"));
  EXPECT_THAT(main[0].result().query().question(), Not(IsEmpty()));
  EXPECT_EQ(main[0].result().rows(0).cells(1).value(), "4716.017964071853");
  EXPECT_THAT(main[1].chart().spec_json(), HasSubstr(R"("sort":{})"));
  EXPECT_THAT(main[1].chart().removed(), IsEmpty());
  EXPECT_THAT(Contents(main), Not(testing::Contains(HasSubstr("jobId"))));
  const std::vector<Entry> full = Shown(true);
  ASSERT_THAT(Kinds(full),
              ElementsAre(KIND_DETAIL, KIND_DETAIL, KIND_QUERY, KIND_QUERY, KIND_DETAIL,
                          KIND_RESULT, KIND_DETAIL, KIND_CHART, KIND_ANSWER));
  EXPECT_EQ(full[4].text(), "Data big query job");
  EXPECT_THAT(full[4].data_json(), HasSubstr("jobId"));
}

TEST_F(ViewsTest, AComparisonOfTwoYearsReadsRowByRowInBothViews) {
  Send(R"({"userMessage":{"text":" How much?\n"}})" +
       Says("THOUGHT", R"("Finding the fields","Loans have a year and a count.")") +
       System(R"("data":{"query":{"name":"loans","looker":{"explore":"loans"}}})") +
       Finds("loans", R"({"n":"5120","year":"2025"},{"year":"2026","n":"6034"})",
             R"(,"schema":{"fields":[{"name":"year","displayName":"Year"},{"name":"n"}]},
                "formattedData":[{"n":"5,120"},{"n":"6,034"}])") +
       Says("THOUGHT", R"("Choosing a chart","Two bars will do.")") +
       Draws(R"({"title":"Loans","mark":"bar","data":{"values":[{"year":2025,"n":5120}]}})") +
       Says("FINAL_RESPONSE", R"("Loans rose by 914.")"))
      .value();
  const std::string table =
      "Result loans: 2 rows\n\n| Year | n |\n| --- | --- |\n| 2025 | 5,120 |\n| 2026 | 6,034 |";
  const std::string chart = "Chart: Loans\n\n| year | n |\n| --- | --- |\n| 2025 | 5120 |";
  const std::string looker = R"({"looker":{"explore":"loans"}})";
  EXPECT_THAT(Texts(kTurn), ElementsAre("How much?", table, chart, "Loans rose by 914."));
  EXPECT_EQ(Shown(false)[0].result().query().details_json(), looker);
  EXPECT_THAT(Texts(kTurn, "view: VIEW_FULL"),
              ElementsAre("How much?", "Finding the fields\n\nLoans have a year and a count.",
                          "loans\n" + looker, table, "Choosing a chart\n\nTwo bars will do.", chart,
                          "Loans rose by 914."));
  EXPECT_EQ(Shown(true)[0].note().summary(), "Finding the fields");
  EXPECT_EQ(Shown(true)[0].note().text(), "Loans have a year and a count.");

  std::vector<std::string> history;
  const auto reply = Do(&Replay::GetHistory, "parent: 'sessions/s' include_data: true");
  for (const auto& message : reply.messages()) history.push_back(message.text());
  EXPECT_THAT(history, ElementsAre("How much?", "Result loans: 2 rows", "Chart: Loans",
                                   "Loans rose by 914."));
  EXPECT_EQ(Do(&Replay::Search, "query: '6,034'").hits_size(), 1);
  EXPECT_EQ(Do(&Replay::Search, "query: 'two bars'").hits_size(), 0);
  EXPECT_EQ(Do(&Replay::Search, "query: 'two bars' view: VIEW_FULL").hits_size(), 1);
}

TEST_F(ViewsTest, AResultPairsWithTheLatestUnansweredQueryOfItsNameElseANamelessOne) {
  Send(Asks("a", "first") + Asks("", "nameless") + Asks("a", "second") + Sql("bad") + Errs("no") +
       Sql("good"))
      .value();
  Restart();
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/other'");
  Send(Asks("a", "of another run"), "sessions/s/turns/other").value();
  EXPECT_EQ(Stored(Finds("a")).result().query().ShortDebugString(),
            R"(name: "a" question: "second" sql: "good")");
  EXPECT_EQ(Stored(Finds("a")).result().query().question(), "first");
  EXPECT_EQ(Stored(Finds("a")).result().query().question(), "nameless");
  EXPECT_FALSE(Stored(Finds("a")).result().has_query());
  EXPECT_EQ(Stored(Sql("alone") + Finds("b")).result().query().sql(), "alone");
  EXPECT_FALSE(Stored(Asks("c") + Finds("c", "") + Finds("c")).result().has_query());
  EXPECT_EQ(
      Stored(Asks("d") + System(R"("data":{"generated_looker_query":{"model":"m"}})") + Finds("d"))
          .result()
          .query()
          .details_json(),
      R"({"looker":{"model":"m"}})");
}

TEST_F(ViewsTest, ASearchOfTheMainViewFindsAResultByTheQueryThatItCarries) {
  Send(Asks("a", "Which loans?") + Sql("SELECT wrong") + Sql("SELECT debt") + Finds("a") +
       Says("FINAL_RESPONSE", R"("No debt.")") + Asks("b") + Sql("SELECT debt, 2") + Finds("b") +
       Asks("c") + Sql("SELECT debt, unanswered"))
      .value();
  for (const char* parent : {"", "sessions/s"}) {
    const auto snippets = [&](const char* query) {
      std::vector<std::string> found;
      std::string token;
      do {
        const auto page =
            Do(&Replay::Search, "parent: '{}' query: '{}' page_size: 1 page_token: '{}'", parent,
               query, token);
        for (const Hit& hit : page.hits())
          found.push_back(Kind_Name(hit.kind()) + " " + hit.snippet());
        token = page.next_page_token();
      } while (!token.empty());
      return found;
    };
    EXPECT_THAT(snippets("debt"),
                ElementsAre(AllOf(HasSubstr("KIND_RESULT"), HasSubstr("SELECT debt, 2")),
                            "KIND_ANSWER No debt.", "KIND_RESULT Which loans?\nSELECT debt"));
    EXPECT_THAT(snippets("wrong"), IsEmpty());
  }
}

TEST_F(ViewsTest, AReasonThatSpeaksOfAnErrorIsNoErrorToHistory) {
  Do(&Sessions::EndTurn, "turn: '{}' outcome: OUTCOME_COMPLETED reason: {}", kTurn,
     Quote("Done.\nIts last step was an error: none"));
  const auto history = Do(&Replay::GetHistory, "parent: 'sessions/s'");
  for (const auto& message : history.messages()) EXPECT_EQ(message.role(), "user");
}

TEST_F(ViewsTest, ARunWhoseLastMessageIsAnErrorCarriesItInItsEnd) {
  const std::map<std::string, std::string> endings = {
      {Errs("No access"), "No access"},
      {R"({"error":{"code":429,"message":"Quota"}})", "Quota"},
      {Errs("Once") + Says("FINAL_RESPONSE", R"("Fine")"), ""},
      {Errs("Once") + Finds("none", ""), ""}};
  int number = 0;
  for (const auto& [messages, error] : endings) {
    const std::string turn = fmt::format("sessions/e/turns/{}", ++number);
    Do(&Sessions::StartTurn, "turn: '{}' abandon_after {{ seconds: 1 }}", turn);
    Send(messages, turn).value();
    Do(&Sessions::AppendData, "turn: '{}' request_id: 'u' data_json: '1' text: 'usage'", turn);
    Restart();
    if (number % 2 == 0) Do(&Sessions::EndTurn, "turn: '{}' outcome: OUTCOME_COMPLETED", turn);
    Advance(2 * kSecond);
    EndLapsedRuns();
    const Entry end = Entries(turn).back();
    EXPECT_EQ(end.end().error(), error);
    if (error.empty()) continue;
    EXPECT_THAT(end.text(), HasSubstr(error));
    EXPECT_THAT(Do(&Replay::GetHistory, "parent: '{}'", turn).messages(0).text(), HasSubstr(error));
  }
  Import(Export("sessions/e").value(), "sessions/copy").value();
  EXPECT_THAT(Do(&Replay::GetHistory, "parent: 'sessions/copy/turns/2'").messages(0).text(),
              HasSubstr("No access"));
}

TEST_F(ViewsTest, UnknownMessagesAreKeptInFullAndSignaturesAreNot) {
  Send(System(R"("text":{"parts":["a"],"textType":"THOUGHT","thoughtSignature":"c2VjcmV0"})") +
       System(R"("text":{"textType":"THOUGHT","thoughtSignature":"c2VjcmV0"})") +
       System(R"("text":{"parts":["b"],"text_type":9,"thought_signature":"c2VjcmV0"})") +
       System(R"("newKind":{"deep":[{"thoughtSignature":"c2VjcmV0","n":1.10}]})") + "{}")
      .value();
  EXPECT_THAT(Shown(false), IsEmpty());
  const std::vector<Entry> full = Shown(true);
  ASSERT_THAT(Kinds(full), ElementsAre(KIND_THOUGHT, KIND_DETAIL, KIND_DETAIL, KIND_DETAIL));
  EXPECT_EQ(full[2].data_json(), System(R"("newKind":{"deep":[{"n":1.10}]})"));
  EXPECT_THAT(Export("sessions/s").value(), Not(HasSubstr("c2VjcmV0")));
}

TEST_F(ViewsTest, ACallIsAllOrNothingAndSaysWhereItIsBroken) {
  const std::string good = Says("FINAL_RESPONSE", R"("a }\" {")");
  EXPECT_THAT(Refusal(good + "\n\n{\"a\":}"), HasSubstr("message 2, which starts on line 3"));
  EXPECT_THAT(Refusal(good + "\n{\"a\":"), HasSubstr("cut short"));
  EXPECT_THAT(Refusal("[" + good), HasSubstr("the array is not closed"));
  EXPECT_THAT(Refusal("[" + good + good + "]"), HasSubstr("line 1: expected a comma"));
  EXPECT_THAT(Refusal(good + "\n7"), HasSubstr("line 2: expected a message"));
  EXPECT_THAT(Refusal(" \n"), HasSubstr("there is no message"));
  EXPECT_THAT(Refusal(good + Says("THOUGHT", "7")), HasSubstr("parts must be"));
  EXPECT_THAT(Refusal(good + Finds("r", "[1]")), HasSubstr("arrays of objects"));
  EXPECT_THAT(Shown(true), IsEmpty());

  EXPECT_FALSE(Send("[" + good + "," + good + "]", kTurn, "id").value().duplicate());
  Do(&Sessions::EndTurn, "turn: '{}' outcome: OUTCOME_COMPLETED", kTurn);
  const auto retry = Send("\xef\xbb\xbf" + good + "\r\n\r\n" + good + "\r\n", kTurn, "id").value();
  EXPECT_TRUE(retry.duplicate());
  EXPECT_EQ(retry.sequence(), 3);
  EXPECT_THAT(Send(good, kTurn, "id"), Fails(kAlreadyExists));
  EXPECT_THAT(Send(good), Fails(kFailedPrecondition));
}

TEST_F(ViewsTest, AnEpisodeTakesTypedWorkAndMessagesUnderItsLease) {
  const std::string lease = Lease("persons/p/episodes/e", "input_text: 'Why?'");
  const std::string steps = R"(
      steps { progress { summary: 'Looking' } } steps { thought { text: 'Hmm' } }
      steps { query { name: 'q' } } steps { error: 'Slow' } steps { query { sql: 'SELECT 1' } }
      steps { result { name: 'q' columns { name: 'n' } rows { cells { value: '1' } } } }
      steps { chart { spec_json: '{"mark":"arc"}' } } steps { follow_ups { questions: 'More?' } })";
  EXPECT_THAT(
      Try(&Persons::AppendWork, "episode: 'persons/p/episodes/e' request_id: 'r' {}", steps),
      Fails(kFailedPrecondition));
  for (const char* bad :
       {"", "steps {}", "steps { thought {} }", "steps { chart { spec_json: '[]' } }",
        "steps { result { columns {} rows {} } }", "steps { query { details_json: '{' } }"}) {
    EXPECT_THAT(Try(&Persons::AppendWork, "{} request_id: 'r' {}", lease, bad),
                Fails(kInvalidArgument));
  }
  Do(&Persons::AppendWork, "{} request_id: 'r' {}", lease, steps);
  Do(&Persons::AppendAnalytics, "{} request_id: 's' messages_json: {}", lease,
     Quote(
         R"({"user_message":{"text":"Why?"}} {"messages":[{"message":{"userMessage":{"text":"And?"}}}]})"));
  const std::vector<Entry> main = Shown(false, "persons/p");
  ASSERT_THAT(Kinds(main), ElementsAre(KIND_RESULT, KIND_CHART, KIND_FOLLOW_UPS, KIND_USER_TEXT));
  EXPECT_EQ(main[0].result().query().sql(), "SELECT 1");
  EXPECT_THAT(main[2].follow_ups().questions(), ElementsAre("More?"));
  EXPECT_EQ(Shown(true, "persons/p").size(), 9);
}

TEST_F(ViewsTest, AWatcherGetsEachSummaryInItsTurnAndALateOneOnlyTheLatest) {
  Watch("parent: 'sessions/s'");
  WatchTo(1);
  Send(Says("THOUGHT", R"("One","hidden")") + Says("PROGRESS", R"("Two")") +
       Says("FINAL_RESPONSE", R"("Said")") + Says("THOUGHT", R"("Three")") +
       Says("THOUGHT", R"("Four")") + Asks("q"))
      .value();
  EXPECT_THAT(WatchTo(7), ElementsAre("(One)", "(Two)", "Said", "(Three)", "(Four)"));
  Watch("parent: 'sessions/s'");
  EXPECT_THAT(WatchTo(7), ElementsAre("How much?", "Said", "(Four)"));
  Do(&Sessions::AppendText, "turn: '{}' request_id: 'x' kind: KIND_THOUGHT text: 'hidden'", kTurn);
  EXPECT_THAT(WatchTo(8), ElementsAre("()"));
  Do(&Sessions::EndTurn, "turn: '{}' outcome: OUTCOME_COMPLETED", kTurn);
  Watch("parent: 'sessions/s'");
  EXPECT_THAT(WatchTo(9), ElementsAre("How much?", "Said", "The turn completed."));
  Watch("parent: 'sessions/s' view: VIEW_FULL");
  EXPECT_THAT(WatchTo(9), AllOf(testing::SizeIs(9), Not(testing::Contains("(Four)"))));
}

std::string RandomMessage(std::mt19937& random) {
  const std::string name = std::array{"", "a", "b", "a_sample_values"}[random() % 4];
  const std::string text = std::to_string(random() % 1000);
  const std::array messages{Says("THOUGHT", '"' + text + R"(","more")"),
                            Says("FINAL_RESPONSE", '"' + text + '"'),
                            Says("FOLLOWUP_QUESTIONS", '"' + text + '"'),
                            Asks(name, text),
                            Asks(name, text),
                            Sql(text),
                            Finds(name, ""),
                            Finds(name, R"({"n":)" + text + "}"),
                            Draws(R"({"data":{"url":"x"}})"),
                            Errs(text),
                            System(R"("schema":{"query":{"question":"q"}})")};
  return messages[random() % messages.size()];
}

TEST_F(ViewsTest, AnySplitRestartPageSizeWatchOrImportGivesTheSameViews) {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::string whole = fmt::format("sessions/whole{}/turns/t", seed);
    const std::string log = fmt::format("sessions/split{}", seed);
    const std::string split = log + "/turns/t";
    for (const auto& turn : {whole, split}) Do(&Sessions::StartTurn, "turn: '{}'", turn);
    const bool live = seed % 2 == 0;
    watched_.clear();
    if (live) Watch("parent: '" + log + "'");
    std::string all;
    for (int call = 0; call < 15; ++call) {
      std::string messages;
      for (auto count = 1 + random() % 5; count > 0; --count) messages += RandomMessage(random);
      all += messages;
      Send(messages, split).value();
      if (!live && call == 7) {
        const std::string archive = Export(log).value();
        Do(&Sessions::DeleteSession, "name: '{}'", log);
        Import(archive).value();
        EXPECT_EQ(Export(log).value(), archive);
        Restart();
      }
    }
    Send(all, whole).value();
    std::int64_t last = 0;
    for (const auto& turn : {whole, split}) {
      last = Do(&Sessions::EndTurn, "turn: '{}' outcome: OUTCOME_COMPLETED", turn).sequence();
    }
    const auto main = Contents(Shown(false, whole));
    const auto full = Contents(Shown(true, whole));
    EXPECT_EQ(Contents(Shown(false, split, 1 + static_cast<int>(random() % 7))), main);
    EXPECT_EQ(Contents(Shown(true, split, 1 + static_cast<int>(random() % 7))), full);
    EXPECT_THAT(main, testing::IsSubsetOf(full));
    EXPECT_LT(main.size(), full.size());
    if (!live) continue;
    WatchTo(last);
    EXPECT_EQ(Contents({watched_.begin() + 1, watched_.end()}), main);
    watch_ = nullptr;
  }
}

}  // namespace
}  // namespace present::rig
