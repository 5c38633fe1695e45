// Draws text and tables. Everything that presentctl shows goes through here and is made printable.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace present::cli {

enum class Style { kPlain, kStrong, kFaint, kGood, kBad, kNotice };

struct Column {
  // If no column has a heading, the table has no heading row.
  std::string heading;
  // Never wrapped: a name to copy, or a bar.
  bool rigid = false;
};

using Row = std::vector<std::string>;

// Wraps to COLUMNS or the terminal's width, and not at all in a pipe. Colours need a terminal.
class Page {
 public:
  explicit Page(std::FILE* file);

  // The columns that are left beside the gutter.
  int width() const;
  // Starts every line from now on, so that no text can pose as a line outside it.
  void set_gutter(std::string gutter) { gutter_ = std::move(gutter); }

  // Wrapped text, hanging behind `lead`.
  void Text(std::string_view text, Style style = Style::kPlain, std::string_view lead = "");
  // Text that is not wrapped: JSON, a URL, a command to copy.
  void Unwrapped(std::string_view text, Style style = Style::kPlain, std::string_view lead = "");
  void Blank();
  // Columns of figures line up on the right. A table that cannot fit is drawn as records.
  void Table(std::vector<Column> columns, std::vector<Row> rows);
  void Flush() { std::fflush(file_); }

 private:
  void Hang(std::string_view text, Style style, std::string_view lead, int width);
  void Records(const std::vector<Column>& columns, const std::vector<Row>& rows);
  void Put(std::string line, Style style);

  std::FILE* file_;
  int width_;
  bool colour_;
  std::string gutter_;
};

}  // namespace present::cli
