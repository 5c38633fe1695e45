// The calls that a store has not finished.
#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

#include "daemon/store/store.h"

namespace present::store {

// Thread-safe.
class Pending {
 public:
  // Counts the call until `done` has run, and has let go of what it holds.
  Store::Done Track(Store::Done done) {
    std::lock_guard lock(mutex_);
    ++count_;
    return [this, done = std::move(done)](absl::Status status) mutable {
      std::exchange(done, nullptr)(std::move(status));
      std::lock_guard lock(mutex_);
      if (--count_ == 0) idle_.notify_all();
    };
  }

  // Also waits for what they start: a write that is done may start a read, and a read a write.
  void Wait() {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [this] { return count_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable idle_;
  int count_ = 0;
};

}  // namespace present::store
