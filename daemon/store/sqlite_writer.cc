#include "daemon/store/sqlite_writer.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <chrono>

namespace present::store {
namespace {

// A checkpoint holds up writes, so it is best done in a lull. Under steady load a long WAL is
// cheaper, as a page that was written many times is copied once.
constexpr int kIdleCheckpointPages = 1000;
constexpr std::chrono::milliseconds kLull{20};
constexpr int kCheckpointPages = 16000;
// Readers that always overlap keep the WAL from starting over. Past this size it waits for them.
constexpr int kRestartPages = 20000;
// Every read is one bounded page of work, so this is ample.
constexpr int kWaitForReadersMs = 250;
// A backup or a check reads for much longer, and must not cost every commit that wait.
constexpr std::chrono::seconds kPauseAfterVainWait{10};

}  // namespace

Writer::Writer(Connection& db, CommitListener on_commit)
    : db_(db), on_commit_(std::move(on_commit)) {
  sqlite3_busy_timeout(db.handle(), kWaitForReadersMs);
  // This replaces SQLite's own checkpoints, which would run before a commit's replies.
  sqlite3_wal_hook(
      db.handle(),
      [](void* self, sqlite3*, const char*, int pages) {
        static_cast<Writer*>(self)->wal_pages_ = pages;
        return SQLITE_OK;
      },
      this);
  thread_ = std::thread([this] { Work(); });
}

Writer::~Writer() {
  {
    std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
  sqlite3_wal_hook(db_.handle(), nullptr, nullptr);
}

void Writer::Post(Job job) {
  std::lock_guard lock(mutex_);
  queue_.push_back(std::move(job));
  wake_.notify_one();
}

absl::Status Writer::Health() const {
  std::lock_guard lock(mutex_);
  return health_;
}

void Writer::Work() {
  using Steady = std::chrono::steady_clock;
  Steady::time_point next_wait;
  for (std::vector<Job> jobs;; jobs.clear()) {
    {
      std::unique_lock lock(mutex_);
      const auto has_work = [this] { return stopping_ || !queue_.empty(); };
      if (wal_pages_ >= kIdleCheckpointPages && health_.ok() &&
          !wake_.wait_for(lock, kLull, has_work)) {
        lock.unlock();
        Checkpoint(SQLITE_CHECKPOINT_PASSIVE).IgnoreError();
        continue;
      }
      wake_.wait(lock, has_work);
      if (queue_.empty()) return;
      jobs.swap(queue_);
    }
    const auto start = std::chrono::steady_clock::now();
    absl::Status status = Commit(jobs);
    if (on_commit_)
      on_commit_({jobs.size(), std::chrono::steady_clock::now() - start, status.ok()});
    for (Job& job : jobs) {
      if (!job.empties_wal) job.done(status);
    }
    if (std::ranges::any_of(jobs, &Job::empties_wal)) {
      if (status.ok()) status = Checkpoint(SQLITE_CHECKPOINT_TRUNCATE);
      // Cached pages are not scrubbed, and would carry deleted text back into the WAL.
      sqlite3_db_release_memory(db_.handle());
      for (Job& job : jobs) {
        if (job.empties_wal) job.done(status);
      }
    } else if (status.ok() && wal_pages_ >= kCheckpointPages) {
      const bool waits = wal_pages_ >= kRestartPages && Steady::now() >= next_wait;
      // What a failed checkpoint leaves is still in the WAL, for the next.
      status = Checkpoint(waits ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_PASSIVE);
      if (waits && absl::IsAborted(status)) next_wait = Steady::now() + kPauseAfterVainWait;
    }
  }
}

absl::Status Writer::Commit(std::vector<Job>& jobs) {
  if (absl::Status health = Health(); !health.ok()) return health;
  db_.Run("BEGIN IMMEDIATE");
  for (Job& job : jobs) {
    if (db_.error_code() == 0) job.write(db_);
  }
  db_.Run("COMMIT");
  return Finish();
}

absl::Status Writer::Checkpoint(int mode) {
  wal_pages_ = 0;
  const int code = sqlite3_wal_checkpoint_v2(db_.handle(), nullptr, mode, nullptr, nullptr);
  if (code == SQLITE_BUSY) return absl::AbortedError("another program is reading the store's file");
  db_.Check(code);
  return Finish();
}

absl::Status Writer::Finish() {
  // After a failed sync the kernel may drop the pages and report the next sync as good.
  const bool sync_failed =
      db_.error_code() == SQLITE_IOERR_FSYNC || db_.error_code() == SQLITE_IOERR_DIR_FSYNC;
  absl::Status status = db_.Finish();
  if (!sync_failed) return status;
  std::lock_guard lock(mutex_);
  health_ = absl::UnavailableError(
      fmt::format("a sync failed, so writes are refused until presentd restarts: {}",
                  std::string(status.message())));
  return health_;
}

}  // namespace present::store
