#include "daemon/server/quota.h"

#include <fmt/core.h>

#include <utility>

#include "daemon/run/logs.h"
#include "daemon/server/metrics.h"
#include "daemon/store/wait.h"

namespace present::server {

absl::Status Quota::Reserve(const std::string& owner, std::int64_t bytes) {
  if (limit_ == 0) return absl::OkStatus();
  std::lock_guard lock(mutex_);
  Estimate& estimate = estimates_[owner];
  if (estimate.total() + bytes <= limit_) {
    estimate.reserved += bytes;
    return absl::OkStatus();
  }
  busy_.insert(owner);
  return metrics_.Refuse(
      Limit::kStorage,
      fmt::format("this owner may store {} bytes (--owner-storage), has about {}, and sent {} "
                  "more; delete a Session or a Person",
                  limit_, estimate.total(), bytes));
}

void Quota::Settle(const std::string& owner, std::int64_t reserved, bool succeeded) {
  if (limit_ == 0) return;
  std::lock_guard lock(mutex_);
  Estimate& estimate = estimates_[owner];
  estimate.reserved -= reserved;
  if (succeeded) estimate.written += reserved;
  if (estimate.total() > limit_ / 2) busy_.insert(owner);
}

absl::Status Quota::Measure() {
  if (limit_ == 0) return absl::OkStatus();
  if (const auto now = std::chrono::steady_clock::now(); now >= measure_all_at_) {
    measure_all_at_ = now + std::chrono::minutes(1);
    return Measure("");
  }
  std::unique_lock lock(mutex_);
  const std::unordered_set<std::string> busy = std::exchange(busy_, {});
  lock.unlock();
  absl::Status status;
  for (const std::string& owner : busy) status.Update(Measure(owner));
  return status;
}

absl::Status Quota::Measure(const std::string& owner) {
  // What was written before the stores are read is in what they give.
  std::unordered_map<std::string, Estimate> found;
  std::unique_lock lock(mutex_);
  if (owner.empty()) {
    found = estimates_;
  } else {
    found[owner] = estimates_[owner];
  }
  lock.unlock();
  for (auto& [name, estimate] : found) estimate.measured = 0;
  for (store::Store* store : {&stores_.sessions, &stores_.persons}) {
    absl::Status status = store::ReadAndWait(*store, [&](store::Snapshot& snapshot) {
      snapshot.ScanOwners(owner, [&](const store::Usage& usage) {
        if (owner.empty() || usage.owner == owner) found[usage.owner].measured += usage.bytes;
        return owner.empty();
      });
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
  }
  lock.lock();
  for (const auto& [name, fresh] : found) {
    Estimate& estimate = estimates_[name];
    estimate.measured = fresh.measured;
    estimate.written -= fresh.written;
    if (estimate.total() == 0) estimates_.erase(name);
  }
  return absl::OkStatus();
}

}  // namespace present::server
