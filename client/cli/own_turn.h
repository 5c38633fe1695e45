// A turn that presentctl starts and ends itself.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "client/cli/context.h"

namespace present::cli {

// `session` is a Session's name or id, or empty for a new one.
std::string NewTurnName(const std::string& session);

// If presentctl dies, the daemon ends the turn once it has been silent for `abandon_after`.
absl::Status StartOwnTurn(Context& context, const std::string& turn, const std::string& user_text,
                          std::chrono::seconds abandon_after = std::chrono::minutes(1));

// As completed, or else as failed for this reason.
absl::Status EndOwnTurn(Context& context, const std::string& turn, std::string_view failure);

}  // namespace present::cli
