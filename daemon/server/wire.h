// Parsing requests.
#pragma once

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace present::server {

// How many values a request may hold: in memory, each takes many times the bytes that it came in.
std::size_t MaxValues(const google::protobuf::Descriptor& request);
absl::Status TooManyValues(const google::protobuf::Descriptor& request);

// Bytes that are not such a message, or whose strings are not UTF-8, are INVALID_ARGUMENT. More
// than MaxValues messages, items of lists and unknown fields are RESOURCE_EXHAUSTED.
absl::Status Parse(std::string_view bytes, google::protobuf::Message& request);

}  // namespace present::server
