#include "daemon/server/data_dir.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "daemon/json/text.h"
#include "daemon/local/data_dir.h"
#include "daemon/run/digest.h"
#include "daemon/run/names.h"

namespace present::server {
namespace {

using local::Sync;

absl::Status Cannot(std::string_view verb, const std::filesystem::path& path, int error = errno) {
  return absl::FailedPreconditionError(
      fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(error)));
}

// A new folder outlives a power cut only once its parent is synced.
absl::Status Create(const std::filesystem::path& dir) {
  if (access(dir.c_str(), F_OK) == 0) return absl::OkStatus();
  if (absl::Status status = Create(dir.parent_path()); !status.ok()) return status;
  if ((mkdir(dir.c_str(), S_IRWXU) != 0 && errno != EEXIST) || !Sync(dir.parent_path())) {
    return Cannot("create", dir);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ClaimDataDir(const std::filesystem::path& dir) {
  // Every file in it is private, the socket included: its permissions are its credential.
  umask(S_IRWXG | S_IRWXO);
  if (dir.empty()) return absl::InvalidArgumentError("--data-dir is empty");
  if (absl::Status status = Create(std::filesystem::absolute(dir)); !status.ok()) return status;
  struct stat about = {};
  if (stat(dir.c_str(), &about) != 0) return Cannot("read", dir);
  if (!S_ISDIR(about.st_mode)) return Cannot("use", dir, ENOTDIR);
  if ((about.st_mode & S_ISVTX) != 0) {
    return absl::FailedPreconditionError(
        dir.string() + " is shared between users; give presentd a folder of its own");
  }
  if (chmod(dir.c_str(), S_IRWXU) != 0) return Cannot("make private", dir);
  const std::filesystem::path lock = dir / local::kLockFile;
  const int file = open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return Cannot("open", lock);
  if (flock(file, LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
  if (errno != EWOULDBLOCK) return Cannot("lock", lock);
  return absl::FailedPreconditionError(
      fmt::format("another presentd is already running on {}; stop it, or give another --data-dir",
                  dir.string()));
}

absl::StatusOr<std::string> AdminToken(const std::filesystem::path& dir) {
  const std::filesystem::path path = dir / local::kTokenFile;
  if (access(path.c_str(), F_OK) != 0) {
    const absl::StatusOr<std::string> token = run::NewSecret();
    if (!token.ok()) return token.status();
    const std::filesystem::path draft = path.string() + ".new";
    if (!(std::ofstream(draft) << *token << '\n'
                               << std::flush) ||
        !Sync(draft) || rename(draft.c_str(), path.c_str()) != 0 || !Sync(dir)) {
      return Cannot("write", path);
    }
  }
  std::ifstream file(path);
  if (!file) return Cannot("read", path);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  const std::string_view token = json::Trim(text);
  if (token.size() < 16 || !run::IsCallId(token)) {
    return absl::FailedPreconditionError(
        path.string() + " must hold 16-256 printable ASCII characters; delete it to get a new one");
  }
  return std::string(token);
}

}  // namespace present::server
