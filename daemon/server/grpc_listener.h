// Accepts the gRPC port's connections. gRPC 1.51's own listener stops for good the first time that
// no descriptor is free, and lets clients take the ones that the stores need.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "daemon/host/descriptor.h"

namespace present::server {

class GrpcListener {
 public:
  // Listens on each address of HOST:PORT. Null if it cannot.
  static std::unique_ptr<GrpcListener> Open(const std::string& address);
  ~GrpcListener();

  int port() const { return port_; }
  // Gives each connection's descriptor to `take`, on a thread of its own.
  void Start(std::function<void(int)> take);

 private:
  std::vector<host::Descriptor> sockets_;
  int port_ = 0;
  std::jthread thread_;
};

}  // namespace present::server
