// What each owner, and all together, may ask of the daemon at once.
#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <mutex>
#include <string>
#include <unordered_map>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "daemon/server/flags.h"
#include "daemon/server/method.h"

namespace present::server {

class Metrics;

// Each owner has only so much work in the stores at a time, and the rest of its calls wait in a
// line of its own. So another owner's call is never behind more than that. Thread-safe.
class Limits {
  struct Account;
  struct Line;

 public:
  // What one call holds, from Enter to Leave.
  class Place {
    friend class Limits;

    Account* account_ = nullptr;
    const Method* method_ = nullptr;
    std::int64_t bytes_ = 0;
    Line* line_ = nullptr;
    // Set while it waits.
    absl::AnyInvocable<void()> wake_;
    std::list<Place*>::iterator position_;
  };

  struct Levels {
    std::int64_t streams = 0;
    std::int64_t watchers = 0;
    std::int64_t queued_bytes = 0;
  };

  Limits(const LimitFlags& flags, Metrics& metrics) : flags_(flags), metrics_(metrics) {}

  // The limits on the rate of calls and on open streams. `owner` is empty for a call without one.
  absl::Status Enter(Place& place, const std::string& owner, const Method& method);
  // Counts a unary call's request as queued, and says whether the call may go to the stores now. If
  // not, `wake` is called once it may, on any thread and under a lock.
  absl::StatusOr<bool> Queue(Place& place, std::size_t request_bytes,
                             absl::AnyInvocable<void()> wake);
  void Leave(Place& place);

  // Forgets the owners that hold nothing.
  void Tidy();

  const LimitFlags& flags() const { return flags_; }
  Levels levels() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Line {
    std::int64_t running = 0;
    std::list<Place*> waiting;
  };

  struct Account {
    std::int64_t places = 0;
    Levels levels;
    // When its calls so far will have been paid for, at its rate.
    Clock::time_point paid_until;
    Line reads;
    Line writes;
  };

  bool WithinRate(Account& account) const;
  // How much of its line's window a call takes.
  static std::int64_t Weight(const Place& place);

  const LimitFlags flags_;
  Metrics& metrics_;
  mutable std::mutex mutex_;
  std::unordered_map<std::string, Account> accounts_;
  Levels levels_;
};

}  // namespace present::server
