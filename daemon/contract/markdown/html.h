// The HTML that runs or loads something.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace present::contract {

// `name` is ASCII, in any case.
bool IsActiveElement(std::string_view name);

// Names each active element and attribute in raw HTML, such as `the HTML element <script>`, up to
// what a refusal lists.
std::vector<std::string> FindActiveHtml(std::string_view html);

}  // namespace present::contract
