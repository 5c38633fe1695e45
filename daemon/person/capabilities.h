// What a Person can discover and call.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "daemon/contract/contract.h"

namespace present::person {

// NOT_FOUND for a name that is no capability.
absl::Status RequireCapability(std::string_view name);

// PresentResponse's short description, if `query` has one of its keywords or has no word.
std::optional<std::string> Discover(const contract::Contract& contract, std::string_view query);

}  // namespace present::person
