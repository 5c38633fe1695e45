// Protobuf's JSON mapping, on the daemon's own parser and writer: they are two to five times as
// fast as Protobuf's, and say where a request is wrong.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"

namespace present::server {

// Gives the serialised message. A field that is unknown, repeated or of the wrong type is
// INVALID_ARGUMENT. A blank text is an empty message.
absl::StatusOr<std::string> FromJson(const google::protobuf::Descriptor& type,
                                     std::string_view text);

absl::StatusOr<std::string> ToJson(const google::protobuf::Descriptor& type,
                                   std::string_view serialised);

}  // namespace present::server
