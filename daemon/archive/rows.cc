#include "daemon/archive/rows.h"

#include <array>

namespace present::archive {
namespace {

constexpr std::size_t kPieceBytes = 64 << 10;
// The line's object, `work`, and `rows`.
constexpr std::size_t kRowsDepth = 3;

// The closing quote of the string that opens at `at`, or a place at or past the end.
std::size_t EndOfString(std::string_view line, std::size_t at) {
  for (++at; at < line.size() && line[at] != '"'; ++at) at += line[at] == '\\' ? 1 : 0;
  return at;
}

// The commas at which to cut `work.rows`, and then its closing bracket. Empty if there is none.
std::vector<std::size_t> CutsIn(std::string_view line) {
  std::vector<std::size_t> cuts;
  // The latest string at each depth, which before an array or object is its key.
  std::array<std::string_view, kRowsDepth> keys;
  std::size_t depth = 0;
  std::size_t piece = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    const bool in_rows = depth == kRowsDepth && keys[1] == "work" && keys[2] == "rows";
    if (c == '"') {
      const std::size_t start = at + 1;
      at = EndOfString(line, at);
      if (depth < kRowsDepth) keys.at(depth) = line.substr(start, at - start);
    } else if (c == '[' || c == '{') {
      if (++depth == kRowsDepth) piece = at;
    } else if (c == ']' || c == '}') {
      if (in_rows) {
        cuts.push_back(at);
        return cuts;
      }
      if (depth-- == 0) break;
    } else if (c == ',' && in_rows && at - piece >= kPieceBytes) {
      cuts.push_back(piece = at);
    }
  }
  return {};
}

}  // namespace

CutLine CutRows(std::string_view line) {
  if (line.size() < kPieceBytes) return {};
  const std::vector<std::size_t> cuts = CutsIn(line);
  if (cuts.size() < 2) return {};
  CutLine cut;
  cut.rest.append(line.substr(0, cuts.front())).append(line.substr(cuts.back()));
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    cut.rows.push_back(line.substr(cuts[i - 1] + 1, cuts[i] - cuts[i - 1] - 1));
  }
  return cut;
}

}  // namespace present::archive
