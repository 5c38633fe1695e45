// Serves the method table over gRPC.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/server/gate.h"
#include "daemon/server/tls.h"

namespace present::server {

class GrpcServer {
 public:
  struct Options {
    // A `unix:` address. Whoever can connect to it needs no token.
    std::string socket;
    // HOST:PORT.
    std::string listen;
    // For that port. Null for none.
    const Tls* tls = nullptr;
  };

  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(Options options,
                                                           const std::vector<Method>& methods,
                                                           Gate& gate);

  // Stops the gate, and gives the calls in flight a few seconds to finish.
  virtual ~GrpcServer() = default;

  virtual int port() const = 0;
};

}  // namespace present::server
