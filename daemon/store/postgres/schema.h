// The format of the stores in PostgreSQL.
#pragma once

#include <span>

#include "daemon/store/postgres/connection.h"

namespace present::store::postgres {

// Step N takes a schema from format N to N + 1.
using Steps = std::span<const char* const>;

Steps LogSteps();
Steps TokenSteps();

// Creates the schema or takes the steps that it lacks, once however many daemons try together. A
// newer format is FAILED_PRECONDITION, and is left as it is.
absl::Status Migrate(Connection& db, const char* schema, Steps steps);

}  // namespace present::store::postgres
