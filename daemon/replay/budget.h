// How much one read may scan.
#pragma once

#include <cstdint>

#include "daemon/store/records.h"

namespace present::replay {

// A long read would hold up a checkpoint, and so every write. This is about 30,000 short entries,
// or some tens of milliseconds.
class ReadBudget {
 public:
  // Counts an entry that was read. False once the budget is used up.
  bool Spend(const store::Entry& entry) {
    constexpr std::int64_t kCostOfReaching = 512;
    left_ -= kCostOfReaching + std::ssize(entry.text) + std::ssize(entry.titles) +
             std::ssize(entry.json);
    return left_ > 0;
  }

  // Counts a few entries that were looked up one by one.
  void SpendOnLookUps(std::size_t bytes) { left_ -= (32 << 10) + static_cast<std::int64_t>(bytes); }

 private:
  std::int64_t left_ = 16 << 20;
};

}  // namespace present::replay
