// Fingerprints of content, and secrets.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "daemon/store/records.h"

namespace present::run {

using store::Digest;

// A digest is only ever held against one other, of the same caller's content, so 64 bits of XXH3
// are enough. Digests are stored, so this function never changes.
Digest DigestOf(std::initializer_list<std::string_view> parts);

std::string ToHex(Digest digest);
std::optional<Digest> FromHex(std::string_view hex);

// 128 random bits as hexadecimal, for a token.
absl::StatusOr<std::string> NewSecret();

}  // namespace present::run
