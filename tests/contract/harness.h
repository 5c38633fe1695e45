// Drives the contract from tests and benchmarks, without a daemon.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "daemon/contract/catalog.h"

namespace present::contract {

// Where the build stages plugins: "plugins" or "examples".
std::filesystem::path Staged(std::string_view name);
std::filesystem::path SourceFile(std::string_view path);
std::string Contents(const std::filesystem::path& file);

// The ten block types.
const Contract& BuiltIn();

// These wait for the outcome.
absl::StatusOr<Verdict> Validate(const Contract& contract, std::string_view arguments);
absl::StatusOr<std::string> Render(const Contract& contract, std::string_view arguments);

// A response with these blocks.
std::string With(std::string_view blocks);
// `text` as a JSON string.
std::string Quoted(std::string_view text);
std::string Repeat(std::string_view text, int times, std::string_view separator = "");

// A plugin folder that is removed at the end of its scope.
class PluginFolder {
 public:
  PluginFolder();
  PluginFolder(const PluginFolder&) = delete;
  ~PluginFolder();

  const std::filesystem::path& path() const { return path_; }
  // `name` is relative, such as "note/schema.json". An existing file is overwritten in place.
  void Write(const std::filesystem::path& name, std::string_view contents) const;
  // Writes a schema.json with these properties, all optional. `runs` is more members of x-plugin.
  void Declare(std::string_view type, std::string_view properties,
               std::string_view runs = "") const;

 private:
  std::filesystem::path path_;
};

}  // namespace present::contract
