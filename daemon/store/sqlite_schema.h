// The embedded store's format.
#pragma once

#include "absl/status/statusor.h"
#include "daemon/store/sqlite_connection.h"

namespace present::store {

inline constexpr int kFormatVersion = 1;

// Gives whether the file is still empty. One of a newer format, or of another program, is
// FAILED_PRECONDITION.
absl::StatusOr<bool> CheckFormat(Connection& db);

// Sets up the one writing connection, and the tables of a new file. A file that fails CheckFormat
// is left as it is.
absl::Status PrepareForWriting(Connection& db);

}  // namespace present::store
