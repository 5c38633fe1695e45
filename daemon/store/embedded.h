// The embedded stores of a data folder.
#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "daemon/store/stores.h"

namespace present::store {

// Opens or creates them. It refuses stores that were moved: what was written to them would be lost
// to the other daemons, and a second move would bring back what was deleted or revoked since.
absl::StatusOr<Stores> OpenEmbedded(const std::filesystem::path& dir, const Clock& clock,
                                    const CommitListeners& on_commit = {});

// Whether the folder has stores, moved or not.
bool HasEmbedded(const std::filesystem::path& dir);
bool WereMoved(const std::filesystem::path& dir);

// A move marks the folder before it copies anything, and again at its end. In between no daemon may
// use the folder, on either store: a deletion would reach only one of two copies.
absl::Status MarkAsMoving(const std::filesystem::path& dir);
absl::Status CheckIsNotMoving(const std::filesystem::path& dir);
absl::Status MarkAsMoved(const std::filesystem::path& dir);

}  // namespace present::store
