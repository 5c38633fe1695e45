// Plugins that are child processes. docs/plugins.md gives the protocol.
#pragma once

#include <future>
#include <memory>
#include <vector>

#include "daemon/host/plugin.h"

namespace present::host {

class Supervisor;

// The threads that keep processes running. For one thread at a time, and not a plugin's.
class Supervisors {
 public:
  // Waits until every process has gone: for a call or a greeting that is under way, and then a
  // second at most. A plugin that is still held is UNAVAILABLE from then on.
  ~Supervisors();

  absl::StatusOr<std::unique_ptr<Plugin>> Start(const Manifest& manifest,
                                                std::chrono::milliseconds call_deadline,
                                                std::shared_ptr<Health> health);

 private:
  struct Running {
    std::shared_ptr<Supervisor> supervisor;
    // Destroying it waits for the thread.
    std::future<void> thread;
  };

  std::vector<Running> running_;
};

}  // namespace present::host
