// Protobuf's JSON mapping, straight between text and wire bytes, for the types of field that the
// API uses. It is several times as fast as Protobuf's, and says where a request is wrong.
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

// Fields may come in any order, but a message that is not repeated must come in one piece.
absl::StatusOr<std::string> ToJson(const google::protobuf::Descriptor& type,
                                   std::string_view serialised);

}  // namespace present::server
