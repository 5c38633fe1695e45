#include "daemon/store/embedded.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "daemon/local/data_dir.h"
#include "daemon/store/sqlite_store.h"

namespace present::store {
namespace {

constexpr char kMovingFile[] = "moving-to-postgresql";
constexpr char kMovedFile[] = "moved-to-postgresql";

// The files are made in order, each whole before the next. So a gap is a loss, and not a first
// start.
absl::Status CheckNoneIsLost(const std::filesystem::path& dir) {
  const auto has_tables = [&](std::string_view file) {
    std::error_code absent;
    const std::uintmax_t size = std::filesystem::file_size(dir / file, absent);
    return !absent && size > kPageSize;
  };
  const bool needs_persons = has_tables(local::kTokensFile);
  const bool needs_sessions = needs_persons || has_tables(local::kPersonsFile);
  for (const auto& [file, needed] :
       {std::pair<std::string_view, bool>(local::kSessionsFile, needs_sessions),
        {local::kPersonsFile, needs_persons}}) {
    if (needed && !has_tables(file)) {
      return absl::DataLossError(fmt::format(
          "{} is missing or empty, though the stores beside it are not: restore a backup, or give "
          "another --data-dir",
          (dir / file).string()));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Stores> OpenEmbedded(const std::filesystem::path& dir, const Clock& clock,
                                    const CommitListeners& on_commit) {
  if (WereMoved(dir)) {
    return absl::FailedPreconditionError(fmt::format(
        "the stores in {} were moved to PostgreSQL: start presentd with --database. To use them "
        "again as they were then, remove the file {} there",
        dir.string(), kMovedFile));
  }
  if (absl::Status status = CheckNoneIsLost(dir); !status.ok()) return status;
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

absl::Status MarkAsMoving(const std::filesystem::path& dir) {
  if (std::ofstream(dir / kMovingFile) && local::Sync(dir)) return absl::OkStatus();
  return absl::FailedPreconditionError("cannot write " + (dir / kMovingFile).string());
}

absl::Status CheckIsNotMoving(const std::filesystem::path& dir) {
  if (access((dir / kMovingFile).c_str(), F_OK) != 0) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      "a move of {} to PostgreSQL has not finished. To go on, run presentctl move again. To go "
      "back, delete what it copied from the database, and remove the file {} there",
      dir.string(), kMovingFile));
}

absl::Status MarkAsMoved(const std::filesystem::path& dir) {
  std::error_code error;
  std::filesystem::rename(dir / kMovingFile, dir / kMovedFile, error);
  if (!error && local::Sync(dir)) return absl::OkStatus();
  return absl::FailedPreconditionError("cannot write " + (dir / kMovedFile).string());
}

}  // namespace present::store
