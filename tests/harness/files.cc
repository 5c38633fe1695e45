#include "tests/harness/files.h"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace present::harness {

namespace fs = std::filesystem;

fs::path SourcePath(std::string_view relative) { return fs::path(PRESENT_SOURCE_DIR) / relative; }

fs::path BuildPath(std::string_view relative) { return fs::path(PRESENT_BUILD_DIR) / relative; }

std::string ReadFile(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

void WriteFile(const fs::path& path, std::string_view content) {
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << content << std::flush)) {
    throw std::system_error(errno, std::generic_category(), path.string());
  }
}

TempDir::TempDir(const fs::path& parent) {
  std::string name = parent / "present-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), name);
  }
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace present::harness
