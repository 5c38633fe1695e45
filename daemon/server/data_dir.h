// Taking the data folder.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace present::server {

// Creates the folder if need be, makes it private, and locks it until this process ends.
absl::Status ClaimDataDir(const std::filesystem::path& dir);

// Reads admin.token, which it makes at first start.
absl::StatusOr<std::string> AdminToken(const std::filesystem::path& dir);

}  // namespace present::server
