// The Connect protocol: https://connectrpc.com/docs/protocol.
#pragma once

#include <map>
#include <string>

#include "daemon/server/http_call.h"

namespace present::server {

// Bounds the memory of large requests that are still arriving, which the gate has not yet seen.
// For the server's thread.
class ArrivingBytes {
 public:
  // Changes what one request holds, unless that would take its owner, or all, over their limit.
  absl::Status Resize(const std::string& owner, std::size_t from, std::size_t to);

 private:
  std::map<std::string, std::size_t> by_owner_;
  std::size_t total_ = 0;
};

HttpRoute RouteConnect(const HttpRequest& request, const Procedure& procedure, Gate& gate,
                       ArrivingBytes& arriving);

}  // namespace present::server
