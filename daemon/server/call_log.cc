#include "daemon/server/call_log.h"

#include <fmt/core.h>

#include <utility>

#include "daemon/server/log.h"

namespace present::server {
namespace {

constexpr int kWarningsASecond = 20;
constexpr std::string_view kHexDigits = "0123456789abcdef";

bool IsSampled(std::string_view traceparent) {
  return !traceparent.empty() && kHexDigits.find(traceparent.back()) % 2 == 1;
}

// These are the daemon's own words. Any other message may quote what the caller sent.
bool IsOurs(absl::StatusCode code) {
  using enum absl::StatusCode;
  return code == kUnavailable || code == kResourceExhausted || code == kDataLoss ||
         code == kUnauthenticated || code == kPermissionDenied;
}

}  // namespace

std::string_view CheckedTraceparent(std::string_view header) {
  constexpr std::string_view kShape = "00-00000000000000000000000000000000-0000000000000000-00";
  // A later version may add fields.
  if (!header.starts_with("00")) header = header.substr(0, kShape.size());
  if (header.size() != kShape.size()) return {};
  for (std::size_t i = 0; i < kShape.size(); ++i) {
    const std::string_view allowed = kShape[i] == '-' ? "-" : kHexDigits;
    if (allowed.find(header[i]) == std::string_view::npos) return {};
  }
  return header;
}

void CallLog::Write(const LoggedCall& call) {
  const bool ours = IsOurs(call.outcome.code());
  Level level = call.known && IsSampled(call.traceparent) ? Level::kInfo : Level::kDebug;
  const int left_out = ours ? Throttle() : -1;
  if (left_out >= 0) level = Level::kWarn;
  if (!Logs(level)) return;
  const std::chrono::duration<double, std::milli> time = call.time;
  Log(level, ours ? std::string(call.outcome.message()) : "call",
      {{"method", call.method},
       {"code", absl::StatusCodeToString(call.outcome.code())},
       {"ms", fmt::format("{:.3f}", time.count())},
       {"owner", call.owner},
       {"token_id", call.token_id},
       {"traceparent", call.traceparent},
       {"warnings_left_out", left_out > 0 ? std::to_string(left_out) : ""}});
}

int CallLog::Throttle() {
  const auto now = std::chrono::steady_clock::now();
  std::lock_guard lock(mutex_);
  if (now - second_ >= std::chrono::seconds(1)) {
    second_ = now;
    written_ = 0;
  }
  if (++written_ <= kWarningsASecond) return std::exchange(left_out_, 0);
  ++left_out_;
  return -1;
}

}  // namespace present::server
