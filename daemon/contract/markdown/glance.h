// Most Markdown can be seen to be safe without parsing it.
#pragma once

#include <string_view>

namespace present::contract {

// Whether `text` has nothing that any reader could take for an image, for active HTML, or for a
// link other than to a web host, wherever its code lies. False means only that it needs parsing.
bool IsPlainlySafe(std::string_view text);

}  // namespace present::contract
