#include "daemon/backup/check.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "daemon/backup/manifest.h"
#include "daemon/backup/restore.h"
#include "daemon/run/entries.h"
#include "daemon/store/sqlite_files.h"
#include "daemon/store/sqlite_schema.h"
#include "daemon/store/sqlite_snapshot.h"

namespace present::backup {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFaults = 20;

class Findings {
 public:
  void Add(std::string fault) {
    if (++count_ <= kMostFaults) faults_.push_back(std::move(fault));
  }

  FileReport Report(std::string_view file) {
    if (count_ > kMostFaults) faults_.push_back(fmt::format("and {} more", count_ - kMostFaults));
    return {std::string(file), std::move(summary), std::move(faults_)};
  }

  std::string summary;

 private:
  std::vector<std::string> faults_;
  std::size_t count_ = 0;
};

// Gives the number of its entries.
std::int64_t CheckLog(store::Snapshot& snapshot, const store::Log& log,
                      absl::FunctionRef<void(const std::string&)> fault) {
  std::int64_t last = log.trimmed, count = 0, bytes = 0, run_first = 0;
  const auto expect = [&](std::int64_t sequence) {
    if (sequence == last + 2) {
      fault(fmt::format("entry {} is missing", last + 1));
    } else if (sequence > last + 2) {
      fault(fmt::format("entries {} to {} are missing", last + 1, sequence - 1));
    } else if (sequence <= last) {
      fault(fmt::format("entry {} is out of place", last));
    }
    last = sequence;
  };
  snapshot.ScanEntries({.log = log.id}, [&](const store::Entry& entry) {
    expect(entry.sequence);
    ++count;
    bytes += entry.bytes();
    if (entry.checksum != run::ChecksumOf(entry)) {
      fault(fmt::format("entry {} does not match its checksum", last));
    } else if (std::exchange(run_first, entry.run_first) != entry.run_first) {
      const std::optional<store::Run> run = snapshot.FindRun(log.id, entry.run);
      if (!run || run->first != run_first || run->last < last) {
        fault(fmt::format("the run of entry {} is missing or wrong", last));
      }
    }
    snapshot.ScanParts(log.id, last, 0, [&](const store::Part& part) {
      bytes += std::ssize(part.json);
      if (part.checksum != run::ChecksumOf(part)) {
        fault(fmt::format("the rows of entry {} from {} on do not match their checksum", last,
                          part.offset));
      }
      return true;
    });
    return true;
  });
  expect(log.head + 1);
  // Only this shows that a part is missing.
  if (bytes != log.bytes)
    fault(fmt::format("it has {} bytes, and should have {}", bytes, log.bytes));
  return count;
}

void CheckLogs(store::Connection& db, const std::string& family, Findings& findings) {
  const store::Clock no_clock = [] { return store::Micros{0}; };
  store::SqliteSnapshot snapshot(db, no_clock);
  std::int64_t logs = 0, entries = 0;
  // Not ScanLogs, which would not see a log that has lost its head.
  store::Rows names = db.Query("SELECT owner, name FROM logs WHERE name NOT NULL");
  for (store::Key key; names.Next(key.owner, key.name); ++logs) {
    const auto fault = [&](const std::string& what) {
      findings.Add(fmt::format("{}/{} of owner {}: {}", family, key.name, key.owner, what));
    };
    if (const std::optional<store::Log> log = snapshot.FindLog(key)) {
      entries += CheckLog(snapshot, *log, fault);
    } else {
      fault("its head is missing");
    }
  }
  findings.summary = fmt::format("{} {}, {} {}", logs, logs == 1 ? "log" : "logs", entries,
                                 entries == 1 ? "entry" : "entries");
}

absl::Status CheckDatabase(const fs::path& file, Findings& findings) {
  const bool holds_logs = file.filename() != local::kTokensFile;
  const store::Files files(nullptr);
  store::Connection db(file, files.name(), store::Connection::Access::kUntouched);
  db.Script("PRAGMA busy_timeout = 1000; PRAGMA temp_store = MEMORY");
  if (holds_logs) {
    const absl::StatusOr<bool> is_new = store::CheckFormat(db, store::kLogFormat);
    if (!is_new.ok()) return is_new.status();
    if (*is_new) return absl::DataLossError("it is empty");
  }
  db.Run("BEGIN");
  {
    store::Rows rows = db.Query("PRAGMA integrity_check");
    for (std::string line; rows.Next(line);) {
      if (line != "ok") findings.Add("SQLite: " + line.substr(0, 400));
    }
  }
  if (holds_logs) CheckLogs(db, file.stem(), findings);
  return db.Finish();
}

std::string DigestOf(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  Sha256 digest;
  while (file) digest.Add(NextPiece(file));
  return digest.Finish();
}

}  // namespace

absl::StatusOr<std::vector<FileReport>> Check(const fs::path& folder) {
  const auto has = [&](std::string_view file) {
    return ::access((folder / file).c_str(), R_OK) == 0;
  };
  if (!has(".")) {
    return absl::FailedPreconditionError(
        fmt::format("cannot read {}: {}", folder.string(), std::strerror(errno)));
  }
  const absl::StatusOr<Manifest> manifest = Manifest::Read(folder);
  if (!manifest.ok()) {
    if (!absl::IsNotFound(manifest.status())) return manifest.status();
    if (!has(local::kLockFile)) {
      return absl::FailedPreconditionError(
          fmt::format("{} is neither a whole backup, which has {}, nor a data folder, which has {}",
                      folder.string(), kManifestFile, local::kLockFile));
    }
    if (absl::Status status = CheckFitToServe(folder); !status.ok()) return status;
  }
  std::vector<FileReport> reports;
  for (const std::string_view file : kStoreFiles) {
    Findings findings;
    if (!has(file)) {
      // A restore leaves the tokens out.
      if (errno == ENOENT && file == local::kTokensFile && !manifest.ok()) continue;
      findings.Add(fmt::format("cannot read it: {}", std::strerror(errno)));
    } else {
      if (manifest.ok() && DigestOf(folder / file) != manifest->digests.at(std::string(file))) {
        findings.Add(fmt::format("it does not match {}", kManifestFile));
      }
      if (const absl::Status status = CheckDatabase(folder / file, findings); !status.ok()) {
        findings.Add(std::string(status.message()));
      }
    }
    reports.push_back(findings.Report(file));
  }
  return reports;
}

}  // namespace present::backup
