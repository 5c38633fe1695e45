// Writes Markdown in which a model's text stays text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace present::sdk {
namespace internal {

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsWord(char c) { return IsDigit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z'); }
inline bool IsBlank(char c) { return static_cast<unsigned char>(c) <= ' ' || c == '\x7f'; }

// Whether what follows an & could be read as a character reference.
inline bool IsReference(std::string_view rest) {
  std::size_t size = rest.starts_with('#') ? 1 : 0;
  while (size < rest.size() && IsWord(rest[size])) ++size;
  return size > 0 && rest.substr(size).starts_with(';');
}

// Whether line[i] could be markup. The line starts with `digits` digits.
inline bool IsMarkup(std::string_view line, std::size_t i, std::size_t digits) {
  const char before = i > 0 ? line[i - 1] : ' ';
  const char after = i + 1 < line.size() ? line[i + 1] : ' ';
  switch (line[i]) {
    case '\\':
    case '`':
    case '*':
    case '[':
    case ']':
    case '<':
    case '|':
    case '~':
      return true;
    case '_':
      return !IsWord(before) || !IsWord(after);
    case '&':
      return IsReference(line.substr(i + 1));
    case '#':
      return IsBlank(before) && !IsWord(after);
    case '>':
      return i == 0;
    case '-':
    case '+':
    case '=':
    case ':':
      return i == 0 && !IsWord(after);
    case '.':
    case ')':
      return i > 0 && i == digits && IsBlank(after);
    default:
      return false;
  }
}

// Keeps the addresses after out[start] from becoming links.
inline void Unlink(std::string& out, std::size_t start) {
  for (std::size_t i = out.size(); i-- > start + 1;) {
    if ((out[i] == '.' && (out[i - 1] | 32) == 'w') ||
        (out.compare(i, 3, "://") == 0 && IsWord(out[i - 1]))) {
      out.insert(i, 1, '\\');
    }
  }
}

// Where the address starts to which an @ at the end of `text` would give credentials.
inline std::size_t AuthorityStart(std::string_view text) {
  const std::size_t start = text.find_last_of(" /?#@") + 1;
  return start > 3 && text.substr(0, start).ends_with("://") ? start - 4 : start;
}

}  // namespace internal

// Text on one line, safe in a heading, a list item or a table cell.
inline std::string Text(std::string_view text) {
  while (!text.empty() && internal::IsBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && internal::IsBlank(text.back())) text.remove_suffix(1);
  const std::size_t digits = text.find_first_not_of("0123456789");
  std::string out;
  out.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '@') internal::Unlink(out, internal::AuthorityStart(out));
    // A link would take in the backslash and end at the <, which could then start a tag.
    if (text[i] == '<') internal::Unlink(out, out.find_last_of(" <") + 1);
    if (internal::IsMarkup(text, i, digits)) out += '\\';
    out += internal::IsBlank(text[i]) ? ' ' : text[i];
  }
  return out;
}

// Joins the pieces of Markdown that are not empty.
inline std::string Join(std::string_view separator,
                        std::initializer_list<std::string_view> pieces) {
  std::string out;
  for (const std::string_view piece : pieces) {
    if (!piece.empty()) out.append(out.empty() ? "" : separator).append(piece);
  }
  return out;
}

// The functions below give nothing for text that is empty, as that of an absent field is.

inline std::string Strong(std::string_view text) {
  return text.empty() ? "" : Join("", {"**", Text(text), "**"});
}

inline std::string Heading(std::size_t level, std::string_view text) {
  return text.empty() ? "" : std::string(level, '#').append(" ").append(Text(text));
}

// Text that keeps its line breaks and its paragraphs.
inline std::string Paragraphs(std::string_view text) {
  std::string out;
  std::string_view separator;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    const std::string line = Text(text.substr(0, end));
    text.remove_prefix(end);
    if (!line.empty()) out.append(out.empty() ? "" : separator).append(line);
    separator = line.empty() ? "\n\n" : "  \n";
  }
  return out;
}

// `url` is the value of a field with the format "uri".
inline std::string Link(std::string_view text, std::string_view url) {
  if (url.empty()) return "";
  std::string out = Join("", {"[", Text(text), "]("});
  for (std::size_t i = 0; i < url.size(); ++i) {
    if (std::string_view("\\()|`").find(url[i]) != std::string_view::npos ||
        (url[i] == '&' && internal::IsReference(url.substr(i + 1)))) {
      out += '\\';
    }
    out += url[i];
  }
  return out += ')';
}

// A fence of `mark` that no line of `text` can close.
inline std::string Fence(std::string_view text, char mark = '`') {
  std::size_t longest = 2;
  std::size_t run = 0;
  for (const char c : text) {
    run = c == mark ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  std::string fence(longest + 1, mark);
  return fence;
}

// `language` is the plugin's own word, not a model's.
inline std::string CodeBlock(std::string_view language, std::string_view code) {
  const std::string fence = Fence(code);
  return Join("", {fence, language, "\n", code, code.ends_with('\n') ? "" : "\n", fence});
}

// Builds a table. The first row is its header.
class Table {
 public:
  void Cell(std::string_view text) { MarkdownCell(Text(text)); }

  // For what Text, Strong and Link give.
  void MarkdownCell(std::string_view markdown) {
    out_.append("| ").append(markdown).append(" ");
    if (in_header_) rule_ += "| --- ";
  }

  void EndRow() {
    out_ += "|\n";
    if (in_header_) out_.append(rule_).append("|\n");
    in_header_ = false;
  }

  const std::string& markdown() const { return out_; }

 private:
  std::string out_;
  std::string rule_;
  bool in_header_ = true;
};

}  // namespace present::sdk
