// The serving set of plugins, and its reloading.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/contract/contract.h"
#include "daemon/host/process.h"

namespace present::contract {

struct CatalogOptions {
  // Each holds one folder for each block type.
  std::vector<std::filesystem::path> folders;
  // Block types that are turned off.
  std::vector<std::string> disabled;
  // How long a process plugin may take over one call.
  std::chrono::milliseconds call_deadline{2000};
  // Optional. It outlives the catalog.
  Observer* observer = nullptr;
};

// Thread-safe. Destroying it ends its plugins' processes, and waits for them.
class Catalog {
 public:
  // An error names the file at fault.
  static absl::StatusOr<std::unique_ptr<Catalog>> Load(CatalogOptions options);

  std::shared_ptr<const Contract> Current() const;

  // Blocks while it loads. On an error the old set goes on serving.
  absl::Status Reload();
  // Why the latest reload failed; empty if it did not.
  std::string reload_error() const;

 private:
  explicit Catalog(CatalogOptions options) : options_(std::move(options)) {}

  const CatalogOptions options_;
  // Held through a reload, so that the last one to finish has read the newest files.
  std::mutex reload_mutex_;
  host::Supervisors supervisors_;
  // Guards the rest, and is never held for long.
  mutable std::mutex mutex_;
  std::shared_ptr<const Contract> current_;
  std::string reload_error_;
};

}  // namespace present::contract
