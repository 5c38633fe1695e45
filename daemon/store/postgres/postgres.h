// The stores in PostgreSQL, which any number of daemons may share.
#pragma once

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/store/stores.h"

namespace present::store::postgres {

struct Options {
  // `postgresql://…`. No error quotes it.
  std::string url;
  CommitListeners on_commit;
  // Optional. Told when the database stops taking writes, and with OK when it takes them again.
  std::function<void(const absl::Status&)> on_health;
  // For tests, in place of the server's clock.
  Clock clock;
};

// Creates or migrates the schemas. The database has to be there now; from then on the stores
// connect again by themselves.
absl::StatusOr<Stores> Open(const Options& options);

}  // namespace present::store::postgres
