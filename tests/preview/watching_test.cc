// Drafts as a run's watchers get them.

#include <set>
#include <thread>

#include "tests/contract/harness.h"
#include "tests/harness/process.h"
#include "tests/preview/engine.h"
#include "tests/rig/rig.h"

namespace present::preview {
namespace {

using rig::Answer;
using rig::Persons;
using rig::Quote;
using rig::Sessions;
using testing::IsEmpty;

constexpr char kTurn[] = "sessions/s/turns/t";
constexpr char kEpisode[] = "persons/p/episodes/e";

// Reads only when it is asked to, so it lags in between.
class Watcher {
 public:
  using Message = absl::StatusOr<std::optional<v1::WatchResponse>>;

  Watcher(rig::Rig& rig, const std::string& parent, const std::string& more = "") {
    v1::WatchRequest request;
    rig::ParseText(fmt::format("parent: '{}' {}", parent, more), request);
    watch = rig.Get<rig::Replay>().Watch(rig.caller, request).value();
    Next();
  }

  void Next() { Apply(rig::AwaitNext(*watch)); }

  void Apply(const Message& message) {
    const v1::WatchResponse news = message.value().value();
    for (const v1::Entry& entry : news.entries()) {
      if (entry.kind() == v1::KIND_RUN_ENDED) screen.drafts.clear();
      screen.drafts.erase(entry.draft_id());
      if (!entry.draft_id().empty()) stored.insert(entry.draft_id());
    }
    for (const v1::DraftUpdate& update : news.drafts()) screen.Apply(update);
  }

  // Reads until it has this many drafts.
  Documents Until(std::size_t count) {
    while (screen.drafts.size() != count) Next();
    return screen.Drafts();
  }

  std::shared_ptr<replay::WatchSource> watch;
  Screen screen;
  // The drafts that entries have named.
  std::set<std::string> stored;
};

class Watching : public testing::Test, protected rig::Rig {
 protected:
  Watching() { Do(&Sessions::StartTurn, "turn: '{}'", kTurn); }

  void StartInTurn(const std::string& more = "") {
    engine_.Start(fmt::format("run: '{}' {}", kTurn, more));
  }

  // Gives the lease's fields.
  std::string OpenEpisode() {
    lease_token_ = Do(&Persons::StartEpisode, "episode: '{}' worker: 'w'", kEpisode).lease_token();
    return fmt::format("episode: '{}' lease_token: '{}'", kEpisode, lease_token_);
  }
  void StartInEpisode() {
    engine_.Start(fmt::format("run: '{}' lease_token: '{}'", kEpisode, lease_token_));
  }

  void WriteResponse(const std::string& id, const std::string& arguments) {
    engine_.Tool(id, "PresentResponse", arguments);
    engine_.End();
  }

  bool Publish(const std::string& id, const std::string& arguments) {
    return Do(&Sessions::Publish, "turn: '{}' call_id: '{}' arguments_json: {}", kTurn, id,
              Quote(arguments))
        .accepted();
  }

  Engine engine_{board()};
  std::string lease_token_;
};

TEST_F(Watching, ALiveALateAndALaggingWatcherEndWithTheEnginesDraft) {
  const std::string arguments = contract::Contents(contract::SourceFile("tests/cases/large.json"));
  Watcher live(*this, "sessions/s");
  Watcher lagging(*this, kTurn);
  StartInTurn();
  engine_.Tool("c", "PresentResponse", "");
  for (std::size_t at = 0, size = 0; at < arguments.size(); at += size) {
    size = arguments.find(',', at + 1500) - at;
    size = std::min(size, arguments.size() - at);
    engine_.More(std::string_view(arguments).substr(at, size));
    live.Next();
    if (at == 0) lagging.Next();
    Watcher late(*this, kTurn);
    ASSERT_EQ(late.screen.Drafts(), live.screen.Drafts());
    EXPECT_EQ(late.screen.snapshots, 1);
  }
  lagging.Next();
  EXPECT_EQ(live.screen.Drafts(), engine_.Drafts());
  EXPECT_EQ(lagging.screen.Drafts(), engine_.Drafts());
  EXPECT_EQ(lagging.screen.snapshots, 2);
  EXPECT_LT(live.screen.traffic.size(), 3 * arguments.size());
}

TEST_F(Watching, APieceReachesAWatcherWithoutTheStore) {
  Watcher watcher(*this, kTurn);
  StartInTurn();
  engine_.Text("a");
  watcher.Next();
  // A read or a write would end on one of the store's threads.
  std::thread::id thread;
  watcher.watch->Next([&](auto message) {
    thread = std::this_thread::get_id();
    watcher.Apply(rig::Parsed(std::move(message)));
  });
  engine_.Text("b");
  ASSERT_EQ(thread, std::this_thread::get_id());
  EXPECT_EQ(watcher.screen.Drafts(), (Documents{{"text", R"({"bubbles":["ab"]})"}}));
}

TEST_F(Watching, AWatcherNeverHasBothOrNeitherOfADraftAndItsEntry) {
  constexpr int kRounds = 150;
  std::atomic<int> seen = 0;
  const auto watch = [&](Watcher& watcher, bool paces) {
    for (std::set<std::string> drafted; std::ssize(watcher.stored) < kRounds;) {
      watcher.Next();
      for (const auto& [id, draft] : watcher.screen.drafts) drafted.insert(id);
      for (const std::string& id : drafted) {
        EXPECT_NE(watcher.screen.drafts.contains(id), watcher.stored.contains(id)) << id;
      }
      if (paces) {
        seen = static_cast<int>(drafted.size());
        seen.notify_one();
      }
    }
  };
  Watcher pacing(*this, kTurn);
  Watcher free(*this, "sessions/s", "view: VIEW_FULL");
  const std::jthread first([&] { watch(pacing, true); });
  const std::jthread second([&] { watch(free, false); });
  for (int round = 0; round < kRounds; ++round) {
    const std::string id = std::to_string(round);
    engine_ = Engine(board());
    StartInTurn();
    WriteResponse(id, Answer("A"));
    seen.wait(round);
    v1::PublishRequest request;
    rig::ParseText(
        fmt::format("turn: '{}' call_id: '{}' arguments_json: {}", kTurn, id, Quote(Answer("A"))),
        request);
    const auto published = rig::Await<v1::PublishResponse>([&](auto done) {
      Get<Sessions>().Publish(caller, request, done);
      // Some engines go before they have the reply, and the rest just after.
      if (round % 2 == 0) engine_.Drop();
    });
    engine_.Drop();
    EXPECT_THAT(Watcher(*this, kTurn, fmt::format("after_sequence: {}", published->sequence()))
                    .screen.drafts,
                IsEmpty());
  }
}

TEST_F(Watching, ALaggingWatcherSwapsADraftForItsEntryHoweverFarBehindThatIs) {
  Watcher watcher(*this, kTurn);
  StartInTurn();
  WriteResponse("c", Answer("A"));
  watcher.Until(1);
  for (int i = 0; i < 3; ++i) {
    Do(&Sessions::AppendText, "turn: '{}' request_id: '{}' text: '{}'", kTurn, i,
       std::string(600'000, 'x'));
  }
  Publish("c", Answer("A"));
  engine_.Drop();
  watcher.Until(0);
  EXPECT_TRUE(watcher.stored.contains("c"));
  EXPECT_EQ(watcher.screen.withdrawals, 0);
}

TEST_F(Watching, ATextIdCanBeUsedAgain) {
  Watcher watcher(*this, kTurn);
  StartInTurn();
  engine_.Text("One");
  engine_.End();
  watcher.Until(1);
  Do(&Sessions::AppendText, "turn: '{}' request_id: '1' draft_id: 'text' text: 'One'", kTurn);
  for (const std::string text : {"Two", "Three"}) {
    StartInTurn();
    engine_.Text(text);
    engine_.End();
    watcher.Next();
    EXPECT_EQ(watcher.screen.Drafts(), (Documents{{"text", R"({"bubbles":[")" + text + "\"]}"}}));
    EXPECT_TRUE(watcher.stored.contains("text"));
  }
}

TEST_F(Watching, ADraftThatComesAfterItsEntryIsNotShown) {
  StartInTurn();
  Publish("c", Answer("A"));
  engine_.Tool("c", "PresentResponse", Answer("A"));
  engine_.Text("Shown");
  EXPECT_EQ(Watcher(*this, kTurn).Until(1).begin()->first, "text");
}

TEST_F(Watching, ARefusalWithdrawsItsDraftAndTheRunGoesOn) {
  Watcher watcher(*this, kTurn);
  StartInTurn();
  const std::string arguments = R"({"summary":"No blocks"})";
  WriteResponse("c", arguments);
  watcher.Until(1);
  EXPECT_FALSE(Publish("c", arguments));
  watcher.Until(0);
  EXPECT_THAT(engine_.Drafts(), IsEmpty());
  StartInTurn();
  WriteResponse("c", Answer("A"));
  watcher.Until(1);
  EXPECT_TRUE(Publish("c", Answer("A")));
}

TEST_F(Watching, AFailureMalformedJsonOrADroppedStreamWithdraws) {
  Watcher watcher(*this, "sessions/s");
  const std::function<void()> causes[] = {[&] { engine_.End(true); }, [&] { StartInTurn(); },
                                          [&] { engine_.More("\"]"); }, [&] { engine_.Close(); },
                                          [&] { engine_.Drop(); }};
  for (const auto& cause : causes) {
    engine_ = Engine(board());
    StartInTurn();
    engine_.Tool("c", "say", R"({"text":"Goes)");
    watcher.Until(1);
    cause();
    watcher.Until(0);
  }
  EXPECT_EQ(watcher.screen.withdrawals, std::size(causes));
  EXPECT_EQ(Do(&Sessions::GetTurn, "name: '{}'", kTurn).turn().status(), v1::RUN_STATUS_OPEN);
}

TEST_F(Watching, AnEntryThatTheViewHidesWithdrawsItsDraft) {
  Watcher watcher(*this, kTurn);
  StartInTurn("text_draft_id: 'd'");
  engine_.Text("Hm");
  watcher.Until(1);
  Do(&Sessions::AppendText,
     "turn: '{}' request_id: '1' draft_id: 'd' text: 'Hm' kind: KIND_THOUGHT", kTurn);
  watcher.Until(0);
  EXPECT_EQ(watcher.screen.withdrawals, 1);
}

TEST_F(Watching, ARunsEndOrDeletionWithdrawsAndIsNoErrorForTheStream) {
  const std::function<void()> causes[] = {
      [&] { Do(&Sessions::DeleteSession, "name: 'sessions/s'"); },
      [&] { Do(&Sessions::EndTurn, "turn: '{}' outcome: OUTCOME_CANCELLED", kTurn); }};
  for (const auto& cause : causes) {
    Do(&Sessions::StartTurn, "turn: '{}'", kTurn);
    StartInTurn();
    engine_.Text("Goes");
    EXPECT_TRUE(harness::Eventually([&] { return !engine_.Drafts().empty(); }));
    cause();
    EXPECT_TRUE(harness::Eventually([&] { return engine_.Drafts().empty(); }));
    engine_.Text("on");
    engine_.Tool("c", "say", R"({"text":"Late"})");
    EXPECT_THAT(engine_.Drafts(), IsEmpty());
    EXPECT_THAT(Watcher(*this, "sessions/s").screen.drafts, IsEmpty());
  }
}

TEST_F(Watching, ANamedRunMustBeOpenAndTheCallers) {
  const auto code = [&](const std::string& more, const run::Caller& as = {}) {
    return Engine(board(), as).TryStart(more).code();
  };
  const std::string turn = fmt::format("run: '{}'", kTurn);
  EXPECT_EQ(code(turn), rig::kOk);
  EXPECT_EQ(code("run: 'sessions/s/turns/never'"), rig::kNotFound);
  EXPECT_EQ(code(turn, {.owner = "other"}), rig::kNotFound);
  EXPECT_EQ(code(turn, {.only = "sessions/other"}), rig::kPermissionDenied);
  Do(&Sessions::EndTurn, "turn: '{}' outcome: OUTCOME_COMPLETED", kTurn);
  EXPECT_EQ(code(turn), rig::kFailedPrecondition);

  OpenEpisode();
  const std::string episode = fmt::format("run: '{}' lease_token: '{}'", kEpisode, lease_token_);
  EXPECT_EQ(code(fmt::format("run: '{}'", kEpisode)), rig::kFailedPrecondition);
  EXPECT_EQ(code(episode), rig::kOk);
  Advance(61 * rig::kSecond);
  EXPECT_EQ(code(episode), rig::kFailedPrecondition);
}

TEST_F(Watching, OwnersAndRunsHaveTheirOwnDrafts) {
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/beside'");
  StartInTurn();
  engine_.Text("Mine");
  EXPECT_THAT(Watcher(*this, "sessions/s/turns/beside").screen.drafts, IsEmpty());
  caller.owner = "other";
  Do(&Sessions::StartTurn, "turn: '{}'", kTurn);
  EXPECT_THAT(Watcher(*this, kTurn).screen.drafts, IsEmpty());
  Do(&Sessions::AppendText, "turn: '{}' request_id: '1' draft_id: 'text' text: 'Theirs'", kTurn);
  caller = {};
  EXPECT_EQ(Watcher(*this, kTurn).screen.drafts.size(), 1);
}

TEST_F(Watching, ARepeatedResponseOrALeftOutReplyWithdraws) {
  const std::string lease = OpenEpisode();
  Do(&Persons::PrepareCapability, "{} capability: 'PresentResponse'", lease);
  Watcher watcher(*this, kEpisode);
  for (const char* id : {"first", "repeat"}) {
    StartInEpisode();
    WriteResponse(id, Answer("A"));
    watcher.Until(1);
    Do(&Persons::CallCapability,
       "{} capability: 'PresentResponse' call_id: '{}' arguments_json: {}", lease, id,
       Quote(Answer("A")));
    watcher.Until(0);
  }
  for (const char* reply : {"A", "B"}) {
    StartInEpisode();
    engine_.Text(reply);
    engine_.End();
    watcher.Until(1);
    Do(&Persons::Propose,
       "{0} request_id: '{1}' reply: '{1}' draft_id: 'text' next {{ bool_value: true }}", lease,
       reply);
    watcher.Until(0);
  }
  EXPECT_THAT(watcher.stored, testing::ElementsAre("first", "text"));
  EXPECT_EQ(watcher.screen.withdrawals, 2);
}

TEST_F(Watching, ANewerStartFencesTheDraftsOfTheOldLease) {
  OpenEpisode();
  Watcher watcher(*this, kEpisode);
  StartInEpisode();
  engine_.Text("Old");
  watcher.Until(1);
  OpenEpisode();
  watcher.Until(0);
  EXPECT_EQ(watcher.screen.withdrawals, 1);
}

TEST_F(Watching, ADraftAuthorisesNothingAndOutlivesAWriteThatFails) {
  const std::string lease = OpenEpisode();
  const std::string archive = Export("persons/p").value();
  StartInEpisode();
  WriteResponse("c", Answer("A"));
  EXPECT_THAT(Try(&Persons::CallCapability,
                  "{} capability: 'PresentResponse' call_id: 'c' arguments_json: {}", lease,
                  Quote(Answer("A"))),
              rig::Fails(rig::kFailedPrecondition));
  EXPECT_EQ(Watcher(*this, kEpisode).screen.drafts.size(), 1);
  EXPECT_EQ(Export("persons/p").value(), archive);
}

}  // namespace
}  // namespace present::preview
