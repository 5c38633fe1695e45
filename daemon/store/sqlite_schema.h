// The embedded store's format.
#pragma once

#include "absl/status/status.h"
#include "daemon/store/sqlite_connection.h"

namespace present::store {

inline constexpr int kFormatVersion = 1;

// Sets up the one writing connection, and the tables of a new file. A file of a newer format, or of
// another program, is FAILED_PRECONDITION and is left as it is.
absl::Status PrepareForWriting(Connection& db);

}  // namespace present::store
