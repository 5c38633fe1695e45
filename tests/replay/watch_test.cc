#include <set>
#include <thread>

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
  Message Next() { return AwaitNext(*watch_); }
  // As "1 2 @3": the entries, and the bookmark.
  std::string NextInBrief() {
    const std::optional<v1::WatchResponse> message = Next().value();
    if (!message) return "end";
    std::string brief;
    for (const v1::Entry& entry : message->entries()) brief += fmt::format("{} ", entry.sequence());
    return message->has_bookmark() ? fmt::format("{}@{}", brief, message->bookmark().sequence())
                                   : brief;
  }

  std::shared_ptr<replay::WatchSource> watch_;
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

TEST_F(WatchTest, WatchersShareAMessageOnlyIfAllThatDecidesItIsTheSame) {
  using Sent = absl::StatusOr<std::optional<run::Serialised<v1::WatchResponse>>>;
  struct Watcher {
    std::shared_ptr<replay::WatchSource> source;
    std::future<Sent> next;
  };
  const auto open = [&](const std::string& text) {
    Start(text);
    Next().value();
    auto promise = std::make_shared<std::promise<Sent>>();
    watch_->Next([promise](Sent sent) { promise->set_value(std::move(sent)); });
    return Watcher{watch_, promise->get_future()};
  };
  const auto publish = [&](const std::string& summary) {
    Do(&Sessions::Publish, "turn: 'sessions/s/turns/t' call_id: 'c' arguments_json: {}",
       Quote(Answer(summary)));
  };
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/t'");
  std::vector<Watcher> alike(20);
  for (Watcher& watcher : alike) watcher = open("parent: 'sessions/s'");
  Watcher in_json = open("parent: 'sessions/s' form: FORM_JSON");
  Watcher of_no_run = open("parent: 'sessions/s/turns/none'");
  Start("parent: 'sessions/s'");
  EXPECT_EQ(NextInBrief(), "1 @1");
  const std::shared_ptr<replay::WatchSource> slow = watch_;
  caller.owner = "other";
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/t'");
  Watcher stranger = open("parent: 'sessions/s'");
  caller = {};
  alike.erase(alike.begin());
  publish("ours");
  caller.owner = "other";
  publish("theirs");

  std::set<run::SharedBytes> messages;
  for (Watcher& watcher : alike) messages.insert(watcher.next.get().value()->bytes);
  // An earlier read that ends just then starts those who have asked so far.
  EXPECT_LT(messages.size(), alike.size() / 2);
  for (const run::SharedBytes& bytes : messages) {
    v1::WatchResponse message;
    ASSERT_TRUE(message.ParseFromString(*bytes));
    EXPECT_EQ(message.entries(0).response().summary(), "ours");
  }
  EXPECT_TRUE(Parsed(in_json.next.get()).value()->entries(0).has_response_json());
  EXPECT_THAT(Parsed(of_no_run.next.get()).value()->entries(), testing::IsEmpty());
  EXPECT_EQ(Parsed(stranger.next.get()).value()->entries(0).text(), "theirs");
  EXPECT_EQ(AwaitNext(*slow).value()->entries(0).text(), "ours");
}

TEST_F(WatchTest, WatchersThatJoinAndLeaveDuringWritesEachGetEveryEntryOnce) {
  constexpr int kEntries = 150;
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/t'");
  const auto follow = [&](int messages_a_watch) {
    v1::WatchRequest request;
    request.set_parent("sessions/s");
    for (std::int64_t seen = 0; seen < kEntries;) {
      const auto watch = Get<Replay>().Watch(caller, request).value();
      for (int i = 0; i < messages_a_watch && seen < kEntries; ++i) {
        const v1::WatchResponse message = AwaitNext(*watch).value().value();
        for (const v1::Entry& entry : message.entries()) {
          ASSERT_EQ(entry.sequence(), ++seen);
          request.set_after_cursor(entry.cursor());
        }
      }
    }
  };
  std::vector<std::jthread> watchers;
  for (const int messages : {2, 2, 5, 5, kEntries, kEntries})
    watchers.emplace_back(follow, messages);
  for (int i = 1; i < kEntries; ++i) {
    Do(&Sessions::AppendText,
       "turn: 'sessions/s/turns/t' request_id: '{}' text: 'x' kind: KIND_ANSWER", i);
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
