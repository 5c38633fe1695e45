// The contract's URLs: a subset of what browsers accept, with the meaning that browsers give it.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace present::contract {

// What `new URL(url).href` gives. An error's message completes "The URL …".
absl::StatusOr<std::string> NormalizeUrl(std::string_view url);

}  // namespace present::contract
