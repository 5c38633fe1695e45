#include "daemon/contract/markdown/cost.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "daemon/contract/markdown/line.h"

namespace present::contract {
namespace {

constexpr auto npos = std::string_view::npos;

// Of the code span that starts `text`, if it holds nothing that could hide a bracket or be
// read another way; else 0.
std::size_t HarmlessCodeSize(std::string_view text) {
  const std::string_view ticks = text.substr(0, text.starts_with("``") ? 2 : 1);
  const std::size_t end = text.find_first_of("`[]@", ticks.size());
  if (end == npos || end == ticks.size() || !text.substr(end).starts_with(ticks)) return 0;
  return text.substr(end + ticks.size()).starts_with('`') ? 0 : end + ticks.size();
}

bool IsMark(unsigned char c) {
  static constexpr std::array<bool, 256> kIsMark = [] {
    std::array<bool, 256> is_mark = {};
    for (const unsigned char mark : std::string_view("\\`<>[]*_~&!|@")) is_mark[mark] = true;
    return is_mark;
  }();
  return kIsMark[c];
}

bool MayStartTag(std::string_view rest) {
  return !rest.empty() && (absl::ascii_isalpha(rest[0]) || rest.find_first_of("/!?") == 0);
}

// md4c 0.4.8 visits every open list on every line. For each pair of brackets it searches the
// paragraph's lines and, if the text defines a link, hashes all that lies between the two.
class Estimate {
 public:
  void Add(const MarkdownLine& line) {
    if (line.list_markers > 0) {
      // A list takes two columns or more.
      lists_ = std::max(lists_, static_cast<std::int64_t>(line.Indent() / 2 + 1));
    }
    steps_ += lists_;
    if (line.content.empty() && line.margin.find_first_not_of(" \t") == npos) return EndRun();
    ++run_.lines;
    run_.bytes += std::ssize(line.margin) + 1;
    for (std::string_view rest = line.content; !rest.empty();) {
      std::size_t size = std::ranges::find_if(rest, IsMark) - rest.begin();
      if (size == 0) {
        steps_ += kStepsPerMark;
        size = Read(rest);
      }
      run_.bytes += static_cast<std::int64_t>(size);
      rest.remove_prefix(size);
    }
  }

  std::int64_t Finish() {
    EndRun();
    return steps_ + (defines_ ? kStepsToHashAByte * hashed_ : 0);
  }

 private:
  static constexpr std::int64_t kStepsToHashAByte = 5;
  static constexpr std::int64_t kStepsPerMark = 50;

  // The lines between two blank ones, in code too.
  struct Run {
    std::int64_t lines = 0;
    std::int64_t bytes = 0;
    // Where brackets are still open, and where any closed.
    std::vector<std::int64_t> open;
    std::vector<std::int64_t> closers;
    // How many open brackets the next ] is sure to reach. Code or HTML could hide it from the rest.
    std::int64_t closable = 0;
  };

  // Takes in what starts `text`, and gives its size.
  std::size_t Read(std::string_view text) {
    switch (text[0]) {
      case '\\':
        return std::min<std::size_t>(2, text.size());
      case '`':
        if (const std::size_t size = HarmlessCodeSize(text); size > 0) return size;
        run_.closable = 0;
        break;
      case '<':
        if (MayStartTag(text.substr(1, 1))) run_.closable = 0;
        break;
      case '[':
        run_.open.push_back(run_.bytes);
        ++run_.closable;
        break;
      case ']':
        defines_ |= text.starts_with("]:");
        steps_ += run_.lines;
        run_.closers.push_back(run_.bytes);
        if (run_.closable == 0) break;
        --run_.closable;
        hashed_ += run_.bytes - run_.open.back();
        run_.open.pop_back();
        break;
      default:
        break;
    }
    return 1;
  }

  // At worst, the first bracket that is left open pairs with the last ], and so on inwards.
  void EndRun() {
    for (const std::int64_t opener : run_.open) {
      if (run_.closers.empty() || run_.closers.back() < opener) break;
      hashed_ += run_.closers.back() - opener;
      run_.closers.pop_back();
    }
    run_ = {};
  }

  Run run_;
  // The most that can be open at once.
  std::int64_t lists_ = 0;
  std::int64_t steps_ = 0;
  std::int64_t hashed_ = 0;
  bool defines_ = false;
};

}  // namespace

std::int64_t StepsToParse(std::string_view text) {
  Estimate estimate;
  for (const MarkdownLine& line : SplitLines(text)) estimate.Add(line);
  return estimate.Finish();
}

}  // namespace present::contract
