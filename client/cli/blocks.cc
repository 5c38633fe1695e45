#include "client/cli/blocks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "client/cli/text.h"
#include "daemon/json/writer.h"

namespace present::cli {
namespace {

// Bars on one scale that includes zero. Negative values grow to the left of it.
class BarScale {
 public:
  BarScale(const v1::ChartBlock& chart, int cells) : cells_(cells) {
    double high = 0;
    double low = 0;
    for (const auto& series : chart.series()) {
      for (const double value : series.values()) {
        high = std::max(high, value);
        low = std::min(low, value);
      }
    }
    if (high > low) range_ = high - low;
    if (low < 0) zero_ = Steps(low, 1);
  }

  std::string Bar(double value) const {
    static constexpr std::array kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const int left = value < 0 ? Steps(value, 1) : 0;
    const int eighths = value > 0 ? Steps(value, 8) : 0;
    return Repeat(" ", zero_ - left) + Repeat("█", left) + (zero_ > 0 ? "│" : "") +
           Repeat("█", eighths / 8) + kEighths[eighths % 8];
  }

 private:
  // At least one, so that a small value does not look like zero.
  int Steps(double value, int per_cell) const {
    return std::max(1, static_cast<int>(std::lround(std::abs(value) / range_ * cells_ * per_cell)));
  }

  int cells_;
  double range_ = 1;
  int zero_ = 0;
};

void DrawImage(const std::string& alt, const std::string& url, Page& page, std::string_view lead) {
  page.Text("Image: " + alt, Style::kPlain, lead);
  page.Unwrapped(url, Style::kFaint, lead);
}

void Draw(const v1::MarkdownBlock& block, Page& page) { page.Text(block.text()); }

void Draw(const v1::CardsBlock& block, Page& page) {
  for (const auto& card : block.items()) {
    page.Text(card.label().empty() ? card.title() : card.title() + " [" + card.label() + "]",
              Style::kStrong, "▪ ");
    page.Text(card.text(), Style::kPlain, "  ");
    if (card.has_image()) DrawImage(card.image().alt(), card.image().url(), page, "  ");
    if (!card.url().empty()) page.Unwrapped(card.url(), Style::kFaint, "  ");
  }
}

void Draw(const v1::MetricsBlock& block, Page& page) {
  std::vector<Row> rows;
  for (const auto& item : block.items())
    rows.push_back({item.label(), item.value(), item.detail()});
  page.Table({{}, {}, {}}, std::move(rows));
}

void Draw(const v1::TableBlock& block, Page& page) {
  std::vector<Column> columns;
  for (const std::string& heading : block.columns()) columns.push_back({heading});
  std::vector<Row> rows;
  for (const auto& row : block.rows()) rows.emplace_back(row.cells().begin(), row.cells().end());
  page.Table(std::move(columns), std::move(rows));
}

// A line chart is drawn as bars too: one row for each point keeps every label and value readable.
void Draw(const v1::ChartBlock& block, Page& page) {
  const bool several = block.series_size() > 1;
  std::string caption = block.series_size() == 1 ? block.series(0).label() : "";
  if (!block.unit().empty()) caption += (several ? "In " : ", in ") + block.unit();
  if (!caption.empty()) page.Text(caption, Style::kFaint);

  const BarScale scale(block, std::min(page.width() / 3, 40));
  std::vector<Row> rows;
  for (int i = 0; i < block.labels_size(); ++i) {
    std::string label = block.labels(i);
    for (const auto& series : block.series()) {
      if (i >= series.values_size()) continue;
      Row& row = rows.emplace_back(Row{std::exchange(label, "")});
      if (several) row.push_back(series.label());
      row.insert(row.end(), {json::NumberText(series.values(i)), scale.Bar(series.values(i))});
    }
  }
  std::vector<Column> columns(several ? 2 : 1);
  columns.insert(columns.end(), 2, {.rigid = true});
  page.Table(std::move(columns), std::move(rows));
}

void Draw(const v1::TimelineBlock& block, Page& page) {
  for (const auto& item : block.items()) {
    page.Text(item.label() + " · " + item.title(), Style::kStrong, "● ");
    page.Text(item.text(), Style::kPlain, "  ");
  }
}

void Draw(const v1::DiagramBlock& block, Page& page) {
  std::map<std::string, int> label_uses;
  for (const auto& node : block.nodes()) ++label_uses[node.label()];
  std::map<std::string, std::string> boxes;
  for (const auto& node : block.nodes()) {
    const bool ambiguous = label_uses[node.label()] > 1;
    boxes[node.id()] = "[" + node.label() + (ambiguous ? " (" + node.id() + ")]" : "]");
  }
  std::map<std::string, std::string> unconnected = boxes;
  for (const auto& edge : block.edges()) {
    const std::string arrow = edge.label().empty() ? " ──▶ " : " ── " + edge.label() + " ──▶ ";
    page.Text(boxes[edge.from()] + arrow + boxes[edge.to()]);
    unconnected.erase(edge.from());
    unconnected.erase(edge.to());
  }
  for (const auto& node : block.nodes()) {
    if (unconnected.contains(node.id())) page.Text(boxes[node.id()]);
  }
}

void Draw(const v1::ImageBlock& block, Page& page) {
  DrawImage(block.alt(), block.url(), page, "");
  if (!block.caption().empty()) page.Text(block.caption());
}

void Draw(const v1::LinkBlock& block, Page& page) {
  page.Text(block.text());
  page.Unwrapped(block.url(), Style::kFaint);
}

void Draw(const v1::MapBlock& block, Page& page) {
  std::vector<Row> rows;
  for (const auto& point : block.points()) {
    rows.push_back({point.label(), json::NumberText(point.latitude()),
                    json::NumberText(point.longitude()), point.detail()});
  }
  page.Table({{"Place"}, {"Latitude", true}, {"Longitude", true}, {}}, std::move(rows));
  if (!block.embed().url().empty()) page.Unwrapped(block.embed().url(), Style::kFaint);
}

void DrawBlock(const v1::Block& block, Page& page) {
  const auto titled = [&page](const auto& typed) {
    if (!typed.title().empty()) page.Text(typed.title(), Style::kStrong);
    Draw(typed, page);
  };
  switch (block.type_case()) {
    case v1::Block::kMarkdown:
      return titled(block.markdown());
    case v1::Block::kCards:
      return titled(block.cards());
    case v1::Block::kMetrics:
      return titled(block.metrics());
    case v1::Block::kTable:
      return titled(block.table());
    case v1::Block::kChart:
      return titled(block.chart());
    case v1::Block::kTimeline:
      return titled(block.timeline());
    case v1::Block::kDiagram:
      return titled(block.diagram());
    case v1::Block::kImage:
      return titled(block.image());
    case v1::Block::kLink:
      return titled(block.link());
    case v1::Block::kMap:
      return titled(block.map());
    case v1::Block::kCustom:
      if (!block.custom().markdown().empty()) return page.Text(block.custom().markdown());
      break;
    case v1::Block::TYPE_NOT_SET:
      break;
  }
  page.Text("(a block that presentctl cannot draw; --json shows it)", Style::kFaint);
}

}  // namespace

void DrawResponse(const v1::Response& response, Page& page) {
  if (response.phase() == "progress") page.Text("Progress so far", Style::kNotice);
  if (!response.title().empty()) page.Text(response.title(), Style::kStrong);
  page.Text(response.summary());
  if (response.blocks().empty()) {
    page.Text("(a response of another version, of which this is the summary)", Style::kFaint);
  }
  for (const v1::Block& block : response.blocks()) {
    page.Blank();
    DrawBlock(block, page);
  }
}

}  // namespace present::cli
