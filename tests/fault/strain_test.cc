// The real daemon on a bad disk, and among bad clients.
#include <deque>

#include "present/v1/archive.pb.h"
#include "present/v1/preview.pb.h"
#include "tests/e2e/calls.h"
#include "tests/harness/http.h"

namespace present::e2e {
namespace {

namespace fs = std::filesystem;

std::string LongBlock() {
  return fmt::format(R"({{"type":"markdown","text":"{}"}})", std::string(10'000, 'x'));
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
  EXPECT_THAT(daemon, PeaksBelow(before + 100));
  for (std::int64_t sequence = 0; sequence < 161;) {
    v1::WatchResponse message;
    ASSERT_TRUE(message.ParseFromString(*watchers[0].Next().value()));
    for (const v1::Entry& entry : message.entries()) ASSERT_EQ(entry.sequence(), ++sequence);
  }
}

// An import that is never finished.
class OpenImport {
 public:
  explicit OpenImport(const Daemon& daemon, const std::string& owner = "")
      : transport_({.data_dir = daemon.data_dir(), .owner = owner}) {}

  bool Send(const std::string& text) {
    v1::ImportRequest request;
    request.set_jsonl(text);
    return stream_.Write(request);
  }
  std::string End() { return stream_.CloseWrites(), stream_.Finish().ToString(); }

 private:
  client::Transport transport_;
  client::Stream stream_{transport_, "/present.v1.ArchiveService/Import"};
};

constexpr char kLogLine[] =
    R"({"record":"log","format":1,"name":"sessions/i","create_time":"2020-01-01T00:00:00Z"})"
    "\n";

std::string EntryLine(int sequence, int run, std::string_view fields) {
  return fmt::format(
      R"({{"record":"entry","sequence":{},"run":"{}","time":"2020-01-01T00:00:00Z",{}}})"
      "\n",
      sequence, run, fields);
}

TEST(BadClients, AnImportOfEndlessRunsIsRefusedAndLeavesNothing) {
  const Daemon daemon;
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  OpenImport import(daemon);
  const std::string end =
      fmt::format(R"("kind":"run_ended","outcome":"failed","reason":"{}")", std::string(4096, 'x'));
  std::string piece = kLogLine;
  for (int run = 0; run < 100'000 && import.Send(std::exchange(piece, {}));) {
    for (const int last = run + 500; run < last; ++run) {
      piece +=
          EntryLine(2 * run + 1, run, R"("kind":"run_started")") + EntryLine(2 * run + 2, run, end);
    }
    ASSERT_TRUE(client.Call<v1::PublishResponse>(Publication(std::to_string(run))).ok());
  }
  EXPECT_THAT(import.End(), HasSubstr("RESOURCE_EXHAUSTED: an import may hold 128 MiB"));
  EXPECT_THAT(daemon, PeaksBelow(300));
  EXPECT_EQ(client.Call<v1::ListSessionsResponse>(v1::ListSessionsRequest())->sessions_size(), 1);
}

TEST(BadClients, ImportsThatNeverEndALineAreBoundedForEachOwner) {
  const Daemon daemon;
  const std::string piece(7 << 20, ' ');
  const auto imports = [&](const char* owner) {
    OpenImport import(daemon, owner);
    import.Send(piece);
    return import.End().find("the file is empty") != std::string::npos;
  };
  std::deque<OpenImport> stalled;
  // 420 MiB, if each were held.
  for (int i = 0; i < 60; ++i) {
    stalled.emplace_back(daemon, "ann").Send(piece);
    ASSERT_TRUE(imports("bob"));
  }
  EXPECT_TRUE(harness::Eventually([&] {
    if (!imports("ann")) return true;
    // That one may have taken the room of one that was still arriving.
    stalled.emplace_back(daemon, "ann").Send(piece);
    return false;
  }));
  EXPECT_THAT(daemon, PeaksBelow(300));
  stalled.clear();
  EXPECT_TRUE(harness::Eventually([&] { return imports("ann"); }));
}

TEST(BadClients, AnImportsLongestLineOfTinyValuesTakesLittleMemory) {
  const auto copies = [](std::string_view item, int count) {
    std::string items;
    while (count-- > 0) items += item;
    return items;
  };
  const std::string result =
      R"("kind":"result","work":{"columns":[{"name":"n"}],"row_count":3000001,"rows":[)";
  const std::string zeros = copies("0,", 9'000'000) + "0";
  const std::vector<std::pair<std::string, std::string>> lines{
      {result + copies(R"([""],)", 3'000'000) + "[null]]}", "without its end record"},
      {result + zeros + "]}", "0 cells for 1 columns"},
      {result + "[null],[" + zeros + "]]}", "over 1600000 values"},
      {R"("kind":"chart","work":{"spec":[)" + zeros + "]}", "over 1600000 values"}};
  for (const auto& [fields, answer] : lines) {
    const Daemon daemon;
    OpenImport import(daemon);
    const std::string file =
        kLogLine + EntryLine(1, 0, R"("kind":"run_started")") + EntryLine(2, 0, fields);
    for (std::size_t at = 0; at < file.size(); at += 1 << 20) import.Send(file.substr(at, 1 << 20));
    EXPECT_THAT(import.End(), HasSubstr(answer));
    EXPECT_THAT(daemon, PeaksBelow(400)) << answer;
  }
}

TEST(BadClients, APreviewThatNeverEndsAndIsNeverReadHoldsLittle) {
  const Daemon daemon;
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  client::Transport transport({.data_dir = daemon.data_dir()});
  client::Stream stream(transport, "/present.v1.PreviewService/Stream");
  v1::StreamRequest start, text, tool;
  start.mutable_start()->set_rules_json(
      R"([{"stageId":"s"},{"stageId":"s","toolId":"say","paths":[["text"]]}])");
  start.mutable_start()->set_stage_id("s");
  start.mutable_start()->set_run(kTurn);
  text.set_text(std::string(100'000, 'x'));
  tool.mutable_tool()->set_name("say");
  tool.mutable_tool()->set_arguments(R"({"text":")" + text.text());
  const double before = daemon.PeakMegabytes();
  // 200 MB: a thousand tool calls, in model calls that never end, the last of them half as long as
  // all.
  for (int i = 0; i < 1000; ++i) {
    tool.mutable_tool()->set_call_id(std::to_string(i));
    ASSERT_TRUE((i > 500 || stream.Write(start)) && stream.Write(text) && stream.Write(tool));
    if (i % 100 != 0) continue;
    ASSERT_TRUE(client.Call<v1::PublishResponse>(Publication(fmt::format("p{}", i))).ok());
  }
  EXPECT_THAT(daemon, PeaksBelow(before + 64));
}

TEST(BadClients, AnHttpBodyThatNeverEndsIsCutOffAtItsMethodsLimit) {
  const Daemon daemon;
  const double before = daemon.PeakMegabytes();
  const std::string chunk = "10000\r\n" + std::string(0x10000, ' ') + "\r\n";
  harness::HttpClient http(daemon.http_address());
  http.Send(harness::HttpRequest("POST", "/present.v1.SessionService/Publish",
                                 {{"authorization", "Bearer " + daemon.token()},
                                  {"content-type", "application/json"},
                                  {"transfer-encoding", "chunked"}}));
  // 256 MiB, unless the daemon hangs up first.
  for (int i = 0; i < 4096 && http.Send(chunk);) {
    if (++i == 64) {
      ASSERT_TRUE(StartTurn(daemon.Connect()).ok());
    }
  }
  EXPECT_EQ(http.Receive().status, 429);
  EXPECT_THAT(daemon, PeaksBelow(before + 64));
}

TEST(BadClients, ThousandsOfDroppedConnectionsLeaveNothingBehind) {
  Daemon daemon;
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  const std::ptrdiff_t before = daemon.Descriptors();
  const std::string token = daemon.token();
  for (int i = 0; i < 1000; ++i) {
    harness::HttpClient(daemon.address()).Send("PRI * HTTP/2.0\r\n");
    harness::HttpClient(daemon.http_address()).Send("POST /present.v1.");
    harness::ConnectCall(daemon.http_address(), "/present.v1.ReplayService/Watch", WatchRequest(),
                         {{"authorization", "Bearer " + token}})
        .Next()
        .value();
  }
  EXPECT_TRUE(harness::Eventually([&] { return daemon.Descriptors() <= before; }));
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
  EXPECT_TRUE(harness::Eventually([&] { return daemon.Descriptors() < 100; }));
  EXPECT_EQ(harness::HttpClient(daemon.http_address())
                .Fetch(harness::HttpRequest("GET", "/readyz"))
                .status,
            200);
}

}  // namespace
}  // namespace present::e2e
