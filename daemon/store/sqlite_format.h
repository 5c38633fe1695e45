// What a SQLite file of ours says that it is, and how it is opened for writing.
#pragma once

#include "absl/status/statusor.h"
#include "daemon/store/sqlite_connection.h"

namespace present::store {

struct Format {
  const char* noun;
  int application_id;
  int version;
  // The SQL that a new file starts with.
  const char* tables;
  // Pragmas for the writing connection, beyond those that make it durable.
  const char* settings;
};

// Gives whether the file is still empty. One of a newer version, or of another format, is
// FAILED_PRECONDITION.
absl::StatusOr<bool> CheckFormat(Connection& db, const Format& format);

// Sets up the one writing connection, and the tables of a new file. A file that fails CheckFormat
// is left as it is.
absl::Status PrepareForWriting(Connection& db, const Format& format);

}  // namespace present::store
