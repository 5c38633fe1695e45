// The standard gRPC health service. gRPC's own starts polling threads that slow every call.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "daemon/run/logs.h"
#include "daemon/store/commit.h"
#include "grpc/health/v1/health.pb.h"

namespace present::server {

// Remembers a failed commit for a while. A full disk fails only the writes that need room, so one
// that succeeds does not show that the trouble is over. Thread-safe.
class CommitFailures {
 public:
  void Note(const store::Commit& commit) {
    if (!commit.ok) until_ = Clock::now() + std::chrono::seconds(5);
  }
  bool recent() const { return Clock::now() < until_.load(); }

 private:
  using Clock = std::chrono::steady_clock;

  std::atomic<Clock::time_point> until_;
};

// The daemon serves while both stores take writes. Thread-safe.
class Health {
 public:
  using Request = grpc::health::v1::HealthCheckRequest;
  using Reply = grpc::health::v1::HealthCheckResponse;

  Health(run::Stores stores, const CommitFailures& failures)
      : stores_(stores), failures_(failures) {}

  void Check(const Request& request, run::Done<Reply> done);
  absl::StatusOr<std::shared_ptr<run::Source<Reply>>> Watch(const run::Caller& caller,
                                                            const Request& request);

  absl::Status Ready() const;
  void BeginToStop() { stopping_ = true; }
  // Tells the watchers of a change.
  void Poll();

 private:
  struct Watcher;

  Reply::ServingStatus StatusOf(const std::string& service) const;

  run::Stores stores_;
  const CommitFailures& failures_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Watcher>> watchers_;
};

}  // namespace present::server
