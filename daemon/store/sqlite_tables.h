// The embedded store's changes. Each runs inside the writer's transaction.
#pragma once

#include <string_view>
#include <vector>

#include "daemon/store/sqlite_connection.h"
#include "daemon/store/store.h"

namespace present::store::tables {

void Save(Connection& db, const Target& target, const Loaded& loaded, const Change& change);

void Trim(Connection& db, LogId log, std::int64_t through);

// Gives the log's id, which is new if `log` is 0.
LogId Stage(Connection& db, std::string_view owner, LogId log, const Batch& batch);
// False if the name is in use.
bool Name(Connection& db, const Log& log, std::string_view state);

// Hides a log until it is purged. Gives its id, or 0 if there is none of that name.
LogId Unname(Connection& db, const Key& key);
std::vector<LogId> UnnamedLogs(Connection& db);
// Removes a few milliseconds' worth of an unnamed log. True once it is gone.
bool PurgeSome(Connection& db, LogId log);

}  // namespace present::store::tables
