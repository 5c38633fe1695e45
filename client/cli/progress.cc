#include "client/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace present::cli {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kInterval{250};

}  // namespace

Progress::Progress(std::string activity, std::string unit)
    : activity_(std::move(activity)), unit_(std::move(unit)), next_(Clock::now() + kInterval) {}

void Progress::Update(std::int64_t done, std::int64_t total) {
  if (Clock::now() < next_ || isatty(STDERR_FILENO) == 0) return;
  next_ = Clock::now() + kInterval;
  shown_ = true;
  fmt::print(stderr, "\r{}: {} {}{}\x1b[K", activity_, done, unit_,
             total > 0 ? fmt::format(" of {} ({}%)", total, 100 * done / total) : "");
}

void Progress::Clear() {
  if (std::exchange(shown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace present::cli
