// Parsing requests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/message.h"

namespace present::server {

inline google::protobuf::io::CodedInputStream WireStream(std::string_view bytes) {
  return google::protobuf::io::CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
}

// How many values a request may hold: in memory, each takes many times the bytes that it came in.
std::size_t MaxValues(const google::protobuf::Descriptor& request);
absl::Status TooManyValues(const google::protobuf::Descriptor& request);

// Bytes that are not such a message, or whose strings are not UTF-8, are INVALID_ARGUMENT. More
// than MaxValues messages, items of lists and unknown fields are RESOURCE_EXHAUSTED.
absl::Status Parse(std::string_view bytes, google::protobuf::Message& request);

}  // namespace present::server
