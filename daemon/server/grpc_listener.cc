#include "daemon/server/grpc_listener.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <cerrno>

#include "daemon/local/address.h"
#include "daemon/server/descriptors.h"

namespace present::server {
namespace {

void TurnOn(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

// It is at the same place in both families' addresses.
in_port_t& PortOf(const addrinfo& address) {
  return reinterpret_cast<sockaddr_in*>(address.ai_addr)->sin_port;
}

}  // namespace

std::unique_ptr<GrpcListener> GrpcListener::Open(const std::string& address) {
  auto listener = std::make_unique<GrpcListener>();
  int& port = listener->port_;
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  port = local::PortOf(address).value_or(-1);
  if (port < 0 || getaddrinfo(local::HostOf(address).c_str(), nullptr, &hints, &found) != 0) {
    return nullptr;
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);
  for (addrinfo* at = found; at != nullptr; at = at->ai_next) {
    host::Descriptor opened(socket(at->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    TurnOn(opened.get(), SOL_SOCKET, SO_REUSEADDR);
    PortOf(*at) = htons(port);
    if (bind(opened.get(), at->ai_addr, at->ai_addrlen) != 0 ||
        listen(opened.get(), SOMAXCONN) != 0 ||
        getsockname(opened.get(), at->ai_addr, &at->ai_addrlen) != 0) {
      // `localhost` may name an address of a family that the machine lacks, or one address twice.
      if (errno == EADDRINUSE && listener->sockets_.empty()) return nullptr;
      continue;
    }
    port = ntohs(PortOf(*at));
    listener->sockets_.push_back(std::move(opened));
  }
  return listener->sockets_.empty() ? nullptr : std::move(listener);
}

GrpcListener::~GrpcListener() {
  thread_.request_stop();
  // This wakes the thread.
  for (const host::Descriptor& socket : sockets_) shutdown(socket.get(), SHUT_RDWR);
}

void GrpcListener::Start(std::function<void(int)> take) {
  thread_ = std::jthread([this, take = std::move(take)](std::stop_token stop) {
    std::vector<pollfd> waits;
    waits.reserve(sockets_.size());
    for (const host::Descriptor& socket : sockets_) waits.push_back({socket.get(), POLLIN});
    while (!stop.stop_requested()) {
      poll(waits.data(), waits.size(), -1);
      for (const pollfd& wait : waits) {
        const int connection = accept4(wait.fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (connection < 0) {
          // With no descriptor free, the next try would fail at once too.
          if (errno == EMFILE || errno == ENFILE)
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        } else if (!LeavesSpareDescriptors(connection)) {
          close(connection);
        } else {
          TurnOn(connection, IPPROTO_TCP, TCP_NODELAY);
          take(connection);
        }
      }
    }
  });
}

}  // namespace present::server
