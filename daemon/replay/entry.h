// One stored entry as readers get it.
#pragma once

#include "daemon/run/names.h"
#include "daemon/store/snapshot.h"
#include "present/v1/entry.pb.h"

namespace present::replay {

// Fills what an entry and a search hit have in common.
template <class Out>
void Locate(const run::Name& log, const store::Entry& entry, Out& out);

// Fills all but its text, a response's content and a result's query.
void ShowDetails(const run::Name& log, const store::Entry& entry, v1::Entry& out);

// Gives a result that has been shown its query.
void AddQuery(store::Snapshot& snapshot, store::LogId log, v1::Entry& out);

}  // namespace present::replay
