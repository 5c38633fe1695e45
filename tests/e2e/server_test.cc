// The transport: credentials, bad requests, streams and stopping.

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include "absl/strings/str_split.h"
#include "daemon/json/document.h"
#include "grpc/health/v1/health.pb.h"
#include "tests/e2e/calls.h"

namespace present::e2e {
namespace {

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

// A call as gRPC's own client makes it, with whatever `context` asks for.
grpc::StatusCode PlainCall(const Daemon& daemon, grpc::ClientContext& context,
                           const std::string& path, const std::string& request) {
  grpc::GenericStub stub(grpc::CreateChannel(daemon.address(), grpc::InsecureChannelCredentials()));
  grpc::CompletionQueue queue;
  const grpc::Slice bytes(request);
  const auto call = stub.PrepareUnaryCall(&context, path, grpc::ByteBuffer(&bytes, 1), &queue);
  call->StartCall();
  grpc::ByteBuffer reply;
  grpc::Status status;
  call->Finish(&reply, &status, &status);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  return status.error_code();
}

TEST(Server, ACompressedRequestIsRefusedAndNeverInflated) {
  const Daemon daemon;
  const auto check = [&](grpc_compression_algorithm algorithm, std::size_t bytes) {
    grpc::ClientContext context;
    context.set_compression_algorithm(algorithm);
    return PlainCall(daemon, context, "/grpc.health.v1.Health/Check", std::string(bytes, 'x'));
  };
  ASSERT_EQ(check(GRPC_COMPRESS_NONE, 0), grpc::OK);
  const double before = daemon.PeakMegabytes();
  EXPECT_EQ(check(GRPC_COMPRESS_GZIP, 64 << 20), grpc::UNIMPLEMENTED);
  EXPECT_EQ(check(GRPC_COMPRESS_DEFLATE, 64 << 20), grpc::UNIMPLEMENTED);
  EXPECT_EQ(check(GRPC_COMPRESS_NONE, 0), grpc::OK);
  EXPECT_THAT(daemon, PeaksBelow(before + 16));
}

TEST(Server, ATokenOrAnOwnerThatIsSentTwiceIsRefused) {
  const Daemon daemon;
  const auto call = [&](int tokens, const std::vector<std::string>& owners) {
    grpc::ClientContext context;
    while (tokens-- > 0) context.AddMetadata("authorization", "Bearer " + daemon.token());
    for (const std::string& owner : owners) context.AddMetadata("present-owner", owner);
    return PlainCall(daemon, context, "/present.v1.SessionService/ListSessions", "");
  };
  EXPECT_EQ(call(1, {"ann"}), grpc::OK);
  EXPECT_EQ(call(2, {"ann"}), grpc::UNAUTHENTICATED);
  EXPECT_EQ(call(1, {"ann", "bob"}), grpc::INVALID_ARGUMENT);
  EXPECT_EQ(call(1, {"", "bob"}), grpc::INVALID_ARGUMENT);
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
  EXPECT_THAT(daemon, PeaksBelow(100)) << "with 150 unread";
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
