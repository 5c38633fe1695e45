// gRPC sends each message at once, in a packet of its own that wakes the client. A fan-out to many
// streams of one TCP connection costs both sides far less if the kernel holds them until the last.
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <charconv>
#include <map>
#include <mutex>
#include <string_view>
#include <unordered_map>

namespace present::server {

// gRPC tells a call only its peer's address, and never says that it has closed a connection. So a
// connection is known only by its peer's port, and its descriptor may be another socket's by now.
// The harm of such a mistake is that some packets are held for the length of one burst.
class Corks {
 public:
  static constexpr int kNone = -1;

  // Thread-safe.
  void Add(int connection) {
    sockaddr_storage peer{};
    socklen_t size = sizeof peer;
    getpeername(connection, reinterpret_cast<sockaddr*>(&peer), &size);
    std::lock_guard lock(mutex_);
    // It is at the same place in both families' addresses.
    by_port_[ntohs(reinterpret_cast<sockaddr_in&>(peer).sin_port)] = connection;
  }

  // The rest is for the queue's thread.

  int ConnectionOf(std::string_view peer) {
    if (!peer.starts_with("ipv")) return kNone;
    int port = 0;
    std::from_chars(peer.data() + peer.rfind(':') + 1, peer.data() + peer.size(), port);
    std::lock_guard lock(mutex_);
    const auto found = by_port_.find(port);
    return found == by_port_.end() ? kNone : found->second;
  }

  // A connection's first message of a burst goes out as ever, so one that has no more pays nothing.
  void BeforeWrite(int connection) {
    if (connection != kNone && ++writes_[connection] == 2) Set(connection, 1);
  }

  void EndBurst() {
    for (const auto& [connection, writes] : writes_) {
      if (writes >= 2) Set(connection, 0);
    }
    writes_.clear();
  }

 private:
  static void Set(int connection, int on) {
    setsockopt(connection, IPPROTO_TCP, TCP_CORK, &on, sizeof on);
  }

  std::map<int, int> writes_;
  std::mutex mutex_;
  std::unordered_map<int, int> by_port_;
};

}  // namespace present::server
