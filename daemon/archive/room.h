// The memory that imports hold between their requests, which no other limit counts.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "absl/status/status.h"

namespace present::archive {

// Thread-safe.
class Room {
 public:
  // Changes what one of an owner's imports holds from `held` to `bytes`, and updates `held`. Only
  // growth can fail.
  absl::Status Hold(const std::string& owner, std::int64_t& held, std::int64_t bytes);

 private:
  std::mutex mutex_;
  std::map<std::string, std::int64_t> owners_;
  std::int64_t all_ = 0;
};

}  // namespace present::archive
