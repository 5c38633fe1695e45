#include "daemon/server/grpc_server.h"

#include <fmt/core.h>
#include <google/protobuf/stubs/common.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>

#include <condition_variable>
#include <map>

#include "absl/synchronization/mutex.h"
#include "daemon/server/grpc_calls.h"
#include "daemon/server/grpc_listener.h"
#include "daemon/server/log.h"

#if GOOGLE_PROTOBUF_VERSION < 4022000
#include <google/protobuf/stubs/logging.h>
#endif

namespace present::server {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kGrace{10};

// Keeps standard error to one format. Later releases of both libraries log through Abseil instead.
void RouteLibraryLogs() {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  gpr_set_log_function([](gpr_log_func_args* line) { Log(Level::kWarn, line->message); });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel, const char*, int,
                                     const std::string& message) { Log(Level::kDebug, message); });
#endif
}

std::shared_ptr<grpc::ServerCredentials> Credentials(const Tls* tls) {
  if (tls == nullptr) return grpc::InsecureServerCredentials();
  constexpr unsigned kPollSeconds = 1;
  const TlsFiles files = tls->CheckedFiles();
  grpc::experimental::TlsServerCredentialsOptions options(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          files.key, files.certificate, files.client_ca, kPollSeconds));
  options.watch_identity_key_cert_pairs();
  if (!files.client_ca.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(options);
}

class Server final : public GrpcServer, private CallHost {
 public:
  Server(Options options, const std::vector<Method>& methods, Gate& gate,
         std::unique_ptr<GrpcListener> listener)
      : CallHost(gate), options_(std::move(options)), listener_(std::move(listener)) {
    for (const Method& method : methods) {
      RawService& service = services_[method.path.substr(0, method.path.rfind('/'))];
      routes_.push_back({method, service, service.Add(method)});
    }
    grpc::ServerBuilder builder;
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        Credentials(options_.tls));
    builder.AddListeningPort(options_.socket, grpc::InsecureServerCredentials());
    // Clients may ping a quiet watch.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    // gRPC would inflate a message whole, before any check of its size or its sender. The first two
    // refuse such a call, and the third leaves out the filter that inflates.
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
    // The gate holds each method to its own limit.
    builder.SetMaxReceiveMessageSize(static_cast<int>(kMaxBulkRequestBytes));
    for (auto& [name, service] : services_) builder.RegisterService(&service);
    queue = std::make_shared<Queue>(builder.AddCompletionQueue());
    server_ = builder.BuildAndStart();
    for (const Route& route : routes_) {
      if (server_) Await(route);
    }
    queue->Start();
    listener_->Start([this](int connection) {
      queue->corks().Add(connection);
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters{
          .fd = connection};
      acceptor_->HandleNewConnection(&parameters);
    });
  }

  ~Server() override {
    listener_ = nullptr;
    if (server_) {
      gate.Stop();
      std::unique_lock lock(mutex_);
      idle_.wait_for(lock, kGrace, [this] { return in_flight_ == endless_; });
      // A watcher that has stopped reading cannot be told.
      idle_.wait_for(lock, 500ms, [this] { return in_flight_ == 0; });
      accepting_ = false;
      lock.unlock();
      server_->Shutdown(std::chrono::system_clock::now() + 50ms);
      lock.lock();
      idle_.wait(lock, [this] { return in_flight_ == 0; });
    }
    queue->Stop();
  }

  bool started() const { return server_ != nullptr; }
  int port() const override { return listener_->port(); }

 private:
  void Await(const Route& route) {
    if (route.method.unary) {
      new UnaryCall(*this, route);
    } else if (route.method.source) {
      new SourceCall(*this, route);
    } else if (route.method.sink) {
      new SinkCall(*this, route);
    } else {
      new DuplexCall(*this, route);
    }
  }

  void Arrive(const Route& route) override {
    std::lock_guard lock(mutex_);
    ++in_flight_;
    if (route.method.endless) ++endless_;
    if (accepting_) Await(route);
  }

  void Depart(const Route& route) override {
    std::lock_guard lock(mutex_);
    --in_flight_;
    if (route.method.endless) --endless_;
    if (in_flight_ == endless_) idle_.notify_one();
  }

  const Options options_;
  std::map<std::string, RawService> services_;
  std::vector<Route> routes_;
  std::unique_ptr<GrpcListener> listener_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<grpc::Server> server_;

  std::mutex mutex_;
  std::condition_variable idle_;
  std::size_t in_flight_ = 0;
  std::size_t endless_ = 0;
  bool accepting_ = true;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(Options options,
                                                              const std::vector<Method>& methods,
                                                              Gate& gate) {
  RouteLibraryLogs();
  // Debian builds Abseil with this on, at a cost to every lock that gRPC takes.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<GrpcListener> listener = GrpcListener::Open(options.listen);
  if (!listener) {
    return absl::FailedPreconditionError(
        fmt::format("cannot listen on {}: the port is in use, or the address is not this "
                    "machine's; give another --listen",
                    options.listen));
  }
  const std::string socket = options.socket;
  auto server = std::make_unique<Server>(std::move(options), methods, gate, std::move(listener));
  if (server->started()) return server;
  return absl::FailedPreconditionError("cannot listen on " + socket);
}

}  // namespace present::server
