// What every call goes through, whatever its transport: access, limits, the log and the metrics.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "daemon/server/method.h"

namespace present::access {
class Keyring;
}

namespace present::server {

class Limits;
class Metrics;
class Quota;

// How a call came. A header that is missing is empty.
struct Arrival {
  std::string_view authorization;
  // `present-owner`.
  std::string_view owner;
  std::string_view traceparent;
  // By the daemon's own socket, where a call without a token is an admin's.
  bool by_socket = false;
};

// A transport's side of one call. It outlives its pass.
class Visitor {
 public:
  // Runs `task` later on the call's thread, never inline. It is called on any thread.
  virtual void Post(absl::AnyInvocable<void()> task) = 0;
  // Ends a stream that was admitted: its token has expired or been revoked, or the daemon is
  // stopping. On the call's thread, at most once, and not after Finish.
  virtual void End(const absl::Status& why) = 0;

 protected:
  ~Visitor() = default;
};

// One call's way through the gate: Admit, then Take before each request goes to the method, and
// Finish whatever came of them. It is used and dropped on the call's thread. Each `next` runs there
// too, inline or through the visitor, and not after Finish. It may drop the pass.
class Pass {
 public:
  using Next = absl::AnyInvocable<void(absl::Status)>;

  // A call that was not finished counts as CANCELLED.
  virtual ~Pass() = default;

  // Checks the token, the method's rule, and the limits on calls and streams. It needs no request,
  // so a transport can refuse a stranger before it reads one.
  virtual void Admit(const Arrival& arrival, Next next) = 0;
  // Checks the limits on a request of this size, and waits for its owner's turn. A size over the
  // method's `max_request_bytes` is refused inline, so that need not be read either.
  virtual void Take(std::size_t bytes, Next next) = 0;
  // For the method, once admitted.
  virtual const access::Bearer& caller() const = 0;

  // Counts and logs the call, and frees its place. Only the first outcome counts.
  virtual void Finish(const absl::Status& outcome) = 0;
};

struct GateParts {
  access::Keyring& keyring;
  Limits& limits;
  Quota& quota;
  Metrics& metrics;
};

// Thread-safe. It outlives its passes, and so do their methods.
class Gate {
 public:
  static std::unique_ptr<Gate> Create(const GateParts& parts, const std::vector<Method>& methods);
  virtual ~Gate() = default;

  virtual std::shared_ptr<Pass> Open(const Method& method, Visitor& visitor) = 0;

  // Ends the streams whose tokens have expired. A revocation does so by itself.
  virtual void Review() = 0;
  // Refuses new calls and ends endless streams, with UNAVAILABLE. Each transport then waits for its
  // own calls.
  virtual void Stop() = 0;
};

// What the HTTP port serves without a token. Thread-safe, and neither blocks.
struct Probes {
  // Not OK while the daemon cannot write, or is stopping.
  std::function<absl::Status()> ready;
  // In Prometheus's text format, version 0.0.4.
  std::function<std::string()> metrics;
};

}  // namespace present::server
