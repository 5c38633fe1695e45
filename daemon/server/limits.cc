#include "daemon/server/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/server/metrics.h"

namespace present::server {
namespace {

// What a call holds besides its request.
constexpr std::int64_t kBytesOfACall = 4 << 10;
// How much of an owner's reads, and of its writes, may be in the stores at once.
constexpr std::int64_t kWindow = 4 << 20;
constexpr std::int64_t kReadsInWindow = 8;
// One owner may fill this part of the queue.
constexpr std::int64_t kQueueShares = 4;
// Health watches need no token, and must not crowd out those who have one.
constexpr std::int64_t kMaxStreamsOfNoOwner = 1000;

bool IsWatch(const Method& method) { return method.endless && method.work == Work::kRead; }

// What is alone always fits, or a low limit would refuse it for ever.
bool Fits(std::int64_t more, std::int64_t used, std::int64_t limit) {
  return used == 0 || used + more <= limit;
}

}  // namespace

std::int64_t Limits::Weight(const Place& place) {
  return place.method_->work == Work::kRead ? kWindow / kReadsInWindow : place.bytes_;
}

bool Limits::WithinRate(Account& account) const {
  const Clock::duration second = std::chrono::seconds(1);
  const Clock::time_point now = Clock::now();
  const Clock::time_point paid = std::max(account.paid_until, now) + second / flags_.owner_rate;
  // A second's calls may come at once.
  if (paid > now + second) return false;
  account.paid_until = paid;
  return true;
}

absl::Status Limits::Enter(Place& place, const std::string& owner, const Method& method) {
  std::lock_guard lock(mutex_);
  Account& account = accounts_[owner];
  if (flags_.owner_rate != 0 && method.work != Work::kNone && !owner.empty() &&
      !WithinRate(account)) {
    return metrics_.Refuse(
        Limit::kRate, fmt::format("this owner may make {} calls a second (--owner-rate); try again",
                                  flags_.owner_rate));
  }
  if (!method.unary) {
    const std::int64_t most = owner.empty()
                                  ? std::min(flags_.max_owner_streams, kMaxStreamsOfNoOwner)
                                  : flags_.max_owner_streams;
    if (account.levels.streams >= most) {
      return metrics_.Refuse(
          Limit::kOwnerStreams,
          fmt::format("this owner may have {} streams open (--max-owner-streams); try again",
                      most));
    }
    if (levels_.streams >= flags_.max_streams) {
      return metrics_.Refuse(
          Limit::kStreams,
          fmt::format("the daemon may have {} streams open (--max-streams); try again",
                      flags_.max_streams));
    }
    ++account.levels.streams;
    ++levels_.streams;
    if (IsWatch(method)) ++levels_.watchers;
  }
  ++account.places;
  place.account_ = &account;
  place.method_ = &method;
  return absl::OkStatus();
}

absl::StatusOr<bool> Limits::Queue(Place& place, std::size_t request_bytes,
                                   absl::AnyInvocable<void()> wake) {
  const std::int64_t bytes = static_cast<std::int64_t>(request_bytes) + kBytesOfACall;
  std::lock_guard lock(mutex_);
  Account& account = *place.account_;
  if (!Fits(bytes, account.levels.queued_bytes, flags_.max_queued_bytes / kQueueShares)) {
    return metrics_.Refuse(
        Limit::kOwnerQueue,
        fmt::format("this owner may have {} bytes waiting for the store (a quarter of "
                    "--max-queued-bytes); try again",
                    flags_.max_queued_bytes / kQueueShares));
  }
  if (!Fits(bytes, levels_.queued_bytes, flags_.max_queued_bytes)) {
    return metrics_.Refuse(
        Limit::kQueue,
        fmt::format("the daemon may have {} bytes waiting for the store (--max-queued-bytes); try "
                    "again",
                    flags_.max_queued_bytes));
  }
  place.bytes_ = bytes;
  account.levels.queued_bytes += bytes;
  levels_.queued_bytes += bytes;
  Line& line = place.method_->work == Work::kRead ? account.reads : account.writes;
  place.line_ = &line;
  if (line.waiting.empty() && Fits(Weight(place), line.running, kWindow)) {
    line.running += Weight(place);
    return true;
  }
  place.wake_ = std::move(wake);
  place.position_ = line.waiting.insert(line.waiting.end(), &place);
  return false;
}

void Limits::Leave(Place& place) {
  if (place.account_ == nullptr) return;
  std::lock_guard lock(mutex_);
  Account& account = *std::exchange(place.account_, nullptr);
  --account.places;
  if (!place.method_->unary) {
    --account.levels.streams;
    --levels_.streams;
    if (IsWatch(*place.method_)) --levels_.watchers;
  }
  if (place.line_ == nullptr) return;
  account.levels.queued_bytes -= place.bytes_;
  levels_.queued_bytes -= place.bytes_;
  Line& line = *place.line_;
  if (place.wake_) {
    line.waiting.erase(place.position_);
  } else {
    line.running -= Weight(place);
  }
  while (!line.waiting.empty() && Fits(Weight(*line.waiting.front()), line.running, kWindow)) {
    Place& next = *line.waiting.front();
    line.waiting.pop_front();
    line.running += Weight(next);
    std::exchange(next.wake_, nullptr)();
  }
}

void Limits::Tidy() {
  std::lock_guard lock(mutex_);
  std::erase_if(accounts_, [now = Clock::now()](const auto& entry) {
    return entry.second.places == 0 && entry.second.paid_until <= now;
  });
}

Limits::Levels Limits::levels() const {
  std::lock_guard lock(mutex_);
  return levels_;
}

}  // namespace present::server
