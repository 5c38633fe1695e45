// Group commit.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "daemon/store/commit.h"
#include "daemon/store/sqlite_connection.h"
#include "daemon/store/store.h"

namespace present::store {

// The thread that does every write and checkpoint of one file: before SQLite 3.51.3, two
// connections doing so at once can corrupt it. Whatever arrives during one sync shares the next, so
// there is no timer. Thread-safe. The destructor waits for all jobs, and for those that they post.
class Writer {
 public:
  struct Job {
    // Runs in a transaction with others. An error fails them all.
    absl::AnyInvocable<void(Connection&)> write;
    Store::Done done;
    // Also moves the WAL into the database file and empties it, before the job is done. That is
    // ABORTED if readers are in the way.
    bool empties_wal = false;
  };

  Writer(Connection& db, CommitListener on_commit);
  ~Writer();

  void Post(Job job);
  absl::Status Health() const;

 private:
  void Work();
  absl::Status Commit(std::vector<Job>& jobs);
  absl::Status Checkpoint(int mode);
  absl::Status Finish();

  Connection& db_;
  const CommitListener on_commit_;
  int wal_pages_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Job> queue_;
  absl::Status health_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace present::store
