// How a store reports its commits.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>

namespace present::store {

// One transaction of writes.
struct Commit {
  std::size_t writes = 0;
  // From its beginning until it was synced, or failed.
  std::chrono::steady_clock::duration time{};
  bool ok = true;
};

// Is called on any of the store's threads, before the writes are done, and does not block.
using CommitListener = std::function<void(const Commit&)>;

}  // namespace present::store
