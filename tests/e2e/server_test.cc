// The transport: credentials, bad requests, streams and stopping.

#include "absl/strings/str_split.h"
#include "daemon/json/document.h"
#include "grpc/health/v1/health.pb.h"
#include "present/v1/admin.pb.h"
#include "present/v1/content.pb.h"
#include "present/v1/person.pb.h"
#include "tests/e2e/calls.h"

namespace present::e2e {
namespace {

// Sends an empty request to each method of the API, and gives the status by path.
std::map<std::string, absl::Status> CallEveryMethod(const client::Options& options) {
  client::Transport transport(options);
  auto& factory = *google::protobuf::MessageFactory::generated_factory();
  std::map<std::string, absl::Status> results;
  for (const auto* message :
       {v1::Plugin::descriptor(), v1::ExportRequest::descriptor(), v1::RenderRequest::descriptor(),
        v1::Person::descriptor(), v1::Hit::descriptor(), v1::Session::descriptor()}) {
    const auto& service = *message->file()->service(0);
    for (int i = 0; i < service.method_count(); ++i) {
      const auto& request = *factory.GetPrototype(service.method(i)->input_type());
      const std::unique_ptr<client::Message> reply(
          factory.GetPrototype(service.method(i)->output_type())->New());
      const std::string path = client::MethodPath(request, *reply);
      client::Stream stream(transport, path);
      if (stream.Write(request) && stream.CloseWrites()) stream.Read(*reply);
      results[path] = stream.Finish();
    }
  }
  EXPECT_GT(results.size(), 30);
  return results;
}

std::string ExportOfOneTurn(const Client& client) {
  EXPECT_TRUE(StartTurn(client).ok());
  std::string file;
  EXPECT_TRUE(client
                  .Export("sessions/s",
                          [&](const auto& piece) {
                            file += piece.jsonl();
                            return absl::OkStatus();
                          })
                  .ok());
  return file;
}

TEST(Server, EveryMethodIsServedAndNeedsTheTokenOnTheTcpPort) {
  Daemon daemon;
  std::string wrong = daemon.token();
  wrong.back() = 'x';
  for (const std::string& token : {std::string(), wrong, daemon.token() + "0"}) {
    for (const auto& [path, status] :
         CallEveryMethod({.address = daemon.address(), .token = token})) {
      EXPECT_TRUE(absl::IsUnauthenticated(status)) << path << status;
    }
  }
  for (const client::Options& options : {client::Options{daemon.address(), daemon.token()},
                                         client::Options{.data_dir = daemon.data_dir()}}) {
    for (const auto& [path, status] : CallEveryMethod(options)) {
      EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << path << status;
    }
  }
}

TEST(Server, HealthAnswersWithoutAToken) {
  namespace health = grpc::health::v1;
  Daemon daemon;
  client::Transport transport({.address = daemon.address()});
  health::HealthCheckRequest request;
  for (const auto& [service, status] :
       {std::pair("present.v1.SessionService", health::HealthCheckResponse::SERVING),
        {"other", health::HealthCheckResponse::SERVICE_UNKNOWN}}) {
    client::Stream stream(transport, "/grpc.health.v1.Health/Watch");
    request.set_service(service);
    health::HealthCheckResponse reply;
    ASSERT_TRUE(stream.Write(request) && stream.CloseWrites() && stream.Read(reply));
    EXPECT_EQ(reply.status(), status);
  }
}

TEST(Server, BadRequestsAreTheCallersFaultAndTheLogHoldsNoContent) {
  Daemon daemon({.flags = {"--log-level", "debug"}});
  const Client client = daemon.ConnectTcp();
  ASSERT_TRUE(StartTurn(client).ok());
  const auto publish = [&](const v1::PublishRequest& request) {
    return client.CallOnce<v1::PublishResponse>(request);
  };
  EXPECT_TRUE(publish(Publication("private")).value().accepted());
  EXPECT_FALSE(publish(Publication("c", R"({"type":"private"})")).value().accepted());
  EXPECT_TRUE(absl::IsAlreadyExists(publish(Publication("private", "1")).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(publish(Publication("c", "\"private \xff\"")).status()));
  EXPECT_FALSE(publish(Publication("c", std::string(2 << 20, ' '))).value().accepted());
  EXPECT_TRUE(
      absl::IsResourceExhausted(publish(Publication("c", std::string(9 << 20, ' '))).status()));

  const std::string log = daemon.Stop().err;
  EXPECT_THAT(log, HasSubstr("SessionService/Publish"));
  EXPECT_THAT(log, Not(HasSubstr("private")));
  EXPECT_THAT(log, Not(HasSubstr(daemon.token())));
  for (const std::string& line :
       std::vector<std::string>(absl::StrSplit(log, '\n', absl::SkipEmpty()))) {
    EXPECT_TRUE(json::Document::Parse(line).ok()) << line;
  }
}

TEST(Server, AWatcherThatNeverReadsHoldsUpNeitherWritesNorAStop) {
  Daemon daemon;
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  client::Transport transport({daemon.address(), daemon.token()});
  client::Stream stuck(transport, "/present.v1.ReplayService/Watch");
  v1::WatchRequest watch;
  watch.set_parent("sessions/s");
  v1::WatchResponse first;
  ASSERT_TRUE(stuck.Write(watch) && stuck.CloseWrites() && stuck.Read(first));

  v1::AppendTextRequest text;
  text.set_turn(kTurn);
  text.set_text(std::string(1 << 20, 'x'));
  for (int i = 0; i < 150; ++i) ASSERT_TRUE(client.Call<v1::AppendTextResponse>(text).ok());
  EXPECT_LT(daemon.PeakMegabytes(), 100) << "with 150 unread";
  EXPECT_EQ(daemon.Stop().status, 0);
}

TEST(Server, SigtermClosesWatchesAsResumableAndFinishesCallsInFlight) {
  Daemon daemon;
  const Client client = daemon.Connect();
  const std::string file = ExportOfOneTurn(client);

  client::Transport transport({.data_dir = daemon.data_dir()});
  client::Stream import(transport, "/present.v1.ArchiveService/Import");
  v1::ImportRequest piece;
  piece.set_name("sessions/copy");
  ASSERT_TRUE(import.Write(piece));
  client::Stream watch(transport, "/present.v1.ReplayService/Watch");
  v1::WatchRequest request;
  request.set_parent("sessions/s");
  v1::WatchResponse message;
  ASSERT_TRUE(watch.Write(request) && watch.CloseWrites() && watch.Read(message));

  daemon.Signal(SIGTERM);
  EXPECT_FALSE(watch.Read(message));
  EXPECT_THAT(watch.Finish().ToString(), HasSubstr("UNAVAILABLE: presentd is stopping"));
  piece.set_jsonl(file);
  v1::ImportResponse imported;
  EXPECT_TRUE(import.Write(piece) && import.CloseWrites() && import.Read(imported));
  EXPECT_TRUE(import.Finish().ok());
  EXPECT_EQ(daemon.Stop().status, 0);
  daemon.Restart();
  EXPECT_EQ(Entries(client, "sessions/copy").size(), 1);
}

TEST(Server, AnImportThatIsCancelledAfterItsLastLineStoresNothing) {
  Daemon daemon({.flags = {"--log-level", "debug"}});
  const Client client = daemon.Connect();
  v1::ImportRequest piece;
  piece.set_jsonl(ExportOfOneTurn(client));
  piece.set_name("sessions/copy");
  const std::filesystem::path wal = daemon.data_dir() / "sessions.db-wal";
  const auto before = std::filesystem::file_size(wal);
  client::Transport transport({.data_dir = daemon.data_dir()});
  {
    client::Stream import(transport, "/present.v1.ArchiveService/Import");
    ASSERT_TRUE(import.Write(piece));
    // The piece has been staged once the WAL grows.
    ASSERT_TRUE(harness::Eventually([&] { return std::filesystem::file_size(wal) > before; }));
  }
  ASSERT_TRUE(
      harness::Eventually([&] { return daemon.log().find("/Import") != std::string::npos; }));
  v1::GetSessionRequest get;
  get.set_name("sessions/copy");
  EXPECT_TRUE(absl::IsNotFound(client.Call<v1::GetSessionResponse>(get).status()));
}

TEST(Server, DeletionEndsWatchesAndLeavesNoTextInTheDataFolder) {
  Daemon daemon;
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  ASSERT_TRUE(client.Call<v1::PublishResponse>(Publication("a-private-matter")).ok());
  const auto holders = [&] {
    return harness::Run({{"grep", "-rl", "a-private-matter", daemon.data_dir()}}).out;
  };
  ASSERT_NE(holders(), "");
  v1::WatchRequest watch;
  watch.set_parent(kTurn);
  v1::DeleteSessionRequest request;
  request.set_name("sessions/s");
  const absl::Status ended = client.Watch(
      watch, {[&](const auto&) { return client.Call<v1::DeleteSessionResponse>(request).ok(); }});
  EXPECT_EQ(ended, absl::NotFoundError("sessions/s was deleted"));
  EXPECT_EQ(holders(), "");
}

}  // namespace
}  // namespace present::e2e
