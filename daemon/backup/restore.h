// Putting a backup into a data folder.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/backup/manifest.h"

namespace present::backup {

// A backup whose files are open, so that the process can become a user who may not read them.
class OpenBackup {
 public:
  static absl::StatusOr<OpenBackup> Open(const std::filesystem::path& folder);

  const std::string& time() const { return manifest_.time; }

  // Copies the backup into `dir`, which this process has claimed, and checks the copy. Only then
  // does it move the stores of `dir` to a new folder inside it. Gives that folder, or an empty path
  // if there were none.
  absl::StatusOr<std::filesystem::path> RestoreInto(const std::filesystem::path& dir,
                                                    bool keep_tokens);

 private:
  absl::Status CopyAndCheck(const std::filesystem::path& folder);

  Manifest manifest_;
  std::map<std::string, std::ifstream> files_;
};

// Serving from a backup would change it, and bring its tokens back.
absl::Status CheckIsNoBackup(const std::filesystem::path& dir);

// Also refuses a data folder whose restore was cut short.
absl::Status CheckFitToServe(const std::filesystem::path& dir);

}  // namespace present::backup
