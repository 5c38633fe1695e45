#include "tests/rig/rig.h"

namespace present::rig {
namespace {

using testing::ElementsAre;

class HistoryTest : public testing::Test, protected Rig {
 protected:
  std::vector<std::string> History(const std::string& more = "",
                                   const std::string& parent = "sessions/s") {
    const auto history = Do(&Replay::GetHistory, "parent: '{}' {}", parent, more);
    std::vector<std::string> lines;
    if (history.truncated()) lines.emplace_back("…");
    for (const v1::HistoryMessage& message : history.messages()) {
      lines.push_back(message.role() + ": " + message.text() + message.data_json());
    }
    return lines;
  }
  void Replace(const char* turn, const char* replaced) {
    Do(&Sessions::StartTurn,
       "turn: 'sessions/s/turns/{0}' user_text: '{0}' replaces: 'sessions/s/turns/{1}'", turn,
       replaced);
  }
};

TEST_F(HistoryTest, GivesSummariesMarksUnfinishedRunsAndAddsDataOnRequest) {
  Exchange("sessions/s/turns/1", "hello", "hi");
  const std::string turn = "turn: 'sessions/s/turns/2'";
  Do(&Sessions::StartTurn, "{} user_text: 'chart it'", turn);
  Do(&Sessions::AppendText, "{} request_id: '1' kind: KIND_THOUGHT text: 'hm'", turn);
  Do(&Sessions::AppendData, "{} request_id: '2' text: 'query ' data_json: '[1]' view: VIEW_FULL",
     turn);
  Do(&Sessions::Publish, "{} call_id: '3' arguments_json: {}", turn, Quote(Answer("Sales rose.")));
  Do(&Sessions::EndTurn, "{} outcome: OUTCOME_FAILED reason: 'quota'", turn);

  EXPECT_THAT(History(), ElementsAre("user: hello", "assistant: hi", "user: chart it",
                                     "assistant: Sales rose.", "system: The turn failed: quota"));
  EXPECT_THAT(History("include_data: true", "sessions/s/turns/2"),
              ElementsAre("user: chart it", "engine: query [1]", "assistant: Sales rose.",
                          "system: The turn failed: quota"));
  const auto history = Do(&Replay::GetHistory, "parent: 'sessions/s'");
  EXPECT_EQ(history.messages(1).run_status(), v1::RUN_STATUS_COMPLETED);
  EXPECT_EQ(history.messages(3).run_status(), v1::RUN_STATUS_FAILED);
}

TEST_F(HistoryTest, TheBudgetCutsFromTheOldestEnd) {
  Exchange("sessions/s/turns/1", "1234", "5678");
  Exchange("sessions/s/turns/2", "abcd", "北京天气");
  EXPECT_EQ(History("max_bytes: 24").size(), 4);
  EXPECT_THAT(History("max_bytes: 23"),
              ElementsAre("…", "assistant: 5678", "user: abcd", "assistant: 北京天气"));
  EXPECT_THAT(History("max_bytes: 7"), ElementsAre("…", "assistant: 天气"));
}

TEST_F(HistoryTest, ReachesPastMoreLeftOutEntriesThanOneReadCovers) {
  Exchange("sessions/s/turns/1", "hello", "hi");
  for (int i = 0; i < 40; ++i) {
    Exchange(fmt::format("sessions/s/turns/long{}", i), "q", std::string(1 << 20, 'x'));
  }
  Replace("again", "long0");
  EXPECT_THAT(History(), ElementsAre("user: hello", "assistant: hi", "user: again"));
}

TEST_F(HistoryTest, LeavesOutAReplacedTurnAndThoseBetween) {
  Exchange("sessions/s/turns/kept", "kept", "a");
  Exchange("sessions/s/turns/edited", "edited", "b");
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/between' user_text: 'between'");
  Replace("first", "edited");
  // It is left out even though it writes after the replacement began.
  Do(&Sessions::AppendText, "turn: 'sessions/s/turns/between' request_id: 'r' text: 'late'");
  EXPECT_THAT(History(), ElementsAre("user: kept", "assistant: a", "user: first"));
  EXPECT_THAT(History("max_bytes: 5"), ElementsAre("…", "user: first"));

  Do(&Sessions::EndTurn, "turn: 'sessions/s/turns/first' outcome: OUTCOME_CANCELLED");
  Replace("second", "first");
  EXPECT_THAT(History(), ElementsAre("user: kept", "assistant: a", "user: second"));
  EXPECT_THAT(History("", "sessions/s/turns/edited"), ElementsAre("user: edited", "assistant: b"));
  EXPECT_EQ(Entries("sessions/s").size(), 11);
}

}  // namespace
}  // namespace present::rig
