#include "daemon/server/grpc_server.h"

#include <fmt/core.h>
#include <google/protobuf/stubs/common.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <openssl/crypto.h>

#include <condition_variable>
#include <map>
#include <unordered_set>

#include "absl/strings/match.h"
#include "absl/synchronization/mutex.h"
#include "daemon/server/grpc_calls.h"
#include "daemon/server/log.h"

#if GOOGLE_PROTOBUF_VERSION < 4022000
#include <google/protobuf/stubs/logging.h>
#endif

namespace present::server {
namespace {

using namespace std::chrono_literals;

constexpr int kMaxRequestBytes = 8 << 20;
constexpr std::chrono::seconds kGrace{10};

// Keeps standard error to one format. Later releases of both libraries log through Abseil instead.
void RouteLibraryLogs() {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  gpr_set_log_function([](gpr_log_func_args* line) { Log(Level::kWarn, line->message); });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel, const char*, int,
                                     const std::string& message) { Log(Level::kDebug, message); });
#endif
}

absl::Status Stopping() { return absl::UnavailableError("presentd is stopping; try again"); }

class Server final : public GrpcServer, private CallHost {
 public:
  Server(Options options, std::vector<Method> methods)
      : options_(std::move(options)), methods_(std::move(methods)) {
    for (const Method& method : methods_) {
      RawService& service = services_[method.path.substr(0, method.path.rfind('/'))];
      routes_.push_back({method, service, service.Add(method)});
    }
    grpc::ServerBuilder builder;
    builder.AddListeningPort(options_.listen, grpc::InsecureServerCredentials(), &port_);
    builder.AddListeningPort(options_.socket, grpc::InsecureServerCredentials());
    // Or a second daemon would share the port, silently.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    // Clients may ping a quiet watch.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
    for (auto& [name, service] : services_) builder.RegisterService(&service);
    queue = std::make_shared<Queue>(builder.AddCompletionQueue());
    server_ = builder.BuildAndStart();
    for (const Route& route : routes_) {
      if (server_) Await(route);
    }
    queue->Start();
  }

  ~Server() override {
    if (server_) {
      queue->Post([this] { BeginToStop(); });
      std::unique_lock lock(mutex_);
      idle_.wait_for(lock, kGrace, [this] { return stopping_ && in_flight_ == endless_.size(); });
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
  int port() const override { return port_; }

 private:
  void Await(const Route& route) {
    if (route.method.unary) {
      new UnaryCall(*this, route);
    } else if (route.method.source) {
      new SourceCall(*this, route);
    } else {
      new SinkCall(*this, route);
    }
  }

  absl::Status Admit(Call& call) override {
    {
      std::lock_guard lock(mutex_);
      ++in_flight_;
      if (call.method.endless) endless_.insert(&call);
      if (accepting_) Await(call.route);
      if (stopping_) return Stopping();
    }
    if (!call.method.needs_token || HasToken(call.context) ||
        call.context.peer().starts_with("unix:")) {
      return absl::OkStatus();
    }
    return absl::UnauthenticatedError(
        "send `authorization: Bearer TOKEN`, with the token from admin.token in the data folder");
  }

  bool HasToken(const grpc::ServerContext& context) const {
    const auto header = context.client_metadata().find("authorization");
    if (header == context.client_metadata().end()) return false;
    const absl::string_view scheme = "bearer ";
    const absl::string_view value(header->second.data(), header->second.size());
    const std::string& token = options_.token;
    return value.size() == scheme.size() + token.size() &&
           absl::StartsWithIgnoreCase(value, scheme) &&
           CRYPTO_memcmp(value.data() + scheme.size(), token.data(), token.size()) == 0;
  }

  void Report(const Call& call, const absl::Status& status) override {
    // Only our own faults are logged with their message: a caller's may quote content.
    const bool is_ours = (absl::IsUnavailable(status) && status != Stopping()) ||
                         absl::IsResourceExhausted(status) || absl::IsDataLoss(status);
    if (!is_ours && !Logs(Level::kDebug)) return;
    Log(is_ours ? Level::kWarn : Level::kDebug, is_ours ? std::string(status.message()) : "call",
        {{"method", call.method.path}, {"code", absl::StatusCodeToString(status.code())}});
  }

  void Release(Call& call) override {
    std::lock_guard lock(mutex_);
    --in_flight_;
    if (call.method.endless) endless_.erase(&call);
    if (stopping_) idle_.notify_one();
  }

  void BeginToStop() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    idle_.notify_one();
    const std::vector<Call*> calls(endless_.begin(), endless_.end());
    lock.unlock();
    for (Call* call : calls) call->Close(Stopping());
  }

  const Options options_;
  const std::vector<Method> methods_;
  std::map<std::string, RawService> services_;
  std::vector<Route> routes_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;

  std::mutex mutex_;
  std::condition_variable idle_;
  std::size_t in_flight_ = 0;
  std::unordered_set<Call*> endless_;
  bool stopping_ = false;
  bool accepting_ = true;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(Options options,
                                                              std::vector<Method> methods) {
  RouteLibraryLogs();
  // Debian builds Abseil with this on, at a cost to every lock that gRPC takes.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  const std::string listen = options.listen;
  auto server = std::make_unique<Server>(std::move(options), std::move(methods));
  if (server->started()) return server;
  return absl::FailedPreconditionError(fmt::format(
      "cannot listen on {}: the port is in use, or the address is not this machine's; give another "
      "--listen",
      listen));
}

}  // namespace present::server
