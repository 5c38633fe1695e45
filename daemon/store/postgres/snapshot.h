// The PostgreSQL store's queries.
#pragma once

#include <vector>

#include "daemon/store/postgres/connection.h"
#include "daemon/store/store.h"

namespace present::store::postgres {

// What a write finds in the database.
struct Found {
  Loaded loaded;
  // Of the log, or an unused one if there is no such log.
  LogId id = 0;
};

// Loads all the targets in one statement, with the time by the server's clock.
std::vector<Found> Load(Connection& db, const std::vector<const Target*>& targets);

// Reads through a connection that is in a transaction. Without a clock it asks the server's.
absl::Status Read(Connection& db, const Clock& clock,
                  absl::FunctionRef<absl::Status(Snapshot&)> read);

}  // namespace present::store::postgres
