// What passes between the HTTP server, which knows connections, and the routes, which know none.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"

namespace present::server {

using HttpHeaders = std::vector<std::pair<std::string_view, std::string_view>>;

// The head of a request. It is valid only during the call that it is passed to.
struct HttpRequest {
  std::string_view method;
  // Both as they were sent, without the `?`.
  std::string_view path;
  std::string_view query;
  HttpHeaders headers;
  // 0 for a chunked body.
  std::uint64_t body_bytes = 0;
  // The IP address that the client reached.
  std::string_view local_address;

  // The header of this name, in any letter case, or "". One that is sent twice gives ",", which is
  // valid for none: a proxy may have gone by either.
  std::string_view Header(std::string_view name) const;
};

// A response, or a part of one. Only the first part's status and headers are sent.
struct HttpResponse {
  int status = 200;
  // Whole lines.
  std::string headers;
  std::string body;
  bool has_more = false;
  // In place of `body`, in a whole response: slow readers of a large file share one copy.
  std::shared_ptr<const std::string> file;

  HttpResponse& With(std::string_view name, std::string_view value);
};

// A request that takes time. The server drops it after the last part of its response, or when the
// client has gone. Its methods and its destructor run on the server's thread, each `done` may run
// on any, and a shutdown waits for whoever still holds it.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  using Message = absl::StatusOr<std::optional<std::string>>;
  using Done = std::function<void(absl::Status)>;

  virtual ~Exchange() = default;

  // Says whether the body is worth reading.
  virtual void Begin(const HttpRequest& request, Done done) = 0;
  // Takes the body, a piece at a time.
  virtual void Add(std::string_view piece, Done done) = 0;
  // Asked after the body's end, and again after each part that has more.
  virtual void Next(std::function<void(Message)> done) = 0;
  // The part that carries what Next gave, or an error from anywhere.
  virtual HttpResponse Carry(Message message) = 0;

  // After this long it is ended with DEADLINE_EXCEEDED.
  std::optional<std::chrono::milliseconds> timeout;
  // It need never end, so neither a shutdown nor a client that has closed its half waits for it.
  bool endless = false;

  // The server sets these before Begin. Both are thread-safe, and act later, on its thread.
  std::function<void(absl::AnyInvocable<void()>)> post;
  Done fail;
};

struct HttpRoute {
  // With an exchange, only its headers count: they join those of the first part.
  HttpResponse response;
  std::unique_ptr<Exchange> exchange;
};

using HttpRouter = std::function<HttpRoute(const HttpRequest&)>;

// Connect's last message of a stream: `{}`, or `{"error":…}`.
std::string EndOfStreamJson(const absl::Status& status);
// Connect's form of an error, which every refusal on the HTTP port takes. `http_status` is by
// default the one that Connect gives the code.
HttpResponse ErrorResponse(const absl::Status& status, int http_status = 0);
HttpResponse WrongMethod(std::string_view allowed);

}  // namespace present::server
