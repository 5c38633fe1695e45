// backup.

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "client/cli/context.h"
#include "client/cli/files.h"
#include "client/cli/progress.h"
#include "daemon/json/writer.h"
#include "daemon/local/data_dir.h"
#include "present/v1/admin.pb.h"

namespace present::cli {
namespace {

namespace fs = std::filesystem;

// A new folder of private files. Unless it is committed, it leaves nothing behind.
class OutputFolder {
 public:
  explicit OutputFolder(fs::path path) : path_(std::move(path)) {}
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder() {
    file_.reset();
    std::error_code ignored;
    for (; !made_.empty(); made_.pop_back()) fs::remove(made_.back(), ignored);
  }

  absl::Status Open() {
    if (mkdir(path_.c_str(), S_IRWXU) == 0) {
      made_.push_back(path_);
      return absl::OkStatus();
    }
    if (errno != EEXIST) return Cannot("create");
    std::error_code ignored;
    if (fs::is_directory(path_, ignored) && fs::is_empty(path_, ignored)) return absl::OkStatus();
    return absl::AlreadyExistsError(path_.string() + " exists; give a new or empty folder");
  }

  // Files come one after the other.
  absl::Status Append(const std::string& name, std::string_view bytes) {
    if (name != name_) {
      if (name.starts_with('.') || name.find('/') != std::string::npos) {
        return absl::DataLossError("the daemon named a file outside the folder");
      }
      if (absl::Status status = CommitFile(); !status.ok()) return status;
      name_ = name;
      if (absl::Status status = file_.emplace().Open(path_ / name); !status.ok()) return status;
    }
    return file_->Write(bytes);
  }

  absl::Status Commit() {
    if (absl::Status status = CommitFile(); !status.ok()) return status;
    if (!local::Sync(path_) || !local::Sync(path_ / "..")) return Cannot("sync");
    made_.clear();
    return absl::OkStatus();
  }

 private:
  absl::Status Cannot(std::string_view verb) const {
    return absl::UnknownError(
        fmt::format("cannot {} {}: {}", verb, path_.string(), std::strerror(errno)));
  }

  absl::Status CommitFile() {
    if (!file_) return absl::OkStatus();
    made_.push_back(path_ / name_);
    return file_->Commit();
  }

  fs::path path_;
  std::vector<fs::path> made_;
  std::string name_;
  std::optional<OutputFile> file_;
};

}  // namespace

absl::Status Backup(Context& context, const std::string& path) {
  if (path == "-") return absl::InvalidArgumentError("a backup is a folder, so it needs a name");
  const absl::StatusOr<client::Client> client = context.Connect();
  if (!client.ok()) return client.status();
  OutputFolder folder(path);
  if (absl::Status status = folder.Open(); !status.ok()) return status;
  Progress progress("Backing up", "MiB");
  std::int64_t bytes = 0;
  absl::Status status =
      client->ForEachReply<v1::BackupResponse>(v1::BackupRequest(), [&](const auto& piece) {
        bytes = piece.bytes_sent();
        progress.Update(bytes >> 20, piece.byte_count() >> 20);
        return piece.file().empty() ? absl::OkStatus() : folder.Append(piece.file(), piece.data());
      });
  progress.Clear();
  if (status.ok()) status = folder.Commit();
  if (!status.ok()) return {status.code(), "no backup was made: " + std::string(status.message())};
  if (context.json()) {
    context.out().Unwrapped(json::ObjectWriter().Integer("bytes", bytes).Finish());
  } else {
    context.out().Unwrapped(
        fmt::format("Backed up {:.1f} MiB to {}", static_cast<double>(bytes) / (1 << 20), path),
        Style::kGood, "✓ ");
  }
  return status;
}

}  // namespace present::cli
