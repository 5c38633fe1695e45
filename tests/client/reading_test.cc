// replay, watch, list, search and history.

#include "tests/client/presentctl_fixture.h"

namespace present {
namespace {

using testing::ContainsRegex;

bool Shows(const harness::Process& process, const std::string& text) {
  return harness::Eventually(
      [&] { return (process.out() + process.err()).find(text) != std::string::npos; });
}

TEST_F(Presentctl, ReplayGroupsTheEntriesOfOverlappingRuns) {
  engine_.Start(kTurn, "ask one");
  engine_.Start(kSecondTurn, "ask two");
  engine_.Say(kSecondTurn, "answer two");
  engine_.Say(kTurn, "answer one");
  engine_.End(kTurn);
  EXPECT_THAT(Out({"replay", kSession}),
              ContainsRegex("ask one.*answer one.*completed.*ask two.*answer two.*not ended"));
}

TEST_F(Presentctl, OnlyACompletedRunReadsAsSuccess) {
  for (const auto& [outcome, word] : {std::pair{v1::OUTCOME_CANCELLED, "cancelled"},
                                      {v1::OUTCOME_FAILED, "failed"},
                                      {v1::OUTCOME_INTERRUPTED, "interrupted"}}) {
    const std::string turn = "sessions/s/turns/" + std::to_string(outcome);
    engine_.Start(turn);
    engine_.Say(turn, "All done");
    engine_.End(turn, outcome, "why");
    EXPECT_THAT(Out({"replay", turn}),
                AllOf(HasSubstr("✗ " + std::string(word) + ": why"), Not(HasSubstr("✓"))));
    EXPECT_THAT(Out({"history", turn}), HasSubstr("assistant (run " + std::string(word) + ")"));
    EXPECT_THAT(Out({"list", kSession}), HasSubstr(word));
    EXPECT_THAT(Try({"watch", turn}), FailsWith("did not complete"));
  }
}

TEST_F(Presentctl, TheMainViewLeavesOutThoughtsAndReplacedTurns) {
  engine_.Start("sessions/s/turns/0", "kept");
  engine_.Start(kTurn, "mistyped");
  engine_.End(kTurn);
  engine_.Start(kSecondTurn, "in between");
  engine_.Start("sessions/s/turns/3", "corrected", kTurn);
  engine_.Say(kSecondTurn, "straggler");
  engine_.Say("sessions/s/turns/3", "musing", v1::KIND_THOUGHT);
  const auto hidden = {"mistyped", "in between", "straggler", "musing"};
  for (const std::string& main : {Out({"replay", kSession}), Out({"replay", kSession, "--json"})}) {
    EXPECT_THAT(main, ContainsRegex("kept.*corrected"));
    for (const char* text : hidden) EXPECT_THAT(main, Not(HasSubstr(text)));
  }
  const std::string full = Out({"replay", kSession, "--full"});
  for (const char* text : hidden) EXPECT_THAT(full, HasSubstr(text));
}

TEST_F(Presentctl, ReplayStartsAfterAPositionOrNearTheEnd) {
  engine_.Start(kTurn, "first");
  engine_.Say(kTurn, "second");
  const json::Document second = Parsed(Out({"replay", kSession, "--last", "1", "--json"}));
  engine_.Say(kTurn, "third");
  const auto only_third = AllOf(HasSubstr("third"), Not(HasSubstr("second")));
  EXPECT_THAT(Out({"replay", kSession, "--after", "2"}), only_third);
  EXPECT_THAT(Out({"replay", kSession, "--last", "1"}), only_third);
  EXPECT_THAT(
      Out({"replay", kSession, "--after-cursor", std::string(second.root().Find("cursor")->text)}),
      only_third);
}

TEST_F(Presentctl, WatchWaitsForItsTurnOutlivesACrashAndEndsWithIt) {
  harness::Process watch(CommandFor({"watch", kTurn}));
  ASSERT_TRUE(Shows(watch, "does not exist yet"));
  engine_.Start(kTurn, "before");
  ASSERT_TRUE(Shows(watch, "before"));
  daemon_.Kill();
  ASSERT_TRUE(Shows(watch, "Lost the daemon"));
  daemon_.Restart();
  engine_.Say(kTurn, "after");
  engine_.End(kTurn);
  const Exit exit = watch.Wait();
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_EQ(exit.out, Out({"replay", kTurn}));
}

TEST_F(Presentctl, WatchJoinsHistoryToLiveEntriesWithNoRepeat) {
  engine_.Start(kTurn, "stored");
  harness::Process watch(CommandFor({"watch", kSession, "--json"}));
  ASSERT_TRUE(Shows(watch, "stored"));
  engine_.Say(kTurn, "live");
  ASSERT_TRUE(Shows(watch, "live"));
  EXPECT_EQ(watch.out(), Out({"replay", kSession, "--json"}));
}

TEST_F(Presentctl, ListShowsBothKindsAndTheirRuns) {
  engine_.Start(kTurn, "A title");
  engine_.End(kTurn);
  engine_.StartEpisode("persons/p/episodes/1", "Wake up");
  EXPECT_THAT(Out({"list"}), ContainsRegex("sessions/s .*A title.*persons/p "));
  EXPECT_THAT(Out({"list", "persons"}), AllOf(HasSubstr("persons/p"), Not(HasSubstr(kSession))));
  EXPECT_THAT(Out({"list", kSession}), ContainsRegex("turns/1 .*completed"));
  EXPECT_THAT(Out({"list", "--open"}), AllOf(HasSubstr("episodes/1"), Not(HasSubstr(kTurn))));
}

TEST_F(Presentctl, ListAndSearchSayWhenTheirLimitCutsThemShort) {
  engine_.Start("sessions/old/turns/1", "北京 weather");
  engine_.Start("sessions/new/turns/1", "北京 food");
  for (const Exit& exit :
       {Try({"list", "--limit", "1"}), Try({"search", "北京", "--limit", "1"})}) {
    EXPECT_THAT(exit.out, AllOf(HasSubstr("sessions/new"), Not(HasSubstr("sessions/old"))));
    EXPECT_THAT(exit.err, HasSubstr("--limit"));
  }
  const Exit all = Try({"search", "WEATHER", "sessions/old"});
  EXPECT_THAT(all.out, HasSubstr("北京 weather"));
  EXPECT_EQ(all.err, "");
}

}  // namespace
}  // namespace present
