#include "client/cli/page.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "client/cli/text.h"

namespace present::cli {
namespace {

constexpr int kUnlimited = 1 << 24;
constexpr int kNarrowestPage = 20;
constexpr int kGap = 2;
// A column narrower than this is harder to read than records are.
constexpr int kNarrowestColumn = 8;

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

int PageWidth(std::FILE* file) {
  const std::string_view wanted = Variable("COLUMNS");
  int columns = 0;
  std::from_chars(wanted.data(), wanted.data() + wanted.size(), columns);
  if (winsize size{}; columns <= 0 && ioctl(fileno(file), TIOCGWINSZ, &size) == 0) {
    columns = size.ws_col;
  }
  return columns > 0 ? std::max(columns, kNarrowestPage) : kUnlimited;
}

bool IsFigure(std::string_view cell) {
  return cell == "—" || cell.find_first_not_of("0123456789.,+-%$e ") == std::string_view::npos;
}

// The columns' widths within `room`, if they fit. The widest gives way first, and words are broken
// only when nothing else helps.
std::optional<std::vector<int>> Fit(const std::vector<Column>& columns,
                                    const std::vector<Row>& rows, int room) {
  std::vector<int> widths(columns.size(), 1);
  std::vector<int> words(columns.size(), kNarrowestColumn);
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const auto measure = [&](std::string_view cell) {
      // No character takes more columns than bytes.
      if (std::ssize(cell) > widths[c]) widths[c] = std::max(widths[c], Width(cell));
      if (std::ssize(cell) > words[c]) words[c] = std::max(words[c], WidestWord(cell));
    };
    measure(columns[c].heading);
    for (const Row& row : rows) measure(row[c]);
  }
  int excess = std::accumulate(widths.begin(), widths.end(), -kGap - room,
                               [](int sum, int width) { return sum + width + kGap; });
  for (const std::vector<int>& least : {words, std::vector<int>(words.size(), kNarrowestColumn)}) {
    for (; excess > 0; --excess) {
      int* widest = nullptr;
      for (std::size_t c = 0; c < columns.size(); ++c) {
        if (!columns[c].rigid && widths[c] > least[c] && (!widest || widths[c] > *widest)) {
          widest = &widths[c];
        }
      }
      if (widest == nullptr) break;
      --*widest;
    }
  }
  if (excess > 0) return std::nullopt;
  return widths;
}

std::vector<std::string> LayOut(const Row& row, const std::vector<int>& widths,
                                const std::vector<bool>& on_right) {
  std::vector<std::string> lines;
  // The columns that each line has so far.
  std::vector<int> used;
  int indent = 0;
  for (std::size_t c = 0; c < row.size(); indent += widths[c++] + kGap) {
    const std::vector<std::string_view> pieces = Wrap(row[c], widths[c]);
    lines.resize(std::max(lines.size(), pieces.size()));
    used.resize(lines.size());
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const int width = Width(pieces[i]);
      const int start = std::max(used[i], indent + (on_right[c] ? widths[c] - width : 0));
      lines[i].append(start - used[i], ' ').append(pieces[i]);
      used[i] = start + width;
    }
  }
  return lines;
}

}  // namespace

Page::Page(std::FILE* file)
    : file_(file),
      width_(PageWidth(file)),
      colour_(isatty(fileno(file)) != 0 && Variable("NO_COLOR").empty() &&
              Variable("TERM") != "dumb") {}

int Page::width() const { return width_ - Width(gutter_); }

void Page::Text(std::string_view text, Style style, std::string_view lead) {
  Hang(text, style, lead, width());
}

void Page::Unwrapped(std::string_view text, Style style, std::string_view lead) {
  Hang(text, style, lead, kUnlimited);
}

void Page::Blank() { Put("", Style::kPlain); }

void Page::Hang(std::string_view text, Style style, std::string_view lead, int width) {
  std::string start = Printable(lead);
  const int indent = Width(start);
  const std::string printable = Printable(text);
  for (const std::string_view line : Wrap(printable, std::max(width - indent, kNarrowestColumn))) {
    Put(start.append(line), style);
    start.assign(indent, ' ');
  }
}

void Page::Table(std::vector<Column> columns, std::vector<Row> rows) {
  Row headings;
  std::vector<bool> on_right(columns.size(), true);
  for (Column& column : columns) headings.push_back(column.heading = Printable(column.heading));
  for (Row& row : rows) {
    row.resize(columns.size());
    for (std::size_t c = 0; c < row.size(); ++c) {
      row[c] = Printable(row[c]);
      if (!IsFigure(row[c])) on_right[c] = false;
    }
  }
  const std::optional<std::vector<int>> widths = Fit(columns, rows, width());
  if (!widths) return Records(columns, rows);

  const bool headed = headings != Row(columns.size());
  if (headed) {
    for (const std::string& line : LayOut(headings, *widths, on_right)) Put(line, Style::kStrong);
    std::string rule;
    for (const int width : *widths) rule += Repeat("─", width) + Repeat(" ", kGap);
    Put(rule, Style::kFaint);
  }
  std::vector<std::vector<std::string>> laid_out;
  bool wrapped = false;
  for (const Row& row : rows) {
    wrapped |= laid_out.emplace_back(LayOut(row, *widths, on_right)).size() > 1;
  }
  for (const std::vector<std::string>& lines : laid_out) {
    if (headed && wrapped && &lines != laid_out.data()) Blank();
    for (const std::string& line : lines) Put(line, Style::kPlain);
  }
}

void Page::Records(const std::vector<Column>& columns, const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    if (&row != rows.data()) Blank();
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string& heading = columns[c].heading;
      if (!row[c].empty()) Text(heading.empty() ? row[c] : heading + ": " + row[c]);
    }
  }
}

void Page::Put(std::string line, Style style) {
  static constexpr std::array kCodes = {"", "1", "2", "32", "1;31", "33"};
  line.erase(line.find_last_not_of(' ') + 1);
  if (line.empty()) {
    line = gutter_.substr(0, gutter_.find_last_not_of(' ') + 1);
  } else if (colour_ && style != Style::kPlain) {
    line = gutter_ + "\x1b[" + kCodes[static_cast<int>(style)] + "m" + line + "\x1b[0m";
  } else {
    line.insert(0, gutter_);
  }
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), file_);
}

}  // namespace present::cli
