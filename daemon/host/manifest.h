// Finds plugins on disk, and reads what each says about itself.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/json/document.h"

namespace present::host {

enum class Kind : std::uint8_t { kSchema, kLibrary, kProcess };

// A folder's schema.json, and the `x-plugin` object in it.
struct Manifest {
  std::filesystem::path folder;
  std::string type;
  std::string version;
  Kind kind = Kind::kSchema;
  std::filesystem::path library;
  std::vector<std::string> command;
  std::shared_ptr<const json::Document> schema;

  std::filesystem::path file() const { return folder / "schema.json"; }
};

absl::StatusOr<Manifest> ReadManifest(const std::filesystem::path& folder);

// The plugins in the subfolders of `folders`, sorted by type. A type may appear twice.
absl::StatusOr<std::vector<Manifest>> FindPlugins(std::span<const std::filesystem::path> folders);

// The error for a plugin that cannot be loaded.
absl::Status BadFile(const std::filesystem::path& file, std::string_view cause);

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& file);

// Whether `name` can be a block type or a violation's code.
bool IsIdentifier(std::string_view name);

}  // namespace present::host
