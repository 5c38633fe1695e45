// The embedded store.
#pragma once

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"
#include "daemon/store/commit.h"
#include "daemon/store/sqlite_files.h"
#include "daemon/store/store.h"

namespace present::store {

// Opens or creates `file`, which no other program may write. An error names it.
absl::StatusOr<std::unique_ptr<Store>> OpenSqlite(const std::filesystem::path& file, Clock clock,
                                                  FileWrapper wrap = nullptr,
                                                  CommitListener on_commit = nullptr);

}  // namespace present::store
