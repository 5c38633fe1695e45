// Plugins that are child processes. docs/plugins.md gives the protocol.
#pragma once

#include "daemon/host/plugin.h"

namespace present::host {

absl::StatusOr<std::unique_ptr<Plugin>> StartProcess(const Manifest& manifest,
                                                     std::chrono::milliseconds call_deadline,
                                                     std::shared_ptr<Health> health);

}  // namespace present::host
