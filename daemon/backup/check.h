// Verifying a data folder or a backup.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace present::backup {

struct FileReport {
  std::string file;
  // What it holds, such as `2 logs, 17 entries`.
  std::string summary;
  // The first few, and then a count of the rest. None quotes content.
  std::vector<std::string> faults;
};

// Changes nothing in the folder, on which a daemon may be running. An error says that it is neither
// a data folder nor a backup.
absl::StatusOr<std::vector<FileReport>> Check(const std::filesystem::path& folder);

}  // namespace present::backup
