// HTTP/1.1 connections, on one thread that never waits for a client.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/server/http_exchange.h"
#include "daemon/server/tls.h"

namespace present::server {

class HttpServer {
 public:
  struct Options {
    // HOST:PORT.
    std::string listen;
    // Null for plain HTTP.
    const Tls* tls = nullptr;
    // For a request's head, each MiB of its body, and each part of its response. A connection may
    // idle for three times as long.
    std::chrono::milliseconds timeout{};
    // At this many, a new connection takes the place of the oldest that has no call.
    std::size_t max_connections = 0;
  };

  // Binds the port. Connections wait until Serve.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Open(Options options);

  // Refuses new requests, and gives those under way a few seconds to finish.
  virtual ~HttpServer() = default;

  virtual int port() const = 0;
  virtual void Serve(HttpRouter route) = 0;
};

}  // namespace present::server
