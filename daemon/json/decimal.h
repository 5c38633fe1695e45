// Most numbers come as JSON.stringify would write them, and need no general conversion either way.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace present::json {

// The value of a number's token, if it is a short decimal that AppendNumber would write the same.
inline std::optional<double> ReadShortDecimal(std::string_view token) {
  // A double keeps any 15 digits, so such a decimal is its own shortest form.
  if (token.size() > 15) return std::nullopt;
  const bool is_negative = token.starts_with('-');
  std::int64_t digits = 0;
  // Zero until the point.
  std::int64_t scale = 0;
  for (const char c : token.substr(is_negative ? 1 : 0)) {
    if (c == '.') {
      scale = 1;
    } else if (c >= '0' && c <= '9') {
      digits = 10 * digits + (c - '0');
      scale *= 10;
    } else {
      return std::nullopt;
    }
  }
  if (scale == 0 && token != "-0") return static_cast<double>(is_negative ? -digits : digits);
  if (token.ends_with('0') || digits * 1000 < scale / 1000) return std::nullopt;
  // Both are exact, so their quotient is rounded once.
  return static_cast<double>(is_negative ? -digits : digits) / static_cast<double>(scale);
}

}  // namespace present::json
