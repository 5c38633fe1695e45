#include "daemon/contract/markdown/line.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace present::contract {
namespace {

// Of the list marker that starts `text`; 0 if none does.
std::size_t MarkerSize(std::string_view text) {
  const std::size_t digits = std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin();
  if (digits == text.size()) return 0;
  const char mark = text[digits];
  if (digits > 0 ? mark != '.' && mark != ')' : mark != '-' && mark != '*' && mark != '+') return 0;
  return digits + 1 == text.size() || absl::ascii_isblank(text[digits + 1]) ? digits + 1 : 0;
}

MarkdownLine ToLine(std::string_view text) {
  std::size_t margin = 0;
  std::size_t markers = 0;
  while (margin < text.size()) {
    if (absl::ascii_isblank(text[margin]) || text[margin] == '>') {
      ++margin;
    } else if (const std::size_t size = MarkerSize(text.substr(margin)); size > 0) {
      margin += size;
      ++markers;
    } else {
      break;
    }
  }
  return {text.substr(0, margin), text.substr(margin), markers};
}

}  // namespace

std::size_t MarkdownLine::Indent() const {
  std::size_t columns = 0;
  for (const char c : margin) columns += c == '\t' ? 4 - columns % 4 : 1;
  return columns;
}

std::vector<MarkdownLine> SplitLines(std::string_view text) {
  std::vector<MarkdownLine> lines;
  const bool has_return = text.find('\r') != std::string_view::npos;
  while (!text.empty()) {
    const std::size_t end = has_return ? text.find_first_of("\r\n") : text.find('\n');
    lines.push_back(ToLine(text.substr(0, end)));
    text.remove_prefix(std::min(end, text.size()));
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  }
  return lines;
}

}  // namespace present::contract
