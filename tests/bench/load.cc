#include "tests/bench/load.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <map>
#include <stdexcept>
#include <vector>

namespace present::bench {
namespace {

struct Lane {
  std::optional<grpc::ClientContext> context;
  std::unique_ptr<grpc::ClientAsyncResponseReader<client::Message>> call;
  grpc::Status status;
};

}  // namespace

std::shared_ptr<grpc::Channel> Dial(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A connection of its own.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // These cost the generator time on every call, and it takes that from the server.
  arguments.SetInt(GRPC_ARG_MINIMAL_STACK, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

struct Load::Connection {
  explicit Connection(const harness::Daemon& daemon)
      : stub(Dial(daemon.address())), authorization("Bearer " + daemon.token()) {}

  void Start(const Call& call, Lane& lane) {
    std::string& path = paths[call.request->GetDescriptor()];
    if (path.empty()) path = client::MethodPath(*call.request, *call.reply);
    lane.call.reset();
    lane.context.emplace().AddMetadata("authorization", authorization);
    call.request->SerializeToString(&bytes);
    const grpc::Slice slice(bytes.append(call.encoded_fields));
    lane.call = stub.PrepareUnaryCall(&*lane.context, path, grpc::ByteBuffer(&slice, 1), &queue);
    lane.call->StartCall();
    lane.call->Finish(call.reply, &lane.status, &lane);
  }

  grpc::TemplatedGenericStub<grpc::ByteBuffer, client::Message> stub;
  std::string authorization;
  std::string bytes;
  grpc::CompletionQueue queue;
  std::map<const google::protobuf::Descriptor*, std::string> paths;
};

Load::Load(const harness::Daemon& daemon) : connection_(std::make_unique<Connection>(daemon)) {}

Load::~Load() = default;

void Load::Run(int lane_count, const Script& script) {
  std::vector<Lane> lanes(lane_count);
  int in_flight = 0;
  const auto advance = [&](Lane& lane) {
    if (const std::optional<Call> call = script(static_cast<int>(&lane - lanes.data()))) {
      connection_->Start(*call, lane);
      ++in_flight;
    }
  };
  void* tag = nullptr;
  bool ok = false;
  try {
    for (Lane& lane : lanes) advance(lane);
    while (in_flight > 0) {
      const auto deadline = std::chrono::system_clock::now() + harness::kPatience;
      if (connection_->queue.AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) {
        throw std::runtime_error("the server has stopped answering");
      }
      --in_flight;
      Lane& lane = *static_cast<Lane*>(tag);
      if (!lane.status.ok()) throw std::runtime_error(lane.status.error_message());
      advance(lane);
    }
  } catch (...) {
    // The calls in flight point into `lanes`.
    for (Lane& lane : lanes) {
      if (lane.context) lane.context->TryCancel();
    }
    for (; in_flight > 0; --in_flight) connection_->queue.Next(&tag, &ok);
    throw;
  }
}

}  // namespace present::bench
