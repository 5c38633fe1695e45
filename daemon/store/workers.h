// Threads for work that blocks.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace present::store {

// Thread-safe. Tasks start in order. The destructor waits for all, and for those that they post.
class Workers {
 public:
  // Is given the index of its thread.
  using Task = absl::AnyInvocable<void(std::size_t)>;

  explicit Workers(std::size_t count);
  ~Workers();

  void Post(Task task);

 private:
  void Work(std::size_t index);

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Task> tasks_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace present::store
