// The methods of AdminService that look over the whole daemon.
#pragma once

#include <mutex>
#include <string>

#include "daemon/contract/service.h"
#include "daemon/run/logs.h"
#include "present/v1/admin.pb.h"

namespace present::server {

class Health;
class Limits;
class Metrics;

// Thread-safe.
class StatusService {
 public:
  StatusService(run::Stores stores, contract::Service& content, const Health& health,
                const Limits& limits, const Metrics& metrics, store::Micros start_time);

  // These block, so the server calls them on a worker.
  void GetStatus(const v1::GetStatusRequest& request, run::Done<v1::GetStatusResponse> done);
  void ListOwners(const v1::ListOwnersRequest& request, run::Done<v1::ListOwnersResponse> done);
  void ListStuckRuns(const v1::ListStuckRunsRequest& request,
                     run::Done<v1::ListStuckRunsResponse> done);

  // In Prometheus's text format. It reads no store.
  std::string MetricsText() const;

  void SetViewerUrl(std::string url);

 private:
  // All that is known without reading a store.
  v1::GetStatusResponse Glance() const;

  run::Stores stores_;
  contract::Service& content_;
  const Health& health_;
  const Limits& limits_;
  const Metrics& metrics_;
  const store::Micros start_time_;
  mutable std::mutex mutex_;
  std::string viewer_url_;
};

}  // namespace present::server
