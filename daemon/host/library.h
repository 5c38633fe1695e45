// Plugins that are shared libraries.
#pragma once

#include "daemon/host/plugin.h"

namespace present::host {

absl::StatusOr<std::unique_ptr<Plugin>> LoadLibrary(const Manifest& manifest,
                                                    std::shared_ptr<Health> health);

}  // namespace present::host
