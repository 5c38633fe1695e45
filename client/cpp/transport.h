// Single tries of gRPC calls. gRPC's headers stay behind this one.
#pragma once

#include <google/protobuf/message.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "client/cpp/options.h"

namespace present::client {

using Message = google::protobuf::Message;

// Whether the text is printable ASCII without spaces. gRPC aborts on a header that it cannot send.
bool FitsHeader(std::string_view text);

// `/present.v1.Service/Method` for the method that takes `request` and gives `reply`, or empty.
std::string MethodPath(const Message& request, const Message& reply);

// The Session or Person that a request names, or empty. It goes in the `present-log` header.
std::string LogOf(const Message& request);

// A connection to one daemon. Thread-safe.
class Transport {
 public:
  explicit Transport(Options options);

  const Options& options() const { return options_; }

  // UNAVAILABLE, with the place, if no daemon answers there. INVALID_ARGUMENT for bad TLS files.
  absl::Status Reach();
  absl::Status Call(const Message& request, Message& reply, std::chrono::milliseconds timeout);

 private:
  friend class Duplex;
  friend class Stream;
  struct Channel;

  std::shared_ptr<Channel> Current();
  // Drops a channel whose call failed to get through. A new one connects at once, where the old one
  // would sit out gRPC's back-off, or stay on a dead TCP connection.
  void DropIfBroken(const std::shared_ptr<Channel>& channel, const absl::Status& status);

  Options options_;
  std::mutex mutex_;
  std::shared_ptr<Channel> channel_;
};

// One streaming call, for one thread. A step that outlasts `stream_silence` ends it with
// DEADLINE_EXCEEDED, and `stop` or the destructor with CANCELLED.
class Stream {
 public:
  Stream(Transport& transport, const std::string& method_path, std::stop_token stop = {},
         const std::string& log = "");
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // These give false once the call is over; Finish then says why.
  bool Write(const Message& request);
  bool CloseWrites();
  bool Read(Message& reply);
  absl::Status Finish();

 private:
  struct State;
  Transport& transport_;
  std::unique_ptr<State> state_;
};

// One bidirectional call. One thread may write while another reads.
class Duplex {
 public:
  Duplex(Transport& transport, std::string method_path, const std::string& log);
  ~Duplex();

  // These give false once the call is over.
  bool Write(const Message& request);
  bool Read(Message& reply);
  // From any thread.
  void Cancel();
  // Says why the call is over. Call it once, after Read has given false.
  absl::Status Finish();

 private:
  struct State;
  Transport& transport_;
  std::unique_ptr<State> state_;
};

}  // namespace present::client
