// The shapes of API methods, free of any transport.
#pragma once

#include <functional>
#include <optional>

#include "absl/status/statusor.h"
#include "daemon/run/caller.h"

namespace present::run {

// A method never blocks. It calls this once, on any thread. Its caller and its request do not
// outlive the call.
template <class Reply>
using Done = std::function<void(absl::StatusOr<Reply>)>;

// A stream of replies. The transport asks for the next once it has sent the last, so a slow reader
// holds one message. It ends the stream early by dropping the source.
template <class Reply>
class Source {
 public:
  virtual ~Source() = default;
  // No value ends the stream with OK.
  virtual void Next(Done<std::optional<Reply>> done) = 0;
};

// A stream of requests, taken one at a time. Dropping it before Finish abandons them.
template <class Request, class Reply>
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void Add(Request request, std::function<void(absl::Status)> done) = 0;
  virtual void Finish(Done<Reply> done) = 0;
};

// Requests and replies, each at its own pace. Dropping it ends both.
template <class Request, class Reply>
class Duplex : public Source<Reply> {
 public:
  // Takes one request at a time. An error ends the call.
  virtual void Add(Request request, std::function<void(absl::Status)> done) = 0;
  // There are no more requests. The replies end when they will.
  virtual void EndRequests() = 0;
};

}  // namespace present::run
