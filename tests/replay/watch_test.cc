#include "tests/rig/rig.h"

namespace present::rig {
namespace {

class WatchTest : public testing::Test, protected Rig {
 protected:
  using Message = absl::StatusOr<std::optional<v1::WatchResponse>>;

  void Start(const std::string& text) {
    v1::WatchRequest request;
    ParseText(text, request);
    watch_ = Get<Replay>().Watch(caller, request).value();
  }
  Message Next() {
    return Await<std::optional<v1::WatchResponse>>([&](auto done) { watch_->Next(done); });
  }
  // As "1 2 @3": the entries, and the bookmark.
  std::string NextInBrief() {
    const std::optional<v1::WatchResponse> message = Next().value();
    if (!message) return "end";
    std::string brief;
    for (const v1::Entry& entry : message->entries()) brief += fmt::format("{} ", entry.sequence());
    return message->has_bookmark() ? fmt::format("{}@{}", brief, message->bookmark().sequence())
                                   : brief;
  }

  std::shared_ptr<run::Source<v1::WatchResponse>> watch_;
};

TEST_F(WatchTest, BookmarksMarkCatchingUpHiddenEntriesAndQuiet) {
  Start("parent: 'sessions/s'");
  EXPECT_EQ(NextInBrief(), "@0");
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/t'");
  EXPECT_EQ(NextInBrief(), "1 ");
  Do(&Sessions::AppendText,
     "turn: 'sessions/s/turns/t' request_id: 'r' text: 'x' kind: KIND_THOUGHT");
  const std::string cursor = Next().value()->bookmark().cursor();
  EXPECT_EQ(cursor, Entries("sessions/s", "view: VIEW_FULL")[1].cursor());
  Get<Replay>().SendBookmarks();
  EXPECT_EQ(NextInBrief(), "@2");
  Do(&Sessions::EndTurn, "turn: 'sessions/s/turns/t' outcome: OUTCOME_COMPLETED");
  Start("parent: 'sessions/s' view: VIEW_FULL after_cursor: '" + cursor + "'");
  EXPECT_EQ(NextInBrief(), "3 @3");
}

TEST_F(WatchTest, AWatchOnARunWaitsForItAndEndsWithIt) {
  Exchange("sessions/s/turns/before", "q", "a");
  Start("parent: 'sessions/s/turns/t'");
  EXPECT_EQ(NextInBrief(), "@3");
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/t'");
  Exchange("sessions/s/turns/beside", "q", "a");
  EXPECT_EQ(NextInBrief(), "4 @7");
  Do(&Sessions::EndTurn, "turn: 'sessions/s/turns/t' outcome: OUTCOME_FAILED");
  EXPECT_EQ(NextInBrief(), "8 ");
  EXPECT_EQ(NextInBrief(), "end");
  Start("parent: 'sessions/s/turns/t' after_sequence: 8");
  EXPECT_EQ(NextInBrief(), "end");
}

TEST_F(WatchTest, ASlowWatcherCatchesUpFromTheStoreInBoundedMessages) {
  Start("parent: 'sessions/s'");
  EXPECT_EQ(NextInBrief(), "@0");
  for (int i = 0; i < 10; ++i) {
    Exchange(fmt::format("sessions/s/turns/{}", i), "q", std::string(600'000, 'x'));
  }
  for (std::int64_t seen = 0; seen < 30;) {
    const v1::WatchResponse message = Next().value().value();
    EXPECT_LT(message.ByteSizeLong(), 1'100'000);
    for (const v1::Entry& entry : message.entries()) ASSERT_EQ(entry.sequence(), ++seen);
  }
}

TEST_F(WatchTest, DeletionEndsAWatchEvenIfTheNameIsUsedAgain) {
  Start("parent: 'sessions/s'");
  EXPECT_EQ(NextInBrief(), "@0");
  Lease("persons/s/episodes/e");
  Do(&Persons::DeletePerson, "name: 'persons/s'");
  Exchange("sessions/s/turns/t", "q", "a");
  const std::string cursor = Next().value()->entries(1).cursor();
  Do(&Sessions::DeleteSession, "name: 'sessions/s'");
  Exchange("sessions/s/turns/t", "q", "a");
  EXPECT_THAT(Next(), Fails(kNotFound));
  for (const char* session : {"s", "never"}) {
    Start(fmt::format("parent: 'sessions/{}' after_cursor: '{}'", session, cursor));
    EXPECT_THAT(Next(), Fails(kOutOfRange));
  }
}

TEST_F(WatchTest, TrimmingPastASlowWatcherIsOutOfRange) {
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/t'");
  Start("parent: 'sessions/s'");
  EXPECT_EQ(NextInBrief(), "1 @1");
  Do(&Sessions::EndTurn, "turn: 'sessions/s/turns/t' outcome: OUTCOME_COMPLETED");
  Advance(10 * kSecond);
  Trim(run::kSessions, kSecond);
  EXPECT_THAT(Next(), Fails(kOutOfRange));
  Start("parent: 'sessions/s/turns/t' after_sequence: 2");
  EXPECT_THAT(Next(), Fails(kOutOfRange));
}

}  // namespace
}  // namespace present::rig
