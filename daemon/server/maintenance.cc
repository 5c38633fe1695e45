#include "daemon/server/maintenance.h"

#include <fmt/core.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "absl/strings/escaping.h"
#include "daemon/backup/check.h"
#include "daemon/backup/restore.h"
#include "daemon/server/data_dir.h"

namespace present::server {
namespace {

// Root can read the backup, but what it wrote would be closed to the daemon's user.
absl::Status BecomeOwnerOf(const std::filesystem::path& dir) {
  struct stat about = {};
  if (geteuid() != 0 || stat(dir.c_str(), &about) != 0 || about.st_uid == 0 ||
      (setgroups(0, nullptr) == 0 && setgid(about.st_gid) == 0 && setuid(about.st_uid) == 0)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      fmt::format("cannot become the owner of {}: {}", dir.string(), std::strerror(errno)));
}

absl::Status CheckFolder(const Flags& flags) {
  const absl::StatusOr<std::vector<backup::FileReport>> reports = backup::Check(flags.check);
  if (!reports.ok()) return reports.status();
  bool sound = true;
  for (const backup::FileReport& report : *reports) {
    if (report.faults.empty()) {
      fmt::print("{}: ok{}{}\n", report.file, report.summary.empty() ? "" : ", ", report.summary);
    }
    for (const std::string& fault : report.faults) {
      // A damaged name can hold any byte.
      fmt::print("{}: {}\n", report.file, absl::CHexEscape(fault));
      sound = false;
    }
  }
  return sound ? absl::OkStatus() : absl::DataLossError(flags.check + " did not pass the check");
}

absl::Status RestoreBackup(const Flags& flags) {
  if (!flags.database.empty()) {
    return absl::InvalidArgumentError(
        "--restore fills the embedded store; leave out --database, or use PostgreSQL's own tools");
  }
  const std::filesystem::path& dir = flags.data_dir;
  absl::StatusOr<backup::OpenBackup> backup = backup::OpenBackup::Open(flags.restore);
  if (!backup.ok()) return backup.status();
  if (absl::Status status = backup::CheckIsNoBackup(dir); !status.ok()) return status;
  if (absl::Status status = BecomeOwnerOf(dir); !status.ok()) return status;
  if (absl::Status status = ClaimDataDir(dir); !status.ok()) return status;
  const absl::StatusOr<std::filesystem::path> aside = backup->RestoreInto(dir, flags.keep_tokens);
  if (!aside.ok()) return aside.status();

  fmt::print("Restored the backup of {} into {}.\n", backup->time(), dir.string());
  fmt::print("Later writes are gone, and later deletions are undone: delete those again.\n");
  fmt::print(
      "{}\n",
      flags.keep_tokens
          ? "Its tokens work, even those that were revoked later: revoke those again."
          : "Its tokens were dropped, as some may have been revoked; --keep-tokens keeps them.");
  fmt::print("admin.token is not part of a backup: the folder keeps its own, or gets a new one.\n");
  if (!aside->empty()) {
    fmt::print("The stores that it replaced are in {}.\n", aside->string());
    fmt::print("No deletion reaches them: remove that folder once you are sure.\n");
  }
  return absl::OkStatus();
}

}  // namespace

int Maintain(const Flags& flags) {
  // A file size limit is then an error, after which a restore tidies up.
  std::signal(SIGXFSZ, SIG_IGN);
  const absl::Status status = flags.check.empty() ? RestoreBackup(flags) : CheckFolder(flags);
  std::fflush(stdout);
  if (!status.ok()) fmt::print(stderr, "presentd: {}\n", std::string(status.message()));
  return status.ok() ? 0 : 1;
}

}  // namespace present::server
