#include "daemon/local/data_dir.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

namespace present::local {

std::filesystem::path DefaultDataDir() {
  const char* xdg = std::getenv("XDG_DATA_HOME");
  // The XDG specification has a relative or empty path ignored.
  if (xdg != nullptr && *xdg == '/') return std::filesystem::path(xdg) / "presentd";
  const char* home = std::getenv("HOME");
  return std::filesystem::path(home != nullptr ? home : ".") / ".local/share/presentd";
}

bool Sync(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool synced = fsync(file) == 0;
  close(file);
  return synced;
}

SocketAddress::SocketAddress(const std::filesystem::path& data_dir)
    : folder_(open(data_dir.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {}

SocketAddress::~SocketAddress() {
  if (ok()) close(folder_);
}

std::string SocketAddress::uri() const {
  return "unix:/proc/self/fd/" + std::to_string(folder_) + "/" + kSocketFile;
}

}  // namespace present::local
