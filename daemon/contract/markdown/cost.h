// What a text can cost md4c, which cannot be interrupted within a paragraph.
#pragma once

#include <cstdint>
#include <string_view>

namespace present::contract {

// An upper bound on the steps for its marks, and on those that grow faster than the text. Each
// takes about a nanosecond.
std::int64_t StepsToParse(std::string_view text);

}  // namespace present::contract
