// A TCP relay on the loopback address that can lose replies, as a dead network path does.
#pragma once

#include <atomic>
#include <string>
#include <thread>

namespace present {

class Relay {
 public:
  // `target` is `127.0.0.1:PORT`.
  explicit Relay(const std::string& target);

  const std::string& address() const { return address_; }
  int connections() const { return connections_; }

  // The connections that exist go on delivering requests, but no more replies. New ones work.
  void LoseReplies() { deaf_connections_ = connections_.load(); }

 private:
  void Run(const std::stop_token& stop, int listener, int target_port);

  std::string address_;
  std::atomic<int> connections_ = 0;
  std::atomic<int> deaf_connections_ = 0;
  std::jthread thread_;
};

}  // namespace present
