// Parsing requests.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace present::server {

// Bytes that are not such a message, or whose strings are not UTF-8, are INVALID_ARGUMENT.
absl::Status Parse(std::string_view bytes, google::protobuf::Message& request);

}  // namespace present::server
