// Which calls get a line in the log, and what it says.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace present::server {

// The header, if it is a W3C `traceparent`, else nothing: a caller may not write the log.
std::string_view CheckedTraceparent(std::string_view header);

struct LoggedCall {
  std::string_view method;
  const absl::Status& outcome;
  std::chrono::steady_clock::duration time;
  std::string_view owner;
  std::string_view token_id;
  std::string_view traceparent;
  // It showed a good token, or came by the socket.
  bool known = false;
};

// Thread-safe.
class CallLog {
 public:
  void Write(const LoggedCall& call);

 private:
  // Anyone can cause warnings, so there are only so many a second. Gives how many were left out
  // since the last, or -1 to leave this one out too.
  int Throttle();

  std::mutex mutex_;
  std::chrono::steady_clock::time_point second_;
  int written_ = 0;
  int left_out_ = 0;
};

}  // namespace present::server
