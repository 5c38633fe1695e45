// What a watch of the main view says of the thoughts and progress notes that it does not show.
#pragma once

#include <cstdint>

#include "daemon/replay/excerpt.h"
#include "daemon/run/names.h"
#include "daemon/store/snapshot.h"
#include "present/v1/replay.pb.h"

namespace present::replay {

// `entries` is the main view of `range`. This adds the statuses that follow them to `reply`.
//
// A live watch gets each status in its turn: the entries are cut before the first that follows
// one, and that entry's sequence is given. Otherwise it gets those that still hold, and 0 is given.
std::int64_t AddStatuses(store::Snapshot& snapshot, const run::Name& parent, store::Range range,
                         bool live, Excerpt& entries, v1::WatchResponse& reply);

}  // namespace present::replay
