// Files for tests and benchmarks. The harness throws when it fails, which fails the test.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace present::harness {

// A path below the root of the repository, or of the build.
std::filesystem::path SourcePath(std::string_view relative);
std::filesystem::path BuildPath(std::string_view relative);

std::string ReadFile(const std::filesystem::path& path);
// Makes the folders above the file.
void WriteFile(const std::filesystem::path& path, std::string_view content);

// A new private folder, removed with this object.
class TempDir {
 public:
  explicit TempDir(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace present::harness
