// The real daemon on a bad disk, and among bad clients.
#include <deque>

#include "tests/e2e/calls.h"
#include "tests/harness/http.h"

namespace present::e2e {
namespace {

namespace fs = std::filesystem;

std::string LongBlock() {
  return fmt::format(R"({{"type":"markdown","text":"{}"}})", std::string(10'000, 'x'));
}

std::ptrdiff_t Descriptors(const Daemon& daemon) {
  return std::distance(fs::directory_iterator(fmt::format("/proc/{}/fd", daemon.pid())), {});
}

std::string WatchRequest() {
  v1::WatchRequest request;
  request.set_parent("sessions/s");
  return request.SerializeAsString();
}

TEST(BadDisk, AFullOneRefusesWritesServesReadsAndRecovers) {
  if (harness::Run({{"unshare", "-rm", "mount", "-t", "tmpfs", "none", "/mnt"}}).status != 0) {
    GTEST_SKIP() << "this user may not mount a small file system";
  }
  const harness::TempDir dir;
  const Daemon daemon(
      {.data_dir = dir.path(),
       .program = {"unshare", "-rm", "sh", "-c",
                   R"(mount -t tmpfs -o size=8m,mode=700 none "$2" && exec "$0" "$@")",
                   harness::BuildPath("bin/presentd")}});
  const fs::path disk = fmt::format("/proc/{}/root{}", daemon.pid(), dir.path().string());
  harness::WriteFile(disk / "ballast", std::string(6 << 20, 'x'));
  const std::string token = harness::ReadFile(disk / "admin.token");
  const Client client =
      Client::Connect({.address = daemon.address(), .token = token.substr(0, token.find('\n'))})
          .value();
  ASSERT_TRUE(StartTurn(client).ok());
  std::size_t stored = 1;
  const auto publish = [&] {
    return client.CallOnce<v1::PublishResponse>(Publication(std::to_string(stored), LongBlock()));
  };
  while (stored < 1000 && publish().ok()) ++stored;
  EXPECT_TRUE(absl::IsResourceExhausted(publish().status()));
  EXPECT_EQ(Entries(client).size(), stored);
  fs::remove(disk / "ballast");
  EXPECT_EQ(publish().value().sequence(), stored + 1);
}

TEST(BadDisk, AStoreThatIsGoneOrEmptiedIsNotReplaced) {
  Daemon daemon;
  daemon.Kill();
  for (const char* name : {"sessions.db", "persons.db"}) {
    const fs::path file = daemon.data_dir() / name;
    const std::string whole = harness::ReadFile(file);
    for (const bool removed : {false, true}) {
      removed ? void(fs::remove(file)) : fs::resize_file(file, 0);
      EXPECT_THAT([&] { daemon.Restart(); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr(
                                                 name + std::string(" is missing or empty"))));
      EXPECT_EQ(fs::exists(file), !removed);
    }
    harness::WriteFile(file, whole);
  }
  daemon.Restart();
}

TEST(BadClients, WatchersThatNeverReadCostLittleAndHoldUpNobody) {
  Daemon daemon;
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  std::deque<harness::ConnectCall> watchers;
  for (int i = 0; i < 10; ++i) {
    watchers.emplace_back(daemon.http_address(), "/present.v1.ReplayService/Watch", WatchRequest(),
                          harness::Headers{{"authorization", "Bearer " + daemon.token()}});
  }
  const double before = daemon.PeakMegabytes();
  v1::AppendTextRequest request;
  request.set_turn(kTurn);
  request.set_text(std::string(250'000, 'x'));
  // 400 MB in all, if it were held for each watcher.
  for (int i = 0; i < 160; ++i) ASSERT_TRUE(client.Call<v1::AppendTextResponse>(request).ok());
  EXPECT_LT(daemon.PeakMegabytes() - before, 100);
  for (std::int64_t sequence = 0; sequence < 161;) {
    v1::WatchResponse message;
    ASSERT_TRUE(message.ParseFromString(*watchers[0].Next().value()));
    for (const v1::Entry& entry : message.entries()) ASSERT_EQ(entry.sequence(), ++sequence);
  }
}

TEST(BadClients, ThousandsOfDroppedConnectionsLeaveNothingBehind) {
  Daemon daemon;
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  const std::ptrdiff_t before = Descriptors(daemon);
  const std::string token = daemon.token();
  for (int i = 0; i < 1000; ++i) {
    harness::HttpClient(daemon.address()).Send("PRI * HTTP/2.0\r\n");
    harness::HttpClient(daemon.http_address()).Send("POST /present.v1.");
    harness::ConnectCall(daemon.http_address(), "/present.v1.ReplayService/Watch", WatchRequest(),
                         {{"authorization", "Bearer " + token}})
        .Next()
        .value();
  }
  EXPECT_TRUE(harness::Eventually([&] { return Descriptors(daemon) <= before; }));
  EXPECT_TRUE(client.Call<v1::PublishResponse>(Publication("after")).ok());
}

TEST(BadClients, WhenDescriptorsRunOutOldCallersGoOnAndNewOnesGetInLater) {
  Daemon daemon({.program = {"prlimit", "--nofile=150", harness::BuildPath("bin/presentd")}});
  const Client client = daemon.ConnectTcp();
  ASSERT_TRUE(StartTurn(client).ok());
  {
    std::deque<harness::HttpClient> idle;
    for (int i = 0; i < 200; ++i) idle.emplace_back(daemon.address());
    EXPECT_EQ(idle.back().ReceiveRest(), "") << "the last is turned away";
    for (int i = 0; i < 200; ++i) idle.emplace_back(daemon.http_address());
    EXPECT_EQ(idle.back().ReceiveRest(), "");
    EXPECT_EQ(Entries(daemon.Connect()).size(), 1);
    EXPECT_TRUE(client.CallOnce<v1::PublishResponse>(Publication("meanwhile")).ok());
    EXPECT_EQ(Entries(client).size(), 2);
  }
  // Another process, since gRPC would share this one's connection.
  EXPECT_TRUE(harness::Eventually([&] {
    return harness::Run(
               {{harness::BuildPath("bin/presentctl"), "--address", daemon.address(), "list"},
                {{"PRESENTD_TOKEN", daemon.token()}}})
               .status == 0;
  }));
  EXPECT_TRUE(harness::Eventually([&] { return Descriptors(daemon) < 100; }));
  EXPECT_EQ(harness::HttpClient(daemon.http_address())
                .Fetch(harness::HttpRequest("GET", "/readyz"))
                .status,
            200);
}

}  // namespace
}  // namespace present::e2e
