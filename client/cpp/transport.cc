#include "client/cpp/transport.h"

#include <fmt/core.h>
#include <google/protobuf/descriptor.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/sync_stream.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/status/statusor.h"
#include "daemon/local/address.h"
#include "daemon/local/data_dir.h"
#include "daemon/local/pem.h"

namespace present::client {
namespace {

using Clock = std::chrono::system_clock;
using Stub = grpc::TemplatedGenericStub<Message, Message>;

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

void Authorize(grpc::ClientContext& context, const Options& options, const std::string& log) {
  if (!options.owner.empty()) context.AddMetadata("present-owner", options.owner);
  if (!log.empty()) context.AddMetadata("present-log", log);
  if (!options.address.empty() && !options.token.empty()) {
    context.AddMetadata("authorization", "Bearer " + options.token);
  }
}

bool UsesTls(const Options& options) {
  return !options.address.empty() &&
         options.tls.value_or(!options.tls_ca.empty() || !options.tls_certificate.empty() ||
                              !local::IsLoopback(local::HostOf(options.address)));
}

// Each channel reads the files anew, and so takes up a renewed certificate.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> Credentials(const Options& options) {
  if (!UsesTls(options)) return grpc::InsecureChannelCredentials();
  if (options.tls_certificate.empty() != options.tls_key.empty()) {
    return absl::InvalidArgumentError("a client certificate and its key go together");
  }
  grpc::SslCredentialsOptions ssl;
  for (const auto& [path, text, kind] :
       {std::tuple(&options.tls_ca, &ssl.pem_root_certs, "CERTIFICATE"),
        std::tuple(&options.tls_certificate, &ssl.pem_cert_chain, "CERTIFICATE"),
        std::tuple(&options.tls_key, &ssl.pem_private_key, "PRIVATE KEY")}) {
    if (path->empty()) continue;
    const std::optional<std::string> pem = local::ReadPem(*path);
    if (!pem) {
      return absl::InvalidArgumentError(
          fmt::format("cannot read {}: {}", path->string(), std::strerror(errno)));
    }
    if (pem->find(fmt::format("{}-----", kind)) == std::string::npos ||
        (text == &ssl.pem_private_key && pem->find("ENCRYPTED") != std::string::npos)) {
      return absl::InvalidArgumentError(
          fmt::format("{} holds no unencrypted {} in PEM form", path->string(), kind));
    }
    *text = *pem;
  }
  return grpc::SslCredentials(ssl);
}

// A completion queue with one operation in flight at a time.
class Queue {
 public:
  ~Queue() {
    queue_.Shutdown();
    while (queue_.Next(&tag_, &ok_)) {
    }
  }

  grpc::CompletionQueue* get() { return &queue_; }

  // Whether the operation succeeded, or nothing if it is still in flight at `deadline`.
  std::optional<bool> Await(Clock::time_point deadline = Clock::time_point::max()) {
    if (queue_.AsyncNext(&tag_, &ok_, deadline) != grpc::CompletionQueue::GOT_EVENT) return {};
    return ok_;
  }

 private:
  grpc::CompletionQueue queue_;
  void* tag_ = nullptr;
  bool ok_ = false;
};

}  // namespace

bool FitsHeader(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

std::string MethodPath(const Message& request, const Message& reply) {
  const google::protobuf::FileDescriptor& file = *request.GetDescriptor()->file();
  for (int s = 0; s < file.service_count(); ++s) {
    const google::protobuf::ServiceDescriptor& service = *file.service(s);
    for (int m = 0; m < service.method_count(); ++m) {
      const google::protobuf::MethodDescriptor& method = *service.method(m);
      if (method.input_type() == request.GetDescriptor() &&
          method.output_type() == reply.GetDescriptor()) {
        return fmt::format("/{}/{}", std::string(service.full_name()), std::string(method.name()));
      }
    }
  }
  return "";
}

std::string LogOf(const Message& request) {
  for (const char* name : {"turn", "episode", "parent", "name", "run", "resource"}) {
    const auto* field = request.GetDescriptor()->FindFieldByName(name);
    if (field == nullptr || field->cpp_type() != field->CPPTYPE_STRING) continue;
    std::string log = request.GetReflection()->GetString(request, field);
    log = log.substr(0, log.find('/', log.find('/') + 1));
    // A bad name is for the daemon to refuse, and must not spoil the headers.
    if ((log.starts_with("sessions/") || log.starts_with("persons/")) && log.size() < 256 &&
        FitsHeader(log)) {
      return log;
    }
  }
  return "";
}

struct Transport::Channel {
  explicit Channel(const Options& options) {
    if (options.address.empty()) socket.emplace(options.data_dir);
    grpc::ChannelArguments arguments;
    // The socket's address holds a descriptor's number, which another folder may have had before.
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    // The token goes to the address given, and not to whatever `http_proxy` names.
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetMaxReceiveMessageSize(-1);
    const auto credentials = Credentials(options);
    fault = credentials.status();
    // Without credentials, every call on the channel fails.
    grpc = grpc::CreateCustomChannel(socket ? socket->uri() : options.address,
                                     credentials.value_or(nullptr), arguments);
  }

  absl::Status fault;
  std::optional<local::SocketAddress> socket;
  std::shared_ptr<grpc::Channel> grpc;
};

Transport::Transport(Options options) : options_(std::move(options)) {
  if (options_.data_dir.empty()) {
    const char* set = std::getenv("PRESENTD_DATA_DIR");
    options_.data_dir = set != nullptr && *set != '\0' ? set : local::DefaultDataDir();
  }
}

std::shared_ptr<Transport::Channel> Transport::Current() {
  const std::lock_guard lock(mutex_);
  if (!channel_ || !channel_->fault.ok()) channel_ = std::make_shared<Channel>(options_);
  return channel_;
}

void Transport::DropIfBroken(const std::shared_ptr<Channel>& channel, const absl::Status& status) {
  if (!absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status)) return;
  const std::lock_guard lock(mutex_);
  if (channel_ == channel) channel_.reset();
}

absl::Status Transport::Reach() {
  const std::shared_ptr<Channel> channel = Current();
  if (!channel->fault.ok()) return channel->fault;
  const Clock::time_point deadline = Clock::now() + options_.attempt_timeout;
  grpc_connectivity_state state = channel->grpc->GetState(true);
  while ((state == GRPC_CHANNEL_IDLE || state == GRPC_CHANNEL_CONNECTING) &&
         channel->grpc->WaitForStateChange(state, deadline)) {
    state = channel->grpc->GetState(true);
  }
  if (state == GRPC_CHANNEL_READY) return absl::OkStatus();
  absl::Status status = absl::UnavailableError(
      "no daemon answers at " +
      (options_.address.empty()
           ? (options_.data_dir / local::kSocketFile).string()
           : options_.address +
                 (UsesTls(options_) ? " over TLS, or a certificate was refused" : " without TLS")));
  DropIfBroken(channel, status);
  return status;
}

absl::Status Transport::Call(const Message& request, Message& reply,
                             std::chrono::milliseconds timeout) {
  const std::string path = MethodPath(request, reply);
  if (path.empty()) {
    return absl::InvalidArgumentError(fmt::format("no method takes {} and gives {}",
                                                  std::string(request.GetTypeName()),
                                                  std::string(reply.GetTypeName())));
  }
  const std::shared_ptr<Channel> channel = Current();
  if (!channel->fault.ok()) return channel->fault;
  Queue queue;
  grpc::ClientContext context;
  Authorize(context, options_, LogOf(request));
  context.set_deadline(Clock::now() + timeout);
  const auto call = Stub(channel->grpc).PrepareUnaryCall(&context, path, request, queue.get());
  call->StartCall();
  grpc::Status result;
  call->Finish(&reply, &result, &queue);
  queue.Await();
  absl::Status status = FromGrpc(result);
  DropIfBroken(channel, status);
  return status;
}

struct Stream::State {
  // Waits for the operation in flight.
  bool Step() {
    if (const std::optional<bool> ok = queue.Await(Clock::now() + silence)) return *ok;
    went_silent = true;
    context.TryCancel();
    queue.Await();
    return false;
  }

  std::shared_ptr<Transport::Channel> channel;
  std::chrono::milliseconds silence{};
  Queue queue;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> call;
  std::optional<std::stop_callback<std::function<void()>>> on_stop;
  bool started = false;
  bool went_silent = false;
  bool finished = false;
};

Stream::Stream(Transport& transport, const std::string& method_path, std::stop_token stop,
               const std::string& log)
    : transport_(transport), state_(std::make_unique<State>()) {
  State& state = *state_;
  state.channel = transport.Current();
  state.silence = transport.options().stream_silence;
  Authorize(state.context, transport.options(), log);
  state.call =
      Stub(state.channel->grpc).PrepareCall(&state.context, method_path, state.queue.get());
  state.on_stop.emplace(std::move(stop), [&state] { state.context.TryCancel(); });
  state.call->StartCall(this);
  state.started = state.Step();
}

Stream::~Stream() {
  if (state_->finished) return;
  state_->context.TryCancel();
  Finish().IgnoreError();
}

bool Stream::Write(const Message& request) {
  if (!state_->started) return false;
  state_->call->Write(request, this);
  return state_->Step();
}

bool Stream::CloseWrites() {
  if (!state_->started) return false;
  state_->call->WritesDone(this);
  return state_->Step();
}

bool Stream::Read(Message& reply) {
  if (!state_->started) return false;
  state_->call->Read(&reply, this);
  return state_->Step();
}

absl::Status Stream::Finish() {
  grpc::Status result;
  state_->call->Finish(&result, this);
  state_->Step();
  state_->finished = true;
  absl::Status status = state_->went_silent
                            ? absl::DeadlineExceededError("the daemon has stopped answering")
                            : FromGrpc(result);
  transport_.DropIfBroken(state_->channel, status);
  return status;
}

struct Duplex::State {
  std::shared_ptr<Transport::Channel> channel;
  std::string method_path;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<Message, Message>> call;
};

Duplex::Duplex(Transport& transport, std::string method_path, const std::string& log)
    : transport_(transport), state_(std::make_unique<State>()) {
  using grpc::internal::RpcMethod;
  State& state = *state_;
  state.channel = transport.Current();
  state.method_path = std::move(method_path);
  Authorize(state.context, transport.options(), log);
  state.call.reset(grpc::internal::ClientReaderWriterFactory<Message, Message>::Create(
      state.channel->grpc.get(), RpcMethod(state.method_path.c_str(), RpcMethod::BIDI_STREAMING),
      &state.context));
}

Duplex::~Duplex() = default;

bool Duplex::Write(const Message& request) { return state_->call->Write(request); }

bool Duplex::Read(Message& reply) { return state_->call->Read(&reply); }

void Duplex::Cancel() { state_->context.TryCancel(); }

absl::Status Duplex::Finish() {
  absl::Status status = FromGrpc(state_->call->Finish());
  transport_.DropIfBroken(state_->channel, status);
  return status;
}

}  // namespace present::client
