#include "daemon/run/lease.h"

#include <fmt/core.h>

namespace present::run {

// A lapsed lease has ended its episode by now, so an open episode's token is live.
absl::Status RequireLease(Step& step, const std::string& token) {
  if (absl::Status open = step.RequireOpen(); !open.ok()) return open;
  if (!token.empty() && token == step.state().lease_token) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      "lease_token is not the live lease of {}: it is wrong, or a newer start fenced it",
      step.name().ToString()));
}

}  // namespace present::run
