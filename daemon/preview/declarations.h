// Turns an application's declarations of stages and tools into rules.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "daemon/contract/contract.h"

namespace present::preview {

// Gives the rules as JSON, or INVALID_ARGUMENT with each fault.
absl::StatusOr<std::string> CompileRules(std::string_view declarations,
                                         const contract::Contract& contract);

}  // namespace present::preview
