#include "daemon/run/digest.h"

#include <fmt/core.h>
#include <openssl/rand.h>
#include <xxhash.h>

#include <array>
#include <charconv>

namespace present::run {

Digest DigestOf(std::initializer_list<std::string_view> parts) {
  std::uint64_t hash = 0;
  for (std::string_view part : parts) hash = XXH3_64bits_withSeed(part.data(), part.size(), hash);
  return Digest{hash};
}

std::string ToHex(Digest digest) {
  return fmt::format("{:016x}", static_cast<std::uint64_t>(digest));
}

std::optional<Digest> FromHex(std::string_view hex) {
  std::uint64_t number = 0;
  const char* end = hex.data() + hex.size();
  if (hex.size() != 16 || std::from_chars(hex.data(), end, number, 16).ptr != end) {
    return std::nullopt;
  }
  return Digest{number};
}

absl::StatusOr<std::string> NewSecret() {
  std::array<Digest, 2> random;
  if (RAND_bytes(reinterpret_cast<unsigned char*>(random.data()), sizeof random) != 1) {
    return absl::UnavailableError("the system gave no random bytes");
  }
  return ToHex(random[0]) + ToHex(random[1]);
}

}  // namespace present::run
