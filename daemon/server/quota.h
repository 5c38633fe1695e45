// How much each owner may store.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "absl/status/status.h"

namespace present::run {
struct Stores;
}

namespace present::server {

class Metrics;

// Works from an estimate, so that no write waits for a read: what the stores held when they were
// last measured, and the requests since. Thread-safe.
class Quota {
 public:
  // A `limit` of 0 is none.
  Quota(std::int64_t limit, const run::Stores& stores, Metrics& metrics)
      : limit_(limit), stores_(stores), metrics_(metrics) {}

  absl::Status Reserve(const std::string& owner, std::int64_t bytes);
  // Ends any write, with what it had reserved.
  void Settle(const std::string& owner, std::int64_t reserved, bool succeeded);

  // Measures the owners that are near the limit and have written, or tried to. At first, and then
  // once a minute, it measures all, to find what retention and other daemons have changed. For one
  // thread at a time, which it blocks.
  absl::Status Measure();

 private:
  struct Estimate {
    std::int64_t total() const { return measured + written + reserved; }

    std::int64_t measured = 0;
    std::int64_t written = 0;
    std::int64_t reserved = 0;
  };

  // An empty `owner` stands for all.
  absl::Status Measure(const std::string& owner);

  const std::int64_t limit_;
  const run::Stores& stores_;
  Metrics& metrics_;
  std::chrono::steady_clock::time_point measure_all_at_;
  std::mutex mutex_;
  std::unordered_map<std::string, Estimate> estimates_;
  std::unordered_set<std::string> busy_;
};

}  // namespace present::server
