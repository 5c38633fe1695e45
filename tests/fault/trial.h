// A daemon under mixed load: two owners' workers and watchers, and backups.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <thread>

#include "tests/fault/worker.h"
#include "tests/harness/daemon.h"

namespace present::fault {

class Trial {
 public:
  // Each worker waits for `pause` after each call.
  explicit Trial(unsigned seed, std::chrono::milliseconds pause = {});
  ~Trial();

  harness::Daemon& daemon() { return daemon_; }
  // Waits until this many more calls have been answered.
  void AwaitAnswers(std::int64_t count);
  // Slows the load until another backup has been made, restored and read. PostgreSQL has none.
  void AwaitBackup();
  void KillAndRestart();
  // Ends the load, and reads everything. It throws if a worker or a watcher failed.
  History Finish();

  std::int64_t answers() const { return answers_; }
  int backups() const { return backups_; }
  int cut_backups() const { return cut_backups_; }
  int drafts() const { return drafts_; }

 private:
  struct Watch {
    Reading reading;
    std::atomic<std::int64_t> reached = 0;
    std::jthread thread;
  };

  client::Client Connect(const std::string& owner) const;
  // On a thread of its own.
  std::jthread Start(std::function<void(std::stop_token)> work);
  void Follow(Watch& watch, const client::Client& client, unsigned seed, std::stop_token stop);
  void BackUp();
  void ReadEverything(const std::string& owner);
  void RequireNoFailure();
  void Await(const std::function<bool()>& condition, std::string_view expected);
  bool is_embedded() const;

  // Listens where content points, and accepts nothing.
  int bait_;
  harness::Daemon daemon_;
  History history_;
  std::atomic<std::int64_t> answers_ = 0;
  std::atomic<int> backups_ = 0;
  std::atomic<int> cut_backups_ = 0;
  std::atomic<int> drafts_ = 0;
  std::atomic<bool> slowed_ = false;
  std::map<Log, std::set<std::string>> restored_cursors_;
  std::mutex mutex_;
  std::string failure_;
  std::deque<Worker> workers_;
  std::deque<Watch> watches_;
  std::vector<std::jthread> threads_;
};

}  // namespace present::fault
