// Text as a terminal shows it. LC_CTYPE must be a UTF-8 locale.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace present::cli {

// Text that cannot steer a terminal. Line feeds stay, tabs become spaces, and every other control
// character or bidirectional override is spelt out as `\u001b`, so compact JSON keeps its meaning.
std::string Printable(std::string_view text);

// The rest take printable text.

// The columns that the widest line takes.
int Width(std::string_view text);
// The columns that the widest piece takes that Wrap would rather not break.
int WidestWord(std::string_view text);
// Lines of at most `width` columns, broken at spaces and around wide characters where possible.
std::vector<std::string_view> Wrap(std::string_view text, int width);

std::string Repeat(std::string_view text, int times);

// The name of an enum's value in plain words. A newer daemon's value has an empty name.
std::string Words(std::string_view name, std::string_view prefix);

}  // namespace present::cli
