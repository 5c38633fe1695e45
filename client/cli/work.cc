#include "client/cli/work.h"

#include <fmt/core.h>

#include "client/cli/context.h"
#include "daemon/analytics/chart.h"

namespace present::cli {
namespace {

constexpr std::size_t kRows = 20;

// Gives how many rows it drew.
std::int64_t DrawExcerpt(analytics::Excerpt excerpt, Page& page) {
  page.Text(excerpt.title, Style::kStrong);
  if (excerpt.rows.empty() || excerpt.headings.empty()) return 0;
  std::vector<Column> columns;
  columns.reserve(excerpt.headings.size());
  for (std::string& heading : excerpt.headings) columns.push_back({std::move(heading)});
  const std::size_t count = std::min(excerpt.rows.size(), kRows);
  excerpt.rows.resize(count);
  page.Table(std::move(columns), std::move(excerpt.rows));
  return static_cast<std::int64_t>(count);
}

}  // namespace

void DrawQuery(const v1::Query& query, bool whole, Page& page) {
  page.Text(query.question().empty() ? query.name() : query.question(), Style::kFaint, "(query) ");
  if (!query.sql().empty()) page.Unwrapped(query.sql(), Style::kFaint, "  ");
  if (!query.details_json().empty() && (whole || query.sql().empty())) {
    page.Text(query.details_json(), Style::kFaint, "  ");
  }
}

void DrawResult(const v1::Entry& entry, Page& page) {
  const v1::DataResult& result = entry.result();
  analytics::Excerpt excerpt{.title = result.name().empty() ? "Result" : result.name()};
  for (const v1::Column& column : result.columns()) {
    excerpt.headings.push_back(column.display_name().empty() ? column.name()
                                                             : column.display_name());
  }
  for (const v1::DataRow& row : result.rows()) {
    Row& cells = excerpt.rows.emplace_back();
    for (const v1::Cell& cell : row.cells()) {
      cells.push_back(cell.has_formatted() ? cell.formatted()
                      : cell.has_value()   ? cell.value()
                                           : analytics::kNull);
    }
  }
  const bool whole = DrawExcerpt(std::move(excerpt), page) == result.row_count();
  page.Unwrapped(
      fmt::format("{}{}: presentctl csv '{}' {}", whole ? "" : "… all ",
                  Count(result.row_count(), "row", "rows"), entry.run(), entry.sequence()),
      Style::kFaint);
}

void DrawChart(const v1::VegaChart& chart, Page& page) {
  const auto spec = json::Document::Parse(chart.spec_json(), analytics::kMaxDepth);
  analytics::Excerpt excerpt = analytics::ExcerptOfChart(spec.ok() ? spec->root() : json::Value());
  const std::int64_t count = excerpt.row_count;
  const std::int64_t more = count - DrawExcerpt(std::move(excerpt), page);
  if (more > 0) page.Text(fmt::format("… and {} more", more), Style::kFaint);
  if (!chart.removed().empty()) page.Text(analytics::kRemovalNotice, Style::kNotice);
}

}  // namespace present::cli
