// Text as JavaScript clients see it.
#pragma once

#include <cstddef>
#include <string_view>

namespace present::json {

bool IsUtf8(std::string_view bytes);
// Removes what String.prototype.trim removes.
std::string_view Trim(std::string_view text);
// The length in UTF-16 code units.
std::size_t Length(std::string_view text);
// The longest start, or end, of `text` that is whole characters and at most `bytes` long.
std::string_view Head(std::string_view text, std::size_t bytes);
std::string_view Tail(std::string_view text, std::size_t bytes);

}  // namespace present::json
