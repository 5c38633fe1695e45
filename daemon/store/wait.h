// Blocking on a store, for threads that may.
#pragma once

#include <future>

#include "daemon/store/store.h"

namespace present::store {

// Calls `start` with a Done, and waits for it.
template <class Start>
absl::Status Wait(Start start) {
  std::promise<absl::Status> promise;
  std::future<absl::Status> result = promise.get_future();
  start([promise = std::move(promise)](absl::Status status) mutable {
    promise.set_value(std::move(status));
  });
  return result.get();
}

}  // namespace present::store
