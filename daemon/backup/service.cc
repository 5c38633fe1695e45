#include "daemon/backup/service.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <chrono>
#include <deque>
#include <fstream>
#include <utility>

#include "absl/time/time.h"
#include "daemon/backup/manifest.h"
#include "daemon/store/sqlite_connection.h"
#include "daemon/store/sqlite_files.h"

namespace present::backup {
namespace {

namespace fs = std::filesystem;
using Reply = std::optional<v1::BackupResponse>;
using store::Connection;

// A copy has this name only while it is written.
constexpr char kCopyFile[] = "backup.tmp";
// Left free for the writes that go on meanwhile.
constexpr std::int64_t kSpareBytes = 128 << 20;
constexpr std::chrono::seconds kBeatPause{1};

// One backup: first a worker copies the stores, and then each request reads a piece of the copies.
class Job : public std::enable_shared_from_this<Job> {
 public:
  Job(store::Workers& workers, std::string time)
      : workers_(workers), manifest_{.time = std::move(time)} {}

  void Cancel() { cancelled_ = true; }

  absl::Status CopyStores(const fs::path& dir) {
    // Through these, the copies hold no stale text that a later deletion would miss.
    const store::Files files(nullptr);
    std::deque<Connection> stores;
    std::int64_t needed = kSpareBytes;
    for (const std::string_view name : kStoreFiles) {
      Connection& db = stores.emplace_back(dir / name, files.name(), Connection::Access::kReadOnly);
      db.Script("PRAGMA busy_timeout = 1000; PRAGMA temp_store = MEMORY; PRAGMA synchronous = OFF");
      needed += (db.Number("PRAGMA page_count") - db.Number("PRAGMA freelist_count")) *
                db.Number("PRAGMA page_size");
      if (absl::Status status = db.Finish(); !status.ok()) return status;
    }
    std::error_code unknown;
    if (const std::uintmax_t free = fs::space(dir, unknown).available;
        std::cmp_less(free, needed)) {
      return absl::ResourceExhaustedError(
          fmt::format("a backup needs {} MiB free in the daemon's data folder, which has {} MiB",
                      needed >> 20, free >> 20));
    }
    for (std::size_t i = 0; i < stores.size(); ++i) {
      if (absl::Status status = Copy(stores[i], fs::absolute(dir / kCopyFile), kStoreFiles[i]);
          !status.ok()) {
        return status;
      }
    }
    return absl::OkStatus();
  }

  void EndCopying(absl::Status status) {
    std::unique_lock lock(mutex_);
    copied_ = std::move(status);
    run::Done<Reply> waiting = std::exchange(waiting_, nullptr);
    lock.unlock();
    if (waiting) waiting(NextReply());
  }

  void Next(run::Done<Reply> done) {
    const std::lock_guard lock(mutex_);
    if (!copied_) {
      waiting_ = std::move(done);
      return;
    }
    workers_.Post([self = shared_from_this(), done = std::move(done)](std::size_t) {
      done(self->NextReply());
    });
  }

 private:
  struct Copied {
    std::string name;
    std::ifstream file;
    Sha256 digest;
  };

  absl::Status Copy(Connection& db, const fs::path& path, std::string_view name) {
    sqlite3_progress_handler(
        db.handle(), 1000, [](void* self) { return static_cast<Job*>(self)->Beat() ? 0 : 1; },
        this);
    db.Run("VACUUM INTO ?", path.string());
    absl::Status status = db.Finish();
    std::error_code error;
    if (status.ok()) {
      copies_.push_back({std::string(name), std::ifstream(path, std::ios::binary)});
      byte_count_ += static_cast<std::int64_t>(fs::file_size(path, error));
    }
    fs::remove(path, error);
    return status;
  }

  // Tells the client that the copy goes on. Gives false once nobody wants it.
  bool Beat() {
    if (const auto now = std::chrono::steady_clock::now(); now - last_beat_ >= kBeatPause) {
      last_beat_ = now;
      std::unique_lock lock(mutex_);
      run::Done<Reply> waiting = std::exchange(waiting_, nullptr);
      lock.unlock();
      if (waiting) waiting(Reply(v1::BackupResponse()));
    }
    return !cancelled_;
  }

  absl::StatusOr<Reply> NextReply() {
    if (copied_ && !copied_->ok()) return *copied_;
    if (ended_) return Reply();
    v1::BackupResponse reply;
    while (!copies_.empty() && reply.data().empty()) {
      Copied& copy = copies_.front();
      reply.set_file(copy.name);
      reply.set_data(NextPiece(copy.file));
      copy.digest.Add(reply.data());
      bytes_sent_ += std::ssize(reply.data());
      if (copy.file.good()) continue;
      if (!copy.file.eof()) return absl::UnavailableError("cannot read the copy of " + copy.name);
      manifest_.digests[copy.name] = copy.digest.Finish();
      copies_.pop_front();
    }
    if (reply.data().empty()) {
      reply.set_file(kManifestFile);
      reply.set_data(manifest_.Text());
      ended_ = true;
    }
    reply.set_bytes_sent(bytes_sent_);
    reply.set_byte_count(byte_count_);
    return Reply(std::move(reply));
  }

  store::Workers& workers_;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;
  // Set once, when the copying ends.
  std::optional<absl::Status> copied_;
  run::Done<Reply> waiting_;

  // One worker at a time uses these.
  std::chrono::steady_clock::time_point last_beat_ = std::chrono::steady_clock::now();
  Manifest manifest_;
  std::deque<Copied> copies_;
  std::int64_t bytes_sent_ = 0;
  std::int64_t byte_count_ = 0;
  bool ended_ = false;
};

// The transport's hold on a job, which stops when that is dropped.
class Sender final : public run::Source<v1::BackupResponse> {
 public:
  explicit Sender(std::shared_ptr<Job> job) : job_(std::move(job)) {}
  ~Sender() override { job_->Cancel(); }

  void Next(run::Done<Reply> done) override { job_->Next(std::move(done)); }

 private:
  std::shared_ptr<Job> job_;
};

}  // namespace

Service::Service(fs::path dir, store::Workers& workers, store::Clock clock)
    : dir_(std::move(dir)), workers_(workers), clock_(std::move(clock)) {
  if (dir_.empty()) return;
  // What a daemon that was killed during a backup has left.
  std::error_code absent;
  for (const char* suffix : {"", "-journal"}) fs::remove(dir_ / kCopyFile += suffix, absent);
}

absl::StatusOr<std::shared_ptr<run::Source<v1::BackupResponse>>> Service::Backup(
    const run::Caller&, const v1::BackupRequest&) {
  if (dir_.empty()) {
    return absl::FailedPreconditionError(
        "this daemon stores in PostgreSQL: back it up with pg_dump or pg_basebackup");
  }
  if (copying_->exchange(true)) {
    return absl::AbortedError("another backup is copying the stores; try again after it");
  }
  auto job = std::make_shared<Job>(
      workers_,
      absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixMicros(clock_()), absl::UTCTimeZone()));
  workers_.Post([job, dir = dir_, copying = copying_](std::size_t) {
    absl::Status status = job->CopyStores(dir);
    *copying = false;
    job->EndCopying(std::move(status));
  });
  return std::make_shared<Sender>(job);
}

}  // namespace present::backup
