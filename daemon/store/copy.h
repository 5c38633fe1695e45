// Copying everything from one set of stores to another.
#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "daemon/store/stores.h"

namespace present::store {

struct Copied {
  std::int64_t logs = 0;
  std::int64_t entries = 0;
  std::int64_t tokens = 0;
  // The logs that an earlier copy had finished.
  std::int64_t logs_there = 0;
};

// Copies every record as it is, so that sequences, cursors, retries and tokens go on. Nothing may
// write to `from` meanwhile. Each log appears whole or not at all, and after a failure another call
// goes on from there. A name that `to` has for other entries is ALREADY_EXISTS. It blocks.
absl::StatusOr<Copied> CopyAll(
    const Stores& from, const Stores& to,
    const std::function<void(std::int64_t bytes, std::int64_t total)>& on_progress);

}  // namespace present::store
