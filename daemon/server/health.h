// The standard gRPC health service. gRPC's own starts polling threads that slow every call.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "daemon/run/logs.h"
#include "grpc/health/v1/health.pb.h"

namespace present::server {

// The daemon serves while both stores take writes. Thread-safe.
class Health {
 public:
  using Request = grpc::health::v1::HealthCheckRequest;
  using Reply = grpc::health::v1::HealthCheckResponse;

  explicit Health(run::Stores stores) : stores_(stores) {}

  void Check(const Request& request, run::Done<Reply> done);
  absl::StatusOr<std::shared_ptr<run::Source<Reply>>> Watch(const run::Caller& caller,
                                                            const Request& request);

  bool Serving() const { return stores_.sessions.Health().ok() && stores_.persons.Health().ok(); }
  // Tells the watchers of a change.
  void Poll();

 private:
  struct Watcher;

  Reply::ServingStatus StatusOf(const std::string& service) const;

  run::Stores stores_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Watcher>> watchers_;
};

}  // namespace present::server
