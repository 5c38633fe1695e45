#include "daemon/contract/markdown/gfm.h"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "daemon/contract/markdown/line.h"

namespace present::contract {
namespace {

constexpr auto npos = std::string_view::npos;

constexpr LazyRE2 kFootnote = {R"(\[\^(?:[^\s\[\]\\]|\\.)+\]:[ \t]*)"};
constexpr LazyRE2 kLikePre = {R"((?i)(</?)(?:textarea|pre)(\s|>|$))"};
constexpr LazyRE2 kLikeDiv = {R"((?i)(</?)(?:h[2-6]|search)(\s|/?>|$))"};
constexpr LazyRE2 kEndsInAddress = {R"((?i)(?:https?://|www\.)[^\s<]*$)"};

std::vector<std::string_view> Cells(std::string_view row) {
  row = row.substr(0, row.find_last_not_of(" \t") + 1);
  std::vector<std::string_view> cells;
  std::size_t start = row.starts_with('|') ? 1 : 0;
  for (std::size_t i = start; i < row.size(); i += row[i] == '\\' ? 2 : 1) {
    if (row[i] != '|') continue;
    cells.push_back(row.substr(start, i - start));
    start = i + 1;
  }
  if (start < row.size()) cells.push_back(row.substr(start));
  return cells;
}

// Whether a line could be the one under a table's header.
bool IsDelimiterRow(std::string_view line) {
  return line.find_first_not_of("|:- \t") == npos && line.find('-') != npos &&
         line.find_first_of("|:") != npos;
}

}  // namespace

std::string WithGfmBlocks(std::string_view text) {
  std::string out;
  std::string_view previous;
  // No list or footnote so far has its content further in.
  std::size_t deepest = 0;
  for (const MarkdownLine& line : SplitLines(text)) {
    out += line.margin;
    if (line.list_markers > 0)
      deepest = std::max(deepest, line.Indent() + (line.content.empty() ? 1 : 0));
    re2::StringPiece rest(line.content.data(), line.content.size());
    while (rest.starts_with("[^") && RE2::Consume(&rest, *kFootnote)) {
      out += rest.empty() ? "-   x" : "-   ";
      deepest = std::max(deepest, line.Indent() + 4);
    }
    const std::string_view content(rest.data(), rest.size());
    if (IsDelimiterRow(content) && Cells(content).size() != Cells(previous).size()) out += 'x';
    if ((content.starts_with("```") || content.starts_with("~~~")) &&
        line.Indent() >= deepest + 4 && line.margin.find('>') == npos) {
      out += 'x';
    }
    out.append(content).append("\n");
    previous = content;
  }
  if (text.find('<') != npos) {
    RE2::GlobalReplace(&out, *kLikePre, R"(\1pre\2)");
    RE2::GlobalReplace(&out, *kLikeDiv, R"(\1div\2)");
  }
  if (!text.ends_with('\n') && !out.empty()) out.pop_back();
  return out;
}

std::string WithInertAddresses(std::string_view text, std::span<const std::string_view> prose) {
  std::string out;
  constexpr std::string_view kStops = " \t\n<";
  std::size_t done = 0;
  for (const std::string_view piece : prose) {
    const std::size_t offset = piece.data() - text.data();
    // Only an address that runs to the end of its piece can run into markup.
    const std::size_t start = offset + piece.size();
    if (offset < done || piece.ends_with(' ') ||
        text.substr(start, 1).find_first_not_of(kStops) == npos ||
        !RE2::PartialMatch({piece.data(), piece.size()}, *kEndsInAddress)) {
      continue;
    }
    done = std::min(text.find_first_of(kStops, start), text.size());
    for (std::size_t i = start; i < done; ++i) {
      if (text[i] != '`' && text[i] != '\\' && text[i] != '[') continue;
      if (out.empty()) out = text;
      out[i] = 'x';
    }
  }
  return out;
}

std::string CellsAsParagraphs(std::string_view text, std::span<const std::string_view> code_lines) {
  if (text.find('|') == npos && text.find(":-") == npos && text.find("-:") == npos) return "";
  std::string out;
  const auto add = [&](std::string_view piece) {
    if (piece.find_first_of("<[@") != npos) out.append("x ").append(piece).append("\n\n");
  };
  const auto add_row = [&](std::string_view row) { std::ranges::for_each(Cells(row), add); };
  // A header may be the last line of a paragraph, which then ends before it.
  std::string paragraph;
  std::string_view previous;
  bool in_table = false;
  for (const MarkdownLine& line : SplitLines(text)) {
    while (!code_lines.empty() && code_lines[0].end() <= line.content.begin()) {
      code_lines = code_lines.subspan(1);
    }
    const bool is_code = !code_lines.empty() && code_lines[0].begin() < line.content.end();
    if (is_code || line.content.empty() || line.list_markers > 0) {
      in_table = false;
      paragraph.clear();
    } else if (in_table) {
      add_row(line.content);
    } else if (IsDelimiterRow(line.content)) {
      in_table = true;
      add(paragraph);
      add_row(previous);
    } else {
      paragraph.append(previous).append(" ");
    }
    previous = is_code ? "" : line.content;
  }
  return out;
}

}  // namespace present::contract
