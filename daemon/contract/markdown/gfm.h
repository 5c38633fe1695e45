// Rewrites Markdown so that md4c 0.4.8 sees in it what a reader of GitHub's dialect does.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace present::contract {

// A footnote becomes a list item, a tag that starts an HTML block becomes one that md4c knows, and
// a table whose header does not fit its columns, or a fence that is indented too far, becomes text.
std::string WithGfmBlocks(std::string_view text);

// In GitHub's dialect a bare address takes in a backtick, backslash or bracket that follows it.
// This gives `text` without those, or nothing if it has none. `prose` is its plain text, in order.
std::string WithInertAddresses(std::string_view text, std::span<const std::string_view> prose);

// GitHub's dialect splits a row before it reads code, links or HTML, and md4c after. This gives a
// paragraph for each cell that could hold a fault. `code_lines` point into `text`, in order.
std::string CellsAsParagraphs(std::string_view text, std::span<const std::string_view> code_lines);

}  // namespace present::contract
