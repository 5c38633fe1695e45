// AdminService.Backup.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "daemon/run/handler.h"
#include "daemon/store/store.h"
#include "daemon/store/workers.h"
#include "present/v1/admin.pb.h"

namespace present::backup {

// The daemon copies its stores inside its own folder, and sends the copies: it writes nowhere else,
// and a slow client holds no snapshot. Thread-safe.
class Service {
 public:
  // `dir` is a data folder that this process has claimed, or is empty if PostgreSQL has the stores.
  Service(std::filesystem::path dir, store::Workers& workers, store::Clock clock);

  absl::StatusOr<std::shared_ptr<run::Source<v1::BackupResponse>>> Backup(
      const run::Caller& caller, const v1::BackupRequest& request);

 private:
  std::filesystem::path dir_;
  store::Workers& workers_;
  store::Clock clock_;
  // A copy may outlive this object.
  std::shared_ptr<std::atomic<bool>> copying_ = std::make_shared<std::atomic<bool>>();
};

}  // namespace present::backup
