// What a text can cost md4c, which cannot be interrupted within a paragraph.
#pragma once

#include <cstdint>
#include <string_view>

namespace present::contract {

// An upper bound on the steps that grow faster than the text. Each takes about a nanosecond.
std::int64_t QuadraticSteps(std::string_view text);

}  // namespace present::contract
