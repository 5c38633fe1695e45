#include "daemon/backup/restore.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <sstream>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "daemon/backup/check.h"

namespace present::backup {
namespace {

namespace fs = std::filesystem;

// The copy, until it has been checked.
constexpr char kCopyFolder[] = "restore.tmp";
// Exists while the data folder may hold a mix of old and new files.
constexpr char kUnfinishedFile[] = "restore.unfinished";

bool Exists(const fs::path& path) { return ::access(path.c_str(), F_OK) == 0; }

// These throw, as std::filesystem does.
void Require(bool done, const char* what, const fs::path& path) {
  if (!done) throw fs::filesystem_error(what, path, {errno, std::generic_category()});
}

void Sync(const fs::path& path) { Require(local::Sync(path), "cannot sync", path); }

void Write(const fs::path& path, std::istream& from) {
  std::ofstream to(path, std::ios::binary);
  while (from && to) to << NextPiece(from);
  Require(to.flush().good(), "cannot write", path);
  Sync(path);
}

void Write(const fs::path& path, const std::string& text) {
  std::istringstream from(text);
  Write(path, from);
}

// The new folder is a data folder itself, which a daemon can serve.
fs::path SetStoresAside(const fs::path& dir) {
  fs::path aside;
  for (const std::string_view store : kStoreFiles) {
    for (const char* suffix : {"", "-wal", "-shm", "-journal"}) {
      const std::string file = std::string(store) + suffix;
      if (!Exists(dir / file)) continue;
      if (aside.empty()) {
        std::string name =
            dir / absl::FormatTime("replaced-%Y%m%d-%H%M-XXXXXX", absl::Now(), absl::UTCTimeZone());
        Require(mkdtemp(name.data()) != nullptr, "cannot create", name);
        aside = name;
        Write(aside / local::kLockFile, "");
      }
      fs::rename(dir / file, aside / file);
    }
  }
  if (!aside.empty()) Sync(aside);
  return aside;
}

}  // namespace

absl::StatusOr<OpenBackup> OpenBackup::Open(const fs::path& folder) {
  absl::StatusOr<Manifest> manifest = Manifest::Read(folder);
  if (absl::IsNotFound(manifest.status()) && Exists(folder)) {
    return absl::FailedPreconditionError(
        fmt::format("{} is not a whole backup: it has no {}", folder.string(), kManifestFile));
  }
  if (!manifest.ok()) return manifest.status();
  OpenBackup backup;
  backup.manifest_ = *std::move(manifest);
  for (const auto& [name, digest] : backup.manifest_.digests) {
    std::ifstream& file = backup.files_[name];
    file.open(folder / name, std::ios::binary);
    if (!file) {
      return absl::FailedPreconditionError(
          fmt::format("cannot read {}: {}", (folder / name).string(), std::strerror(errno)));
    }
  }
  return backup;
}

absl::Status OpenBackup::CopyAndCheck(const fs::path& folder) {
  fs::remove_all(folder);
  fs::create_directory(folder);
  for (auto& [name, file] : files_) Write(folder / name, file);
  Write(folder / kManifestFile, manifest_.Text());
  const absl::StatusOr<std::vector<FileReport>> reports = Check(folder);
  if (!reports.ok()) return reports.status();
  for (const FileReport& report : *reports) {
    if (report.faults.empty()) continue;
    return absl::DataLossError(
        fmt::format("nothing was restored, as the backup does not pass --check: {}: {}",
                    report.file, report.faults[0]));
  }
  return absl::OkStatus();
}

absl::StatusOr<fs::path> OpenBackup::RestoreInto(const fs::path& dir, bool keep_tokens) {
  const fs::path copy = dir / kCopyFolder;
  const absl::Cleanup remove_copy = [&] {
    std::error_code ignored;
    fs::remove_all(copy, ignored);
  };
  try {
    if (absl::Status status = CopyAndCheck(copy); !status.ok()) return status;
    Write(dir / kUnfinishedFile, "");
    Sync(dir);
    fs::path aside = SetStoresAside(dir);
    for (const auto& [name, file] : files_) {
      if (keep_tokens || name != local::kTokensFile) fs::rename(copy / name, dir / name);
    }
    Sync(dir);
    fs::remove(dir / kUnfinishedFile);
    Sync(dir);
    return aside;
  } catch (const fs::filesystem_error& error) {
    return absl::FailedPreconditionError(error.what());
  }
}

absl::Status CheckIsNoBackup(const fs::path& dir) {
  if (!Manifest::Read(dir).ok()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      dir.string() +
      " is a backup, not a data folder; give it to --restore, with another --data-dir");
}

absl::Status CheckFitToServe(const fs::path& dir) {
  if (!Exists(dir / kUnfinishedFile)) return CheckIsNoBackup(dir);
  return absl::FailedPreconditionError(
      fmt::format("a restore into {} was cut short; run it again", dir.string()));
}

}  // namespace present::backup
