// Who may write to an episode.
#pragma once

#include <string>

#include "daemon/run/step.h"

namespace present::run {

// An error unless the episode is open and `token` is its live lease.
absl::Status RequireLease(Step& step, const std::string& token);

}  // namespace present::run
