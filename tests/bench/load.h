// The load generator: one thread, one TCP connection, many calls in flight.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "client/cpp/transport.h"
#include "tests/harness/daemon.h"

namespace grpc {
class Channel;
}

namespace present::bench {

std::shared_ptr<grpc::Channel> Dial(const std::string& address);

class Load {
 public:
  struct Call {
    // Serialised at once, so lanes can share a request.
    const client::Message* request;
    // Holds the reply when the lane is next asked for a call.
    client::Message* reply;
    // More fields of the request, serialised beforehand: Protobuf's check of a long text for UTF-8
    // would take a sixth of the generator's time.
    std::string_view encoded_fields;
  };
  // Gives a lane's next call, or nothing when the lane is done.
  using Script = std::function<std::optional<Call>(int lane)>;

  explicit Load(const harness::Daemon& daemon);
  ~Load();

  // Keeps one call in flight in each lane until all are done. Throws if a call fails.
  void Run(int lanes, const Script& script);

 private:
  struct Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace present::bench
