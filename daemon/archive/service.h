// The methods of ArchiveService.
#pragma once

#include <memory>

#include "daemon/archive/room.h"
#include "daemon/contract/catalog.h"
#include "daemon/run/logs.h"
#include "daemon/store/workers.h"
#include "present/v1/archive.pb.h"

namespace present::archive {

// Thread-safe.
class Service {
 public:
  // Imports are validated on `workers`.
  Service(run::Stores stores, const contract::Catalog& catalog, store::Workers& workers,
          store::Clock clock)
      : stores_(stores), catalog_(catalog), workers_(workers), clock_(std::move(clock)) {}

  absl::StatusOr<std::shared_ptr<run::Source<v1::ExportResponse>>> Export(
      const run::Caller& caller, const v1::ExportRequest& request);
  std::shared_ptr<run::Sink<v1::ImportRequest, v1::ImportResponse>> Import(
      const run::Caller& caller);

 private:
  run::Stores stores_;
  const contract::Catalog& catalog_;
  store::Workers& workers_;
  store::Clock clock_;
  std::shared_ptr<Room> room_ = std::make_shared<Room>();
};

}  // namespace present::archive
