#include "daemon/store/postgres/postgres.h"

#include "daemon/store/postgres/factories.h"
#include "daemon/store/postgres/schema.h"

namespace present::store::postgres {
namespace {

constexpr char kSessions[] = "present_sessions";
constexpr char kPersons[] = "present_persons";
constexpr char kTokens[] = "present_tokens";

}  // namespace

absl::StatusOr<Stores> Open(const Options& options) {
  if (absl::Status status = CheckUrl(options.url); !status.ok()) return status;
  const auto database = std::make_shared<Database>(options.url, options.on_health);
  if (absl::Status status = database->monitor.Health(); !status.ok()) return status;
  // A migration, or the wait for another daemon's, takes as long as it takes.
  Connection db(std::chrono::hours(24));
  database->monitor.Open(db);
  for (const char* schema : {kSessions, kPersons, kTokens}) {
    absl::Status status = Migrate(db, schema, schema == kTokens ? TokenSteps() : LogSteps());
    if (!status.ok()) return status;
  }
  return Stores{NewLogStore(database, kSessions, options.clock, options.on_commit.sessions),
                NewLogStore(database, kPersons, options.clock, options.on_commit.persons),
                NewTokenStore(database, kTokens)};
}

}  // namespace present::store::postgres
