#include "tests/client/relay.h"

#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>
#include <vector>

namespace present {
namespace {

// A socket that is bound, or connected, to a loopback port.
int Loopback(int port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (attach(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::system_error(errno, std::generic_category(), "relay");
  }
  return descriptor;
}

}  // namespace

Relay::Relay(const std::string& target) {
  const int listener = Loopback(0, bind);
  listen(listener, SOMAXCONN);
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  address_ = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  const int port = std::stoi(target.substr(target.find(':') + 1));
  thread_ = std::jthread([=, this](const std::stop_token& stop) { Run(stop, listener, port); });
}

void Relay::Run(const std::stop_token& stop, int listener, int target_port) {
  // After the listener come pairs: connection n has its client at 2n - 1 and its server at 2n.
  std::vector<pollfd> ends = {{listener, POLLIN}};
  std::array<char, 1 << 16> buffer{};
  while (!stop.stop_requested()) {
    poll(ends.data(), ends.size(), 10);
    for (int i = 1; i < static_cast<int>(ends.size()); ++i) {
      if (ends[i].revents == 0) continue;
      const bool from_server = i % 2 == 0;
      const ssize_t count = read(ends[i].fd, buffer.data(), buffer.size());
      if (count <= 0) {
        close(std::exchange(ends[i].fd, -1));
      } else if (!from_server || i / 2 > deaf_connections_) {
        send(ends[from_server ? i - 1 : i + 1].fd, buffer.data(), count, MSG_NOSIGNAL);
      }
    }
    if (ends[0].revents != 0) {
      ends.push_back({accept4(listener, nullptr, nullptr, SOCK_CLOEXEC), POLLIN});
      ends.push_back({Loopback(target_port, connect), POLLIN});
      ++connections_;
    }
  }
  for (const pollfd& end : ends) close(end.fd);
}

}  // namespace present
