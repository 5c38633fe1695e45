// The HTTP port, for probes that do not speak gRPC.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace present::server {

// Answers `GET /healthz` with 200 while `serving` holds, else with 503.
class HttpServer {
 public:
  // `listen` is HOST:PORT.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const std::string& listen,
                                                           std::function<bool()> serving);
  virtual ~HttpServer() = default;

  virtual int port() const = 0;
};

}  // namespace present::server
