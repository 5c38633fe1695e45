#include <random>

#include "tests/rig/rig.h"

namespace present::rig {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class SearchTest : public testing::Test, protected Rig {
 protected:
  std::vector<std::string> Snippets(const std::string& query, const std::string& more = "") {
    std::vector<std::string> snippets;
    std::string token;
    pages_ = 0;
    do {
      const auto page =
          Do(&Replay::Search, "query: {} page_token: '{}' {}", Quote(query), token, more);
      for (const v1::Hit& hit : page.hits()) snippets.push_back(hit.snippet());
      token = page.next_page_token();
      ++pages_;
    } while (!token.empty());
    return snippets;
  }

  int pages_ = 0;
};

TEST_F(SearchTest, TheQueryIsTextInAnyCaseAndLanguage) {
  Exchange("sessions/s/turns/1", "明天北京的天气", "ÉCOLE Привет");
  Exchange("sessions/s/turns/2", "say \"a OR b\" -c", "100% of a.* (x_y)");
  for (const char* query : {"北京", "école", "пРИВЕТ", "\"A or B\" -", "a.*", "0% ", "(x_"}) {
    EXPECT_EQ(Snippets(query).size(), 1) << query;
  }
  for (const char* query : {"北气", "say OR none", "1.0", "s%y", "x_z", "\\", "completed"}) {
    EXPECT_THAT(Snippets(query), IsEmpty()) << query;
  }
  EXPECT_THAT(Try(&Replay::Search, "query: ' '"), Fails(kInvalidArgument));
  EXPECT_THAT(Try(&Replay::Search, "query: 'x' parent: 'persons/s'"), Fails(kNotFound));
}

TEST_F(SearchTest, FindsSummariesTitlesAndReasonsWithinTheScopeAndView) {
  const std::string turn = "turn: 'sessions/s/turns/t'";
  Do(&Sessions::StartTurn, "{}", turn);
  Do(&Sessions::UpdateSession, "name: 'sessions/s' title: 'key session'");
  Do(&Sessions::Publish, "{} call_id: '1' arguments_json: {}", turn, Quote(Answer("key summary")));
  Do(&Sessions::Publish,
     "{} call_id: '2' response {{ summary: 's' blocks {{ markdown {{ title: 'key block' text: 'x' "
     "}} }} }}",
     turn);
  Do(&Sessions::AppendText, "{} request_id: '3' kind: KIND_THOUGHT text: 'key thought'", turn);
  Do(&Sessions::EndTurn, "{} outcome: OUTCOME_FAILED reason: 'key reason'", turn);
  Exchange("sessions/s/turns/u", "q", "key answer");
  Lease("persons/s/episodes/e", "input_text: 'key input'");

  EXPECT_THAT(Snippets("key", "parent: 'sessions/s/turns/t' page_size: 2 view: VIEW_FULL"),
              ElementsAre("key reason", "key thought", "key block", "key summary", "key session"));
  EXPECT_THAT(Snippets("key"), ElementsAre("key input", "key answer", "key reason", "key block",
                                           "key summary", "key session"));
  Do(&Sessions::DeleteSession, "name: 'sessions/s'");
  EXPECT_THAT(Snippets("key"), ElementsAre("key input"));
}

TEST_F(SearchTest, ASnippetIsCutBetweenCharacters) {
  const auto times = [](int count) {
    std::string text;
    while (count-- > 0) text += "港";
    return text;
  };
  Exchange("sessions/s/turns/t", "q", times(100) + "aKey" + times(100));
  EXPECT_THAT(Snippets("key"), ElementsAre("…" + times(19) + "aKey" + times(33) + "…"));
}

TEST_F(SearchTest, PagesOverBothStoresMissAndRepeatNothing) {
  std::mt19937 random(3);
  std::vector<std::string> expected;
  for (int i = 0; i < 120; ++i) {
    // The long texts use up a page's budget.
    const std::string text = i % 3 == 0 ? fmt::format("key {}", i) : std::string(700'000, 'x');
    if (i % 3 == 0) expected.insert(expected.begin(), text);
    if (random() % 2 == 0) {
      Exchange(fmt::format("sessions/s/turns/{}", i), "q", text);
    } else {
      Lease(fmt::format("persons/p/episodes/{}", i), "input_text: '" + text + "'");
    }
  }
  for (const char* size : {"page_size: 1", "page_size: 7", "page_size: 1000"}) {
    EXPECT_EQ(Snippets("key", size), expected) << size;
  }
  EXPECT_GT(pages_, 1);
  const std::size_t in_session = Snippets("key", "parent: 'sessions/s' page_size: 1000").size();
  EXPECT_GT(pages_, 1);
  EXPECT_EQ(in_session + Snippets("key", "parent: 'persons/p'").size(), expected.size());
}

}  // namespace
}  // namespace present::rig
