// The time for work that cannot be undone.
#pragma once

#include <limits>

#include "daemon/store/records.h"

namespace present::server {

// A clock that was set years ahead by mistake would have retention take everything. This one
// believes a jump forwards only once it has lasted a day, and meanwhile goes on from the time
// before it. For one thread.
class CautiousClock {
 public:
  // `uptime` is of a clock that cannot be set.
  store::Micros Believed(store::Micros now, store::Micros uptime) {
    constexpr store::Micros kSlack = 10 * store::kSecond;
    constexpr store::Micros kDay = 86'400 * store::kSecond;
    const store::Micros boot = now - uptime;
    doubts_ = boot - kSlack > boot_ && uptime - agreed_ < kDay;
    if (doubts_) return boot_ + uptime;
    boot_ = boot;
    agreed_ = uptime;
    return now;
  }

  // Whether it did not believe the latest time.
  bool doubts() const { return doubts_; }

 private:
  // When the uptime was 0, by the latest time that it believed, and the uptime then.
  store::Micros boot_ = std::numeric_limits<store::Micros>::max();
  store::Micros agreed_ = 0;
  bool doubts_ = false;
};

}  // namespace present::server
