// What time does to logs. Both functions block.
#pragma once

#include <functional>
#include <stop_token>

#include "daemon/run/names.h"
#include "daemon/store/store.h"

namespace present::run {

// Ends, as interrupted, the runs whose deadline has passed.
absl::Status EndLapsedRuns(store::Store& store, const Family& family);

// Trims from the start of each log the runs that ended before a cutoff, which `cutoff_at` gives for
// the store's time. It stops at the first run that is open or newer, and keeps whatever overlaps
// that one.
absl::Status TrimOldRuns(store::Store& store,
                         const std::function<store::Micros(store::Micros)>& cutoff_at,
                         std::stop_token stop = {});

}  // namespace present::run
