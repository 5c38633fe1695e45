// Whether the database is there, and what other daemons have written.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <thread>

#include "daemon/store/postgres/connection.h"
#include "daemon/store/store.h"

namespace present::store::postgres {

// A thread with a connection that listens for hints, probes the server each second, and connects
// again when it is lost. Thread-safe.
class Monitor {
 public:
  // Probes once before it returns. `on_health` is told of each later change.
  Monitor(std::string url, std::function<void(const absl::Status&)> on_health);
  ~Monitor();

  // OK while the database takes writes. After one has failed, a probe that writes must succeed.
  absl::Status Health() const;
  // The connection's Finish, for a transaction that began with BeginWrite(schema).
  absl::Status FinishWrite(Connection& db, const char* schema);

  // Readies another connection. While the database is away it fails it at once, so that calls do
  // not queue up behind tries to connect.
  void Open(Connection& db) const;

  // Tells the other daemons that logs have changed. Call it between Commit and Finish: committing a
  // NOTIFY takes a lock on the whole server, which must not be held during a sync.
  void Hint(Connection& db, std::string_view schema, std::span<const Key> logs) const;
  // Replaces the schema's listener; null for none. It hears the other daemons' hints, and an empty
  // key when some may have been missed.
  void Listen(const std::string& schema, Store::Listener listener);
  // Has the listeners called with an empty key once the database has next answered. For after a
  // read or a commit that failed: a watch may be behind.
  void WakeAllLater() { missed_ = true; }

 private:
  void Probe();
  void Work(std::stop_token stop);
  void Deliver(std::string_view hint);

  const std::string url_;
  // Marks this daemon's hints.
  const std::string sender_;
  std::function<void(const absl::Status&)> on_health_;
  Connection db_{std::chrono::seconds(5)};

  mutable std::mutex mutex_;
  absl::Status health_;
  bool reachable_ = false;
  // The writes that have failed since a probe last wrote, and the schema of the latest.
  std::int64_t failed_writes_ = 0;
  const char* failed_schema_ = "";
  // Counts the times that the database has come back, perhaps as another server.
  std::int64_t epoch_ = 0;

  std::atomic<bool> missed_ = false;
  std::mutex listeners_mutex_;
  std::map<std::string, Store::Listener> listeners_;

  const int stop_event_;
  std::jthread thread_;
};

}  // namespace present::store::postgres
