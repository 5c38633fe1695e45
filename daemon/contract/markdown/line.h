// Markdown's lines, as far as they can be read without parsing.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace present::contract {

struct MarkdownLine {
  // The width of the margin, with a tab stop at every fourth column.
  std::size_t Indent() const;

  // Indentation, and the markers of quotes and lists.
  std::string_view margin;
  // The rest, without the line break.
  std::string_view content;
  std::size_t list_markers = 0;
};

std::vector<MarkdownLine> SplitLines(std::string_view text);

}  // namespace present::contract
