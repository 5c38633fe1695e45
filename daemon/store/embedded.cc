#include "daemon/store/embedded.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "daemon/local/data_dir.h"
#include "daemon/store/sqlite_store.h"

namespace present::store {
namespace {

constexpr char kMovedFile[] = "moved-to-postgresql";

}  // namespace

absl::StatusOr<Stores> OpenEmbedded(const std::filesystem::path& dir, const Clock& clock,
                                    const CommitListeners& on_commit) {
  if (WereMoved(dir)) {
    return absl::FailedPreconditionError(fmt::format(
        "the stores in {} were moved to PostgreSQL: start presentd with --database. To use them "
        "again as they were then, remove the file {} there",
        dir.string(), kMovedFile));
  }
  auto sessions = OpenSqlite(dir / local::kSessionsFile, clock, nullptr, on_commit.sessions);
  if (!sessions.ok()) return sessions.status();
  auto persons = OpenSqlite(dir / local::kPersonsFile, clock, nullptr, on_commit.persons);
  if (!persons.ok()) return persons.status();
  auto tokens = OpenSqliteTokens(dir / local::kTokensFile);
  if (!tokens.ok()) return tokens.status();
  return Stores{*std::move(sessions), *std::move(persons), *std::move(tokens)};
}

bool HasEmbedded(const std::filesystem::path& dir) {
  return access((dir / local::kSessionsFile).c_str(), F_OK) == 0;
}

bool WereMoved(const std::filesystem::path& dir) {
  return access((dir / kMovedFile).c_str(), F_OK) == 0;
}

absl::Status MarkAsMoved(const std::filesystem::path& dir) {
  if (std::ofstream(dir / kMovedFile) && local::Sync(dir)) return absl::OkStatus();
  return absl::FailedPreconditionError("cannot write " + (dir / kMovedFile).string());
}

}  // namespace present::store
