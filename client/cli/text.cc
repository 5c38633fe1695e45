#include "client/cli/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cwchar>

namespace present::cli {
namespace {

struct Character {
  wchar_t code;
  std::string_view bytes;
};

bool IsPlain(char c) { return c >= ' ' && c <= '~'; }

// mbrtowc would take a sixth of the time of drawing a transcript.
Character FirstBeyondAscii(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const Character broken{L'\uFFFD', {text.data(), 1}};
  const std::size_t size = std::countl_one(lead);
  if (size < 2 || size > 4 || size > text.size()) return broken;
  wchar_t code = lead & (0x7F >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return broken;
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::array kLeast = {0, 0, 0x80, 0x800, 0x10000};
  if (code < kLeast[size] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return broken;
  return {code, {text.data(), size}};
}

// The first character of `text`. A byte that starts none reads as U+FFFD.
inline Character First(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) >= 0x80) return FirstBeyondAscii(text);
  return {text[0], {text.data(), 1}};
}

bool SteersTerminal(wchar_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

int Columns(wchar_t code) {
  // ASCII, the lines and bars that pages are drawn with, and common Chinese need no look-up.
  if ((code >= ' ' && code <= '~') || (code >= L'─' && code <= L'▟')) return 1;
  if (code >= 0x4E00 && code <= 0x9FA5) return 2;
  const int columns = wcwidth(code);
  return columns < 0 ? 1 : columns;
}

// The widest stretch between characters for which `ends` holds.
template <class Ends>
int WidestStretch(std::string_view text, Ends ends) {
  int widest = 0;
  for (int stretch = 0; !text.empty();) {
    const Character next = First(text);
    text.remove_prefix(next.bytes.size());
    stretch = ends(next.code) ? 0 : stretch + Columns(next.code);
    widest = std::max(widest, stretch);
  }
  return widest;
}

// How many bytes of a line without line feeds go on the first row. Never none.
std::size_t FirstRow(std::string_view line, int width) {
  // No character takes more columns than bytes.
  if (std::ssize(line) <= width) return line.size();
  std::size_t last_break = 0;
  bool after_word = false;
  bool after_wide = false;
  for (std::size_t at = 0; at < line.size();) {
    const Character next = First(line.substr(at));
    const int columns = Columns(next.code);
    if (after_word && columns > 0 && (next.code == ' ' || columns == 2 || after_wide)) {
      last_break = at;
    }
    width -= columns;
    if (width < 0 && at > 0 && columns > 0) return last_break > 0 ? last_break : at;
    after_word = next.code != ' ';
    if (columns > 0) after_wide = columns == 2;
    at += next.bytes.size();
  }
  return line.size();
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (true) {
    const std::size_t plain = std::ranges::find_if_not(text, IsPlain) - text.begin();
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    if (text.starts_with("\r\n")) text.remove_prefix(1);
    const Character next = First(text);
    text.remove_prefix(next.bytes.size());
    if (next.code == '\t') {
      out += "    ";
    } else if (next.code == L'\uFFFD') {
      out += "\uFFFD";
    } else if (next.code != '\n' && SteersTerminal(next.code)) {
      out += fmt::format("\\u{:04x}", static_cast<int>(next.code));
    } else {
      out += next.bytes;
    }
  }
  return out;
}

int Width(std::string_view text) {
  return WidestStretch(text, [](wchar_t code) { return code == '\n'; });
}

int WidestWord(std::string_view text) {
  return WidestStretch(
      text, [](wchar_t code) { return code == '\n' || code == ' ' || Columns(code) == 2; });
}

std::vector<std::string_view> Wrap(std::string_view text, int width) {
  std::vector<std::string_view> rows;
  do {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    do {
      rows.push_back(line.substr(0, FirstRow(line, width)));
      line.remove_prefix(std::min(line.find_first_not_of(' ', rows.back().size()), line.size()));
    } while (!line.empty());
  } while (!text.empty());
  return rows;
}

std::string Repeat(std::string_view text, int times) {
  std::string out;
  for (int i = 0; i < times; ++i) out += text;
  return out;
}

std::string Words(std::string_view name, std::string_view prefix) {
  if (name.empty()) return "unknown";
  std::string words(name.substr(prefix.size()));
  for (char& c : words) c = c == '_' ? ' ' : static_cast<char>(c - 'A' + 'a');
  return words;
}

}  // namespace present::cli
