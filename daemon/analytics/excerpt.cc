#include "daemon/analytics/excerpt.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/json/text.h"
#include "present/markdown.h"

namespace present::analytics {
namespace {

constexpr std::size_t kColumns = 30;
constexpr std::size_t kCellBytes = 300;
constexpr std::size_t kBytes = 32 << 10;

std::string Shortened(std::string_view text) {
  const std::string_view start = json::Head(text, kCellBytes);
  return std::string(start).append(start.size() < text.size() ? "…" : "");
}

}  // namespace

std::string Excerpt::Markdown() const {
  std::string out = sdk::Text(Shortened(title));
  if (headings.empty() || rows.empty()) return out;
  const std::size_t columns = std::min(headings.size(), kColumns);
  sdk::Table table;
  const auto add = [&](const std::vector<std::string>& row) {
    for (std::size_t i = 0; i < columns; ++i) table.Cell(Shortened(row[i]));
    table.EndRow();
  };
  add(headings);
  std::int64_t shown = 0;
  while (shown < std::ssize(rows) && table.markdown().size() < kBytes) add(rows[shown++]);
  out.append("\n\n").append(table.markdown()).pop_back();
  if (shown < row_count) out += fmt::format("\n\nThe first {} of {} rows.", shown, row_count);
  if (columns < headings.size()) {
    out += fmt::format("\n\nThe first {} of {} columns.", columns, headings.size());
  }
  return out;
}

}  // namespace present::analytics
