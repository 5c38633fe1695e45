// The messages of Google's Conversational Analytics API, in Protobuf's JSON mapping.
#pragma once

#include <string_view>

#include "daemon/analytics/item.h"

namespace present::analytics {

// An item for each message. A fault is INVALID_ARGUMENT, and says in which message it is.
absl::StatusOr<Items> ReadMessages(std::string_view stream);

}  // namespace present::analytics
