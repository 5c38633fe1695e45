// What goes between clients, daemons and the database.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "absl/strings/match.h"
#include "client/cpp/preview.h"
#include "tests/harness/http.h"
#include "tests/postgres/fixture.h"

namespace present::e2e {
namespace {

// A port on the loopback address that a child process inherits.
class Port {
 public:
  Port() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    EXPECT_TRUE(bind(socket_, any, size) == 0 && listen(socket_, 64) == 0 &&
                getsockname(socket_, any, &size) == 0);
    address_ = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
  }
  ~Port() { close(socket_); }

  const std::string& address() const { return address_; }
  std::string for_haproxy() const { return fmt::format("fd@{}", socket_); }

 private:
  const int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  std::string address_;
};

harness::Command Haproxy(const Port& grpc, const Port& http, const std::array<Daemon, 3>& daemons) {
  harness::Command command{{"/usr/sbin/haproxy", "-f", harness::SourcePath("deploy/haproxy.cfg")},
                           {{"GRPC_BIND", grpc.for_haproxy()}, {"HTTP_BIND", http.for_haproxy()}}};
  for (std::size_t i = 0; i < daemons.size(); ++i) {
    command.environment[fmt::format("DAEMON{}_GRPC", i + 1)] = daemons[i].address();
    command.environment[fmt::format("DAEMON{}_HTTP", i + 1)] = daemons[i].http_address();
  }
  return command;
}

TEST(Haproxy, AWatchStaysOpenWhileItsDaemonIsNotReady) {
  Postgres server;
  const auto options = On(server.Url());
  const std::array<Daemon, 3> daemons = {Daemon(options), Daemon(options), Daemon(options)};
  const Port grpc, http;
  const harness::Process haproxy(Haproxy(grpc, http, daemons));
  const Client client = daemons[0].Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  OneWatch watch({grpc.address(), NewToken(client, v1::ROLE_READER).secret()});
  server.Stop(SIGINT);
  ASSERT_TRUE(Eventually([&] { return absl::StrContains(haproxy.err(), "'grpc' has no server"); }));
  server.Start();
  ASSERT_TRUE(client.Call<v1::PublishResponse>(Publication("later")).ok());
  EXPECT_EQ(watch.Next(), "later");
}

TEST(Haproxy, ALogsDraftsReachItsWatchersOnBothPortsAlsoOnceADaemonIsGone) {
  auto options = On(SharedServer().NewDatabase());
  options.flags = {"--log-level=debug"};
  std::array<Daemon, 3> daemons = {Daemon(options), Daemon(options), Daemon(options)};
  const Port grpc, http;
  const harness::Process haproxy(Haproxy(grpc, http, daemons));
  const std::string token = NewToken(daemons[0].Connect(), v1::ROLE_SESSION_WRITER).secret();
  const Client client = Client::Connect({grpc.address(), token}).value();

  const auto draft_reaches_watchers = [&](const std::string& session) {
    v1::CallStart start;
    start.set_run(session + "/turns/t");
    start.set_stage_id("stage");
    start.set_rules_json(R"([{"stageId":"stage"}])");
    ASSERT_EQ(StartTurn(client, start.run()), absl::OkStatus());
    client::PreviewStream preview(client, start);
    ASSERT_TRUE(preview.Text("a draft"));
    ASSERT_EQ(preview.End(), absl::OkStatus());

    // A watch begins with the drafts that are live.
    v1::WatchRequest watch;
    watch.set_parent(session);
    std::string first;
    const auto keep = [&](const v1::WatchResponse& message) {
      first = message.DebugString();
      return false;
    };
    ASSERT_EQ(client.Watch(watch, {keep}), absl::OkStatus());
    EXPECT_THAT(first, HasSubstr("a draft"));
    harness::HttpClient events(http.address());
    const harness::Headers headers{{"authorization", "Bearer " + token}};
    ASSERT_EQ(events.Fetch(harness::HttpRequest("GET", "/watch/" + start.run(), headers)).status,
              200);
    EXPECT_THAT(events.ReceiveChunk().value_or(""), HasSubstr("a draft"));
  };
  for (int i = 0; i < 20; ++i) draft_reaches_watchers(fmt::format("sessions/before{}", i));
  for (const Daemon& daemon : daemons) {
    EXPECT_TRUE(Eventually([&] { return absl::StrContains(daemon.log(), "/StartTurn"); }));
  }
  daemons[1].Kill();
  ASSERT_TRUE(Eventually([&] { return absl::StrContains(haproxy.err(), "grpc/daemon2 is DOWN"); }));
  for (int i = 0; i < 20; ++i) draft_reaches_watchers(fmt::format("sessions/after{}", i));
  EXPECT_EQ(
      harness::HttpClient(http.address()).Fetch(harness::HttpRequest("GET", "/metrics")).status,
      403);
}

TEST(Pgbouncer, InSessionModeCarriesWritesReadsAndHints) {
  const std::string database = Sql(SharedServer().NewDatabase(), "SELECT current_database()");
  const harness::ServerFolder folder;
  const std::string config = folder.path() / "pgbouncer.ini";
  harness::WriteFile(config, fmt::format("[databases]\n* = host={} user=present\n[pgbouncer]\n"
                                         "unix_socket_dir = {}\nauth_type = any\n"
                                         "pool_mode = session\n",
                                         SharedServer().host(), folder.path().string()));
  std::filesystem::permissions(config, std::filesystem::perms::others_read,
                               std::filesystem::perm_options::add);
  const harness::Process pooler(harness::ServerFolder::AsOwner({"/usr/sbin/pgbouncer", config}));
  ASSERT_TRUE(Eventually([&] { return absl::StrContains(pooler.err(), "process up"); }))
      << pooler.err();
  const auto options = On(
      fmt::format("postgresql://present@/{}?port=6432&host={}", database, folder.path().string()));
  Daemon writing(options);
  const Daemon watched(options);
  OneWatch watch({.data_dir = watched.data_dir()});
  ASSERT_TRUE(StartTurn(writing.Connect()).ok());
  for (int i = 0; i < 30; ++i) {
    // It then gets connections that have been used.
    if (i == 15) writing.Restart();
    ASSERT_TRUE(writing.Connect().Call<v1::PublishResponse>(Publication(std::to_string(i))).ok());
    ASSERT_EQ(watch.Next(), std::to_string(i));
  }
}

}  // namespace
}  // namespace present::e2e
