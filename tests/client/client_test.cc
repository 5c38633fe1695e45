#include "client/cpp/client.h"

#include <gmock/gmock.h>

#include <future>
#include <mutex>

#include "present/v1/session.pb.h"
#include "tests/client/engine.h"
#include "tests/client/relay.h"
#include "tests/harness/daemon.h"

namespace present::client {
namespace {

using harness::Eventually;
using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kSession[] = "sessions/s";
constexpr char kTurn[] = "sessions/s/turns/1";

// A watch on a thread of its own.
class Follower {
 public:
  Follower(const Client& client, const std::string& parent) {
    v1::WatchRequest request;
    request.set_parent(parent);
    const Watcher watcher{
        .on_message = [this](const v1::WatchResponse& message) { return Note(message); },
        .on_lost = [this](const absl::Status&) { ++losses_; },
        .stop = stop_.get_token()};
    end_ = std::async(std::launch::async, [=] { return client.Watch(request, watcher); });
  }
  ~Follower() { Stop(); }

  std::vector<std::int64_t> sequences() {
    const std::lock_guard lock(mutex_);
    return sequences_;
  }
  int losses() const { return losses_; }
  bool Sees(std::size_t count) {
    return Eventually([&] { return sequences().size() >= count; });
  }
  void Stop() { stop_.request_stop(); }
  absl::Status End() { return end_.get(); }

 private:
  bool Note(const v1::WatchResponse& message) {
    const std::lock_guard lock(mutex_);
    for (const v1::Entry& entry : message.entries()) sequences_.push_back(entry.sequence());
    return true;
  }

  std::mutex mutex_;
  std::vector<std::int64_t> sequences_;
  std::atomic<int> losses_ = 0;
  std::stop_source stop_;
  std::future<absl::Status> end_;
};

class ClientTest : public testing::Test {
 protected:
  ClientTest() { engine_.Start(kTurn, "Hello"); }

  Client Through(const Relay& relay, Options options) {
    options.address = relay.address();
    options.token = daemon_.token();
    return Client::Connect(options).value();
  }

  static absl::Status ListSessions(const Client& client) {
    return client.Call<v1::ListSessionsResponse>(v1::ListSessionsRequest()).status();
  }

  harness::Daemon daemon_;
  Client client_ = daemon_.Connect();
  Engine engine_{client_};
};

TEST_F(ClientTest, ConnectingNamesThePlaceWhereNoDaemonAnswers) {
  daemon_.Kill();
  const absl::Status status = Client::Connect({.data_dir = daemon_.data_dir()}).status();
  EXPECT_TRUE(absl::IsUnavailable(status)) << status;
  EXPECT_THAT(status.ToString(), HasSubstr((daemon_.data_dir() / "presentd.sock").string()));
}

TEST_F(ClientTest, TheLocalTokenIsSentOnlyIfItIsGiven) {
  Options options{.address = daemon_.address(), .data_dir = daemon_.data_dir()};
  EXPECT_TRUE(absl::IsUnauthenticated(ListSessions(Client::Connect(options).value())));
  options.token = daemon_.token();
  EXPECT_EQ(ListSessions(Client::Connect(options).value()), absl::OkStatus());
}

TEST_F(ClientTest, ATokenThatCannotBeAHeaderIsAnError) {
  EXPECT_TRUE(absl::IsInvalidArgument(
      Client::Connect({.address = daemon_.address(), .token = "two\nlines"}).status()));
}

TEST_F(ClientTest, AReplyOfAnotherMethodIsAnError) {
  const absl::Status status = client_.Call<v1::PublishResponse>(v1::EndTurnRequest()).status();
  EXPECT_THAT(status.ToString(), HasSubstr("no method takes present.v1.EndTurnRequest"));
}

TEST_F(ClientTest, ACallRidesOutARestart) {
  daemon_.Kill();
  auto call = std::async(std::launch::async, [&] { engine_.Say(kTurn, "patient"); });
  ASSERT_EQ(call.wait_for(milliseconds(100)), std::future_status::timeout);
  daemon_.Restart();
  call.get();
  EXPECT_THAT(engine_.Texts(kSession), ElementsAre("patient"));
}

TEST_F(ClientTest, ACallGivesUpAtItsDeadline) {
  const Client client = daemon_.Connect({.deadline = milliseconds(200)});
  daemon_.Signal(SIGSTOP);
  EXPECT_TRUE(absl::IsDeadlineExceeded(ListSessions(client)));
}

TEST_F(ClientTest, AWriteWhoseReplyIsLostLandsOnce) {
  Relay relay(daemon_.address());
  const Client client = Through(relay, {.attempt_timeout = milliseconds(1000)});
  relay.LoseReplies();
  v1::AppendTextRequest request;
  request.set_turn(kTurn);
  request.set_text("once");
  EXPECT_TRUE(client.Call<v1::AppendTextResponse>(request).value().duplicate());
  EXPECT_THAT(engine_.Texts(kSession), ElementsAre("once"));
}

TEST_F(ClientTest, PagesJoinWithNoRepeatAndNoHole) {
  for (const char* text : {"a", "b", "c", "d"}) engine_.Say(kTurn, text);
  v1::ListEntriesRequest request;
  request.set_parent(kSession);
  request.set_page_size(2);
  std::string seen;
  const absl::Status status =
      client_.ForEachPage<v1::ListEntriesResponse>(request, [&](const auto& page) {
        for (const v1::Entry& entry : page.entries()) seen += entry.text();
        seen += '|';
        return true;
      });
  EXPECT_EQ(status, absl::OkStatus());
  EXPECT_EQ(seen, "Helloa|bc|d|");
}

TEST_F(ClientTest, AWatchResumesAfterACrashAndAfterAStop) {
  Follower follower(daemon_.Connect(), kTurn);
  std::size_t entries = 1;
  for (const int signal : {SIGKILL, SIGTERM}) {
    ASSERT_TRUE(follower.Sees(entries++));
    daemon_.Stop(signal);
    daemon_.Restart();
    engine_.Say(kTurn, "back");
  }
  engine_.End(kTurn);
  EXPECT_EQ(follower.End(), absl::OkStatus());
  EXPECT_THAT(follower.sequences(), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(follower.losses(), 2);
}

TEST_F(ClientTest, AWatchLeavesAConnectionThatHasGoneSilent) {
  Relay relay(daemon_.address());
  Follower follower(Through(relay, {.stream_silence = milliseconds(500)}), kTurn);
  ASSERT_TRUE(follower.Sees(1));
  relay.LoseReplies();
  engine_.End(kTurn);
  EXPECT_EQ(follower.End(), absl::OkStatus());
  EXPECT_THAT(follower.sequences(), ElementsAre(1, 2));
  EXPECT_GT(relay.connections(), 1);
}

TEST_F(ClientTest, AWatchOfADeletedSessionEndsWithTheReason) {
  Follower follower(client_, kSession);
  ASSERT_TRUE(follower.Sees(1));
  v1::DeleteSessionRequest request;
  request.set_name(kSession);
  ASSERT_TRUE(client_.Call<v1::DeleteSessionResponse>(request).ok());
  EXPECT_TRUE(absl::IsNotFound(follower.End()));
}

TEST_F(ClientTest, AWatchCanBeStoppedWhileQuietAndWhileLost) {
  Follower quiet(client_, kSession);
  Follower lost(client_, kSession);
  ASSERT_TRUE(quiet.Sees(1));
  quiet.Stop();
  EXPECT_EQ(quiet.End(), absl::OkStatus());
  daemon_.Kill();
  ASSERT_TRUE(Eventually([&] { return lost.losses() > 0; }));
  lost.Stop();
  EXPECT_EQ(lost.End(), absl::OkStatus());
}

TEST_F(ClientTest, AnImportWhoseSourceFailsPartWayStoresNothing) {
  std::string archive;
  const absl::Status exported = client_.Export(kSession, [&](const v1::ExportResponse& piece) {
    archive += piece.jsonl();
    return absl::OkStatus();
  });
  ASSERT_EQ(exported, absl::OkStatus());
  const std::size_t half = archive.size() / 2;
  const auto import = [&](const absl::StatusOr<std::string>& second_half) {
    const std::vector<absl::StatusOr<std::string>> pieces = {archive.substr(0, half), second_half,
                                                             ""};
    std::size_t sent = 0;
    return client_.Import("sessions/copy", [&] { return pieces.at(sent++); }).status();
  };
  EXPECT_EQ(import(absl::DataLossError("bad disk")), absl::DataLossError("bad disk"));
  // The name is still free.
  EXPECT_EQ(import(archive.substr(half)), absl::OkStatus());
  EXPECT_THAT(engine_.Texts("sessions/copy", v1::KIND_RUN_STARTED), ElementsAre("Hello"));
}

}  // namespace
}  // namespace present::client
