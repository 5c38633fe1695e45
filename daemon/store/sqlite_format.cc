#include "daemon/store/sqlite_format.h"

#include <fmt/core.h>

#include "daemon/store/sqlite_files.h"

namespace present::store {

absl::StatusOr<bool> CheckFormat(Connection& db, const Format& format) {
  const std::int64_t version = db.Number("PRAGMA user_version");
  const std::int64_t application = db.Number("PRAGMA application_id");
  const bool is_new = db.Number("SELECT count(*) FROM sqlite_schema") == 0;
  if (absl::Status status = db.Finish(); !status.ok()) return status;
  if (!is_new && application != format.application_id) {
    return absl::FailedPreconditionError(fmt::format("it is not a presentd {}", format.noun));
  }
  if (version > format.version) {
    return absl::FailedPreconditionError(
        fmt::format("it has {} format {}, and this presentd reads formats up to {}; run the "
                    "newer presentd that wrote it",
                    format.noun, version, format.version));
  }
  return is_new;
}

absl::Status PrepareForWriting(Connection& db, const Format& format) {
  const absl::StatusOr<bool> is_new = CheckFormat(db, format);
  if (!is_new.ok()) return is_new.status();
  if (*is_new) SetUpPages(db);
  db.Script(
      fmt::format("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                  "PRAGMA temp_store = MEMORY; PRAGMA max_page_count = {}; {}",
                  kMaxPages, format.settings));
  if (*is_new) {
    db.Script(fmt::format("BEGIN; {} PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT",
                          format.tables, format.application_id, format.version));
  }
  // A killed daemon's last commit can be readable but not synced. A checkpoint syncs it before a
  // retry is told that it is stored.
  db.Script("PRAGMA wal_checkpoint(TRUNCATE)");
  return db.Finish();
}

}  // namespace present::store
