// The start of some data, for readers that cannot draw it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace present::analytics {

struct Excerpt {
  // The title on one line, and then a table, in which text stays text and a null is `NULL`. It is
  // at most about 64 KiB, and says what it leaves out.
  std::string Markdown() const;

  std::string title;
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;
  std::int64_t row_count = 0;
};

inline constexpr char kNull[] = "NULL";

}  // namespace present::analytics
