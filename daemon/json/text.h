// Text as JavaScript clients see it.
#pragma once

#include <cstddef>
#include <string_view>

namespace present::json {

bool IsUtf8(std::string_view bytes);
// Removes what String.prototype.trim removes.
std::string_view Trim(std::string_view text);
inline bool IsBlank(std::string_view text) {
  // No blank starts with any of these bytes, and nearly all text does.
  const auto first = static_cast<unsigned char>(text.empty() ? ' ' : text[0]);
  if ((first > ' ' && first < 0xc2) || (first > 0xc2 && first < 0xe1) ||
      (first > 0xe3 && first < 0xef))
    return false;
  return Trim(text).empty();
}
// The length in UTF-16 code units.
std::size_t Length(std::string_view text);
// The longest start, or end, of `text` that is whole characters and at most `bytes` long.
std::string_view Head(std::string_view text, std::size_t bytes);
std::string_view Tail(std::string_view text, std::size_t bytes);

}  // namespace present::json
