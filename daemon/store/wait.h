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

// Reads a snapshot, and waits for the result.
inline absl::Status ReadAndWait(Store& store, absl::FunctionRef<absl::Status(Snapshot&)> read) {
  return Wait([&](Store::Done done) { store.Read(read, std::move(done)); });
}

}  // namespace present::store
