#include "tests/rig/rig.h"

namespace present::rig {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SessionTest : public testing::Test, protected Rig {
 protected:
  SessionTest() {
    Do(&Sessions::StartTurn, "{} user_text: '  Compare the depots\\nin detail'", turn_);
  }

  std::string Title() { return Do(&Sessions::GetSession, "name: 'sessions/s'").session().title(); }

  std::vector<std::string> Turns(const std::string& request) {
    std::vector<std::string> names;
    std::string token;
    do {
      const auto page =
          Do(&Sessions::ListTurns, "{} page_size: 2 page_token: '{}'", request, token);
      for (const v1::Run& turn : page.turns()) names.push_back(turn.name());
      token = page.next_page_token();
    } while (!token.empty());
    return names;
  }

  const std::string turn_ = "turn: 'sessions/s/turns/t'";
};

TEST_F(SessionTest, NamesAndIdsAreChecked) {
  for (const std::string& bad : std::vector<std::string>{
           "", "sessions/s", "sessions/s/turns/", "sessions//turns/t", "sessions/.s/turns/t",
           "sessions/s/turns/t/", "sessions/s/episodes/t", "persons/p/episodes/e",
           "sessions/s s/turns/t", "sessions/é/turns/t", std::string("sessions/s/turns/t\0", 19),
           "sessions/" + std::string(129, 's') + "/turns/t"}) {
    EXPECT_THAT(Try(&Sessions::StartTurn, "turn: {}", Quote(bad)), Fails(kInvalidArgument)) << bad;
  }
  Do(&Sessions::StartTurn, "turn: 'sessions/{}/turns/aZ9._:@|~-'", std::string(128, 's'));
  for (const std::string& bad : {std::string(), std::string("a\n"), std::string(257, 'c')}) {
    EXPECT_THAT(Try(&Sessions::AppendText, "{} text: 'x' request_id: {}", turn_, Quote(bad)),
                Fails(kInvalidArgument));
  }
}

TEST_F(SessionTest, TextIsKeptExactlyUpToOneMebibyte) {
  const std::string text = std::string("a\0b\r\n", 5) + std::string((1 << 20) - 5, 'x');
  Do(&Sessions::AppendText, "{} request_id: 'r' text: {}", turn_, Quote(text));
  EXPECT_TRUE(Texts("sessions/s").back() == text);
  EXPECT_THAT(Try(&Sessions::AppendText, "{} request_id: 'q' text: {}", turn_, Quote(text + "x"))
                  .status()
                  .ToString(),
              HasSubstr("text is 1048577 bytes, and the limit is 1048576"));
}

TEST_F(SessionTest, OnlyPlainKindsAndRealOutcomesAreTaken) {
  EXPECT_THAT(
      Try(&Sessions::AppendText, "{} request_id: 'r' text: 'x' kind: KIND_RUN_ENDED", turn_),
      Fails(kInvalidArgument));
  EXPECT_THAT(Try(&Sessions::EndTurn, "{}", turn_), Fails(kInvalidArgument));
  EXPECT_THAT(Try(&Sessions::EndTurn, "{} outcome: 9", turn_), Fails(kInvalidArgument));
  EXPECT_THAT(Try(&Sessions::Publish, "{} call_id: 'c'", turn_), Fails(kInvalidArgument));
}

TEST_F(SessionTest, ARetryGivesTheFirstResultWithItsRepairs) {
  const auto first = Do(&Sessions::Publish, "{} call_id: 'c' arguments_json: {}", turn_,
                        Quote(Answer("s", "FINAL")));
  ASSERT_EQ(first.repairs_size(), 1);
  Do(&Sessions::EndTurn, "{} outcome: OUTCOME_CANCELLED", turn_);
  Restart();
  auto again = Do(
      &Sessions::Publish,
      "{} call_id: 'c' response {{ summary: 's' blocks {{ markdown {{ text: 'x' }} }} }}", turn_);
  EXPECT_TRUE(again.duplicate());
  again.set_duplicate(false);
  EXPECT_EQ(again.DebugString(), first.DebugString());
}

TEST_F(SessionTest, DataIsKeptAsSentInTheViewThatTheEngineChose) {
  const std::string json = "{ \"n\": 3.10 }";
  Do(&Sessions::AppendData, "{} request_id: '1' text: 'shown' data_json: {}", turn_, Quote(json));
  Do(&Sessions::AppendData, "{} request_id: '2' text: 'tool' data_json: '1' view: VIEW_FULL",
     turn_);
  EXPECT_EQ(Entries("sessions/s").back().data_json(), json);
  EXPECT_EQ(Texts("sessions/s", "view: VIEW_FULL").back(), "tool");
  EXPECT_THAT(Try(&Sessions::AppendData, "{} request_id: '3' text: 'x' data_json: '[1,'", turn_),
              Fails(kInvalidArgument));
  EXPECT_THAT(Try(&Sessions::AppendData, "{} request_id: '3' data_json: '1'", turn_),
              Fails(kInvalidArgument));
}

TEST_F(SessionTest, TheTitleStartsAsTheUsersFirstLineAndCanBeChanged) {
  Exchange("sessions/s/turns/u", "Another question", "a");
  EXPECT_EQ(Title(), "Compare the depots");
  EXPECT_EQ(Do(&Sessions::UpdateSession, "name: 'sessions/s' title: 'Depots'").session().title(),
            "Depots");
  Restart();
  EXPECT_EQ(Title(), "Depots");
  EXPECT_THAT(Try(&Sessions::UpdateSession, "name: 'sessions/no' title: 'x'"), Fails(kNotFound));
}

TEST_F(SessionTest, OnlyAnEndedTurnOfTheSameSessionCanBeReplaced) {
  const auto replace = [&](const char* turn) {
    return Try(&Sessions::StartTurn, "turn: 'sessions/s/turns/u' replaces: 'sessions/{}'", turn);
  };
  EXPECT_THAT(replace("s/turns/t"), Fails(kFailedPrecondition));
  EXPECT_THAT(replace("s/turns/no"), Fails(kNotFound));
  EXPECT_THAT(replace("other/turns/t"), Fails(kInvalidArgument));
  Do(&Sessions::EndTurn, "{} outcome: OUTCOME_FAILED reason: 'quota'", turn_);
  ASSERT_TRUE(replace("s/turns/t").ok());
  EXPECT_EQ(Entries("sessions/s").back().replacement().from_sequence(), 1);
  EXPECT_EQ(Do(&Sessions::GetTurn, "name: 'sessions/s/turns/u'").turn().replaces(),
            "sessions/s/turns/t");
  const v1::Run old = Do(&Sessions::GetTurn, "name: 'sessions/s/turns/t'").turn();
  EXPECT_EQ(old.status(), v1::RUN_STATUS_FAILED);
  EXPECT_EQ(old.reason(), "quota");
}

TEST_F(SessionTest, ListingsGiveTheLatestActivityFirst) {
  Exchange("sessions/s/turns/ended", "q", "a");
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/open'");
  Do(&Sessions::StartTurn, "turn: 'sessions/b/turns/open'");
  Exchange("sessions/c/turns/ended", "q", "a");
  Do(&Sessions::AppendText, "{} request_id: 'r' text: 'late'", turn_);

  EXPECT_THAT(Turns("parent: 'sessions/s'"),
              ElementsAre("sessions/s/turns/t", "sessions/s/turns/open", "sessions/s/turns/ended"));
  EXPECT_THAT(Turns("parent: 'sessions/s' open_only: true"),
              ElementsAre("sessions/s/turns/t", "sessions/s/turns/open"));
  EXPECT_THAT(Turns(""),
              ElementsAre("sessions/s/turns/t", "sessions/b/turns/open", "sessions/s/turns/open"));

  const auto first = Do(&Sessions::ListSessions, "page_size: 2");
  const auto second = Do(&Sessions::ListSessions, "page_token: '{}'", first.next_page_token());
  ASSERT_EQ(first.sessions_size(), 2);
  ASSERT_EQ(second.sessions_size(), 1);
  EXPECT_EQ(first.sessions(0).name(), "sessions/s");
  EXPECT_EQ(first.sessions(1).name(), "sessions/c");
  EXPECT_EQ(second.sessions(0).name(), "sessions/b");
  EXPECT_EQ(second.next_page_token(), "");
  EXPECT_THAT(Try(&Persons::ListPersons, "page_token: '{}'", first.next_page_token()),
              Fails(kInvalidArgument));
}

TEST_F(SessionTest, ATurnWithoutAbandonAfterStaysOpenForEver) {
  Advance(400 * 24 * 3600 * kSecond);
  EndLapsedRuns();
  Trim(run::kSessions, kSecond);
  EXPECT_THAT(Turns(""), ElementsAre("sessions/s/turns/t"));
}

TEST_F(SessionTest, RetentionTrimsALongLogInSteps) {
  Do(&Sessions::EndTurn, "{} outcome: OUTCOME_COMPLETED", turn_);
  for (int i = 0; i < 2500; ++i) {
    v1::StartTurnRequest start;
    ParseText(fmt::format("turn: 'sessions/s/turns/{}' abandon_after {{ seconds: 1 }}", i), start);
    Get<Sessions>().StartTurn(caller, start, [](auto) {});
    v1::EndTurnRequest end;
    ParseText(fmt::format("turn: '{}' outcome: OUTCOME_COMPLETED", start.turn()), end);
    Get<Sessions>().EndTurn(caller, end, [](auto) {});
  }
  Exchange("sessions/s/turns/last", "q", "a");
  Advance(10 * kSecond);
  Trim(run::kSessions, kSecond);
  EXPECT_THAT(Texts("sessions/s"), testing::IsEmpty());
  EXPECT_EQ(Title(), "");
  EXPECT_EQ(Do(&Sessions::StartTurn, "{}", turn_).sequence(), 5006);
}

TEST_F(SessionTest, RetentionTakesATitleWithItsTurnButLeavesAChosenOne) {
  Do(&Sessions::EndTurn, "{} outcome: OUTCOME_COMPLETED", turn_);
  Advance(10 * kSecond);
  Exchange("sessions/s/turns/kept", "Kept", "a");
  Trim(run::kSessions, kSecond);
  EXPECT_EQ(Title(), "");
  Exchange("sessions/s/turns/next", "Next", "a");
  EXPECT_EQ(Title(), "Next");
  Do(&Sessions::UpdateSession, "name: 'sessions/s' title: 'Chosen'");
  Advance(10 * kSecond);
  Trim(run::kSessions, kSecond);
  EXPECT_EQ(Title(), "Chosen");
}

TEST_F(SessionTest, EntryTimesDoNotGoBackWithTheClock) {
  Advance(-100 * kSecond);
  Do(&Sessions::EndTurn, "{} outcome: OUTCOME_COMPLETED", turn_);
  const std::vector<v1::Entry> entries = Entries("sessions/s");
  EXPECT_EQ(entries[1].time().seconds(), entries[0].time().seconds());
}

}  // namespace
}  // namespace present::rig
