// One stored entry as readers get it.
#pragma once

#include <optional>

#include "daemon/run/names.h"
#include "daemon/store/snapshot.h"
#include "present/v1/entry.pb.h"

namespace present::replay {

// A result does not get its query here.
void ShowEntry(const run::Name& log, const store::Entry& entry, bool as_json, v1::Entry& out);

// Gives a result that has been shown its query.
void AddQuery(store::Snapshot& snapshot, store::LogId log, v1::Entry& out);

// The entry at `sequence`, if that is in `range`.
std::optional<store::Entry> FindEntry(store::Snapshot& snapshot, store::Range range,
                                      std::int64_t sequence);

}  // namespace present::replay
