// Just enough HTTP/2 to read gRPC's replies. gRPC's own client sends a window update for each
// message, and would cost more than the server that it measures.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "daemon/host/descriptor.h"
#include "tests/harness/daemon.h"

namespace present::bench {

// It can receive 1 GiB in all. It reads no header: a call that ends without a reply throws.
class BareConnection {
 public:
  using OnMessage = std::function<void(std::string_view)>;

  explicit BareConnection(const harness::Daemon& daemon);

  int socket() const { return socket_.get(); }
  // `request` must fit a frame.
  void Call(std::string_view path, std::string_view request, OnMessage on_message);
  // Reads once from the socket.
  void Receive();

 private:
  struct Stream {
    OnMessage on_message;
    std::string data;
    bool answered = false;
  };

  void Send(std::string_view bytes);
  void Take(int type, int flags, std::uint32_t id, std::string_view payload);

  host::Descriptor socket_;
  const std::string authorization_;
  std::uint32_t next_id_ = 1;
  std::unordered_map<std::uint32_t, Stream> streams_;
  // The start of a frame.
  std::string unread_;
};

}  // namespace present::bench
