// What the daemon promises when processes die.
#include <atomic>
#include <random>
#include <thread>

#include "present/v1/person.pb.h"
#include "tests/e2e/calls.h"

namespace present::e2e {
namespace {

std::vector<std::string> Serialised(const std::vector<v1::Entry>& entries) {
  std::vector<std::string> all;
  all.reserve(entries.size());
  for (const v1::Entry& entry : entries) all.push_back(entry.SerializeAsString());
  return all;
}

// Watches up to `last`, and hangs up at random to resume from its cursor.
std::vector<v1::Entry> WatchWithReconnects(const Client& client, v1::View view, unsigned seed,
                                           std::int64_t last) {
  std::mt19937 random(seed);
  std::vector<v1::Entry> seen;
  v1::WatchRequest request;
  request.set_parent("sessions/s");
  request.set_view(view);
  for (std::int64_t reached = 0; reached < last;) {
    const absl::Status status =
        client.Watch(v1::WatchRequest(request), {[&](const auto& message) {
                       for (const v1::Entry& entry : message.entries()) {
                         seen.push_back(entry);
                         reached = entry.sequence();
                         request.set_after_cursor(entry.cursor());
                         if (random() % 25 == 0) return false;
                       }
                       if (message.has_bookmark())
                         request.set_after_cursor(message.bookmark().cursor());
                       return reached < last && random() % 10 != 0;
                     }});
    if (!status.ok()) {
      ADD_FAILURE() << status;
      break;
    }
  }
  return seen;
}

class WatchProperty : public testing::TestWithParam<unsigned> {};

TEST_P(WatchProperty, AWatchEqualsAReplayUnderWritersReconnectsAndKills) {
  constexpr int kWriters = 6, kWrites = 80;
  constexpr std::int64_t kLast = kWriters * (kWrites + 2);
  Daemon daemon;
  const Client client = daemon.Connect();
  std::map<v1::View, std::vector<v1::Entry>> watched{{v1::VIEW_MAIN, {}}, {v1::VIEW_FULL, {}}};
  std::array<std::map<std::int64_t, std::string>, kWriters> acknowledged;
  std::atomic<int> written = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(kWriters + watched.size());
    for (auto& pair : watched) {
      threads.emplace_back(
          [&] { pair.second = WatchWithReconnects(client, pair.first, GetParam(), kLast); });
    }
    for (int writer = 0; writer < kWriters; ++writer) {
      threads.emplace_back([&, writer] {
        std::mt19937 random(GetParam() * 100 + writer);
        const std::string turn = fmt::format("sessions/s/turns/{}", writer);
        ASSERT_TRUE(StartTurn(client, turn).ok());
        for (int i = 0; i < kWrites; ++i, ++written) {
          const std::string text = fmt::format("{}-{}", writer, i);
          v1::AppendTextRequest thought;
          thought.set_turn(turn);
          thought.set_kind(v1::KIND_THOUGHT);
          thought.set_text(text);
          const std::int64_t sequence =
              random() % 2 == 0
                  ? client.Call<v1::AppendTextResponse>(thought).value().sequence()
                  : client.Call<v1::PublishResponse>(Publication(text, kMarkdown, turn))
                        .value()
                        .sequence();
          acknowledged[writer][sequence] = text;
        }
        v1::EndTurnRequest end;
        end.set_turn(turn);
        end.set_outcome(v1::OUTCOME_COMPLETED);
        ASSERT_TRUE(client.Call<v1::EndTurnResponse>(end).ok());
      });
    }
    for (const auto& [after, signal] : {std::pair(60, SIGKILL), {200, SIGTERM}, {340, SIGKILL}}) {
      while (written < after && !HasFailure()) std::this_thread::yield();
      daemon.Stop(signal);
      daemon.Restart();
    }
  }
  const std::vector<v1::Entry> full = Entries(client, "sessions/s", v1::VIEW_FULL);
  ASSERT_EQ(full.size(), kLast) << "something was lost or doubled";
  for (const auto& of_writer : acknowledged) {
    EXPECT_EQ(of_writer.size(), kWrites);
    for (const auto& [sequence, text] : of_writer) EXPECT_EQ(full.at(sequence - 1).text(), text);
  }
  EXPECT_EQ(Serialised(watched[v1::VIEW_FULL]), Serialised(full));
  EXPECT_EQ(Serialised(watched[v1::VIEW_MAIN]), Serialised(Entries(client)));
}

INSTANTIATE_TEST_SUITE_P(Seed, WatchProperty, testing::Values(1, 2, 3));

TEST(Crash, ALeaseAndAnAbandonedTurnLapseAcrossARestart) {
  Daemon daemon;
  const Client client = daemon.Connect();
  v1::StartTurnRequest turn;
  turn.set_turn(kTurn);
  turn.mutable_abandon_after()->set_seconds(1);
  ASSERT_TRUE(client.Call<v1::StartTurnResponse>(turn).ok());
  v1::StartEpisodeRequest start;
  start.set_episode("persons/p/episodes/e");
  start.set_worker("w");
  start.mutable_lease_duration()->set_seconds(1);
  v1::RenewLeaseRequest renew;
  renew.set_episode(start.episode());
  renew.set_lease_token(client.Call<v1::StartEpisodeResponse>(start).value().lease_token());
  daemon.Kill();
  daemon.Restart();

  for (const char* log : {"sessions/s", "persons/p"}) {
    EXPECT_TRUE(harness::Eventually(
        [&] { return Entries(client, log).back().end().outcome() == v1::OUTCOME_INTERRUPTED; }));
  }
  EXPECT_TRUE(absl::IsFailedPrecondition(client.Call<v1::RenewLeaseResponse>(renew).status()));
}

TEST(Crash, AWriteThatTheFileSystemRefusesIsAnErrorAndTheRestIsKept) {
  Daemon daemon({.program = {"prlimit", "--fsize=1000000", harness::BuildPath("bin/presentd")}});
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  std::size_t stored = 1;
  while (stored < 1000 &&
         client.CallOnce<v1::PublishResponse>(Publication(std::to_string(stored))).ok()) {
    ++stored;
  }
  ASSERT_LT(stored, 1000);
  EXPECT_EQ(Entries(client).size(), stored);
  EXPECT_THAT(daemon.log(), HasSubstr("sessions.db"));
  daemon.Kill();
  daemon.Restart();
  EXPECT_EQ(Entries(client).size(), stored);
}

}  // namespace
}  // namespace present::e2e
