#include "daemon/contract/markdown.h"

#include <fmt/core.h>
#include <md4c.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "present/markdown.h"
#include "present/value.h"

namespace present::contract {
namespace {

constexpr auto npos = std::string_view::npos;

// A search tries each < as the start of a tag, so no comment or quote can hide one.
constexpr LazyRE2 kActiveElement = {
    R"((?i)</?(script|style|iframe|frame|object|embed|svg|math|img|video|audio|link|meta|base|form))"
    R"((?:[\s/>]|$))"};
constexpr LazyRE2 kActiveAttribute = {
    R"((?i)<[a-z](?:[^>]|=\s*"[^"]*"|=\s*'[^']*')*(?:[\s/:]|=\s*"[^"]*"|=\s*'[^']*'))"
    R"((on[a-z]+|style|src|href)\s*=)"};
constexpr LazyRE2 kActiveScheme = {"(?i)^(javascript|vbscript|data|file):"};
// Browsers let the slashes after a web scheme be missing, or be backslashes.
constexpr LazyRE2 kCredentials = {
    R"((?i)^(?:(?:https?|wss?|ftp):[/\\]*|(?:[a-z][a-z0-9+.-]*:)?[/\\]{2,})[^/?#]+@)"};

// md4c 0.4.8 takes quadratic time over three things, which this bounds far beyond what prose and
// code reach: lists that nest within one line; links in a paragraph of many lines; and, if the text
// defines a link, brackets that nest.
class Intricacy {
 public:
  static bool IsExcessive(std::string_view text) {
    Intricacy intricacy;
    while (!text.empty()) {
      const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
      intricacy.AddLine({text.begin(), end});
      text = {end, text.end()};
      text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    }
    return intricacy.excessive_ || (intricacy.defines_ && intricacy.nests_);
  }

 private:
  static constexpr int kMaxListMarkers = 128;
  static constexpr std::size_t kMaxLinksTimesLines = 500'000;
  static constexpr int kMaxOpenBrackets = 32;

  struct Paragraph {
    std::size_t lines = 0;
    std::size_t links = 0;
    int open = 0;
    // How many open brackets the next ] is sure to reach. Code, HTML or a link's destination could
    // hide it from the others.
    int closable = 0;
  };

  void AddLine(std::string_view line) {
    if (line.find_first_not_of(" \t") == npos) paragraph_ = {};
    const std::string_view margin = line.substr(0, line.find_first_not_of("-*+> \t0123456789.)"));
    int markers = 0;
    for (std::size_t i = 1; i < margin.size(); ++i) {
      if (absl::ascii_isblank(margin[i]) && (margin[i - 1] == '-' || margin[i - 1] == '*'))
        ++markers;
    }
    // A definition's label starts this line, or an earlier one. A task's box may come first.
    const std::size_t start = margin.size();
    bool in_label = true;
    bool escaped = false;
    for (std::size_t i = start; i < line.size(); ++i) {
      const char c = line[i];
      const bool literal = std::exchange(escaped, c == '\\' && !escaped);
      if (c == '`' || c == '<' || c == '(') paragraph_.closable = 0;
      if (literal || (c != '[' && c != ']')) continue;
      if (c == '[') {
        Open();
      } else {
        Close(line.substr(i + 1), in_label);
      }
      in_label = c == '[' && (i == start || line[start] == '[');
    }
    excessive_ |=
        markers > kMaxListMarkers || paragraph_.links * ++paragraph_.lines > kMaxLinksTimesLines;
  }

  void Open() {
    ++paragraph_.closable;
    nests_ |= ++paragraph_.open > kMaxOpenBrackets;
  }

  void Close(std::string_view rest, bool in_label) {
    defines_ |= in_label && rest.starts_with(':');
    if (rest.starts_with('(')) ++paragraph_.links;
    if (paragraph_.closable == 0) return;
    --paragraph_.closable;
    --paragraph_.open;
  }

  Paragraph paragraph_;
  bool defines_ = false;
  bool nests_ = false;
  bool excessive_ = false;
};

// The ASCII character of an entity that can change a URL's scheme or authority, or else '_'.
char DecodeEntity(std::string_view entity) {
  constexpr std::array<std::pair<std::string_view, char>, 6> kNamed = {{{"&colon;", ':'},
                                                                        {"&sol;", '/'},
                                                                        {"&bsol;", '\\'},
                                                                        {"&commat;", '@'},
                                                                        {"&Tab;", '\t'},
                                                                        {"&NewLine;", '\n'}}};
  for (const auto& [name, character] : kNamed) {
    if (entity == name) return character;
  }
  if (!entity.starts_with("&#")) return '_';
  const bool hex = absl::ascii_tolower(entity[2]) == 'x';
  std::uint32_t code = 0;
  std::from_chars(&entity[hex ? 3 : 2], &entity.back(), code, hex ? 16 : 10);
  return code < 0x80 ? static_cast<char>(code) : '_';
}

// A link's destination as a browser would read it, as far as safety depends on that.
std::string Destination(const MD_ATTRIBUTE& href) {
  std::string url;
  for (std::size_t i = 0; href.size > 0 && href.substr_offsets[i] < href.size; ++i) {
    const std::string_view piece(href.text + href.substr_offsets[i],
                                 href.text + href.substr_offsets[i + 1]);
    if (href.substr_types[i] == MD_TEXT_ENTITY) {
      url += DecodeEntity(piece);
    } else {
      url += piece;
    }
  }
  std::erase_if(url, [](unsigned char c) { return c <= ' '; });
  return url;
}

// One pass of md4c over a text.
class Inspection {
 public:
  explicit Inspection(std::string_view text) : budget_(32 * std::ssize(text) + 65536) {
    const MD_PARSER parser = {
        .flags = MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH | MD_FLAG_TASKLISTS,
        .enter_block = [](MD_BLOCKTYPE type, void*,
                          void* self) { return static_cast<Inspection*>(self)->Block(type); },
        .leave_block = [](MD_BLOCKTYPE, void*, void*) { return 0; },
        .enter_span = [](MD_SPANTYPE type, void* detail,
                         void* self) { return static_cast<Inspection*>(self)->Span(type, detail); },
        .leave_span = [](MD_SPANTYPE, void*, void*) { return 0; },
        .text =
            [](MD_TEXTTYPE type, const MD_CHAR* piece, MD_SIZE size, void* self) {
              if (type == MD_TEXT_HTML) static_cast<Inspection*>(self)->html_.append(piece, size);
              return 0;
            }};
    if (Intricacy::IsExcessive(text) || md_parse(text.data(), text.size(), &parser, this) != 0) {
      Add("markdown_too_complex",
          "This Markdown nests or repeats too much to be checked. Simplify its brackets, lists, "
          "tables or link references, and break it up with blank lines.");
    }
    CheckHtml();
  }

  std::vector<MarkdownFault>& faults() { return faults_; }
  bool ends_with_rule() const { return last_block_ == MD_BLOCK_HR; }

 private:
  int Block(MD_BLOCKTYPE type) {
    last_block_ = type;
    CheckHtml();
    return Spend(8);
  }

  int Span(MD_SPANTYPE type, const void* detail) {
    if (type != MD_SPAN_A && type != MD_SPAN_IMG) return 0;
    if (type == MD_SPAN_IMG) {
      Add("markdown_image", "Markdown cannot hold an image (![…]). Use an image block instead.");
      const auto& image = *static_cast<const MD_SPAN_IMG_DETAIL*>(detail);
      return Spend(image.src.size + image.title.size);
    }
    const auto& link = *static_cast<const MD_SPAN_A_DETAIL*>(detail);
    const std::string url = Destination(link.href);
    if (std::string scheme; RE2::PartialMatch(url, *kActiveScheme, &scheme)) {
      Add("markdown_link",
          fmt::format("Markdown cannot link to {}: URLs. Link to an https URL, or put the address "
                      "in backticks.",
                      scheme));
    } else if (RE2::PartialMatch(url, *kCredentials)) {
      Add("markdown_link", "A link holds a user name or a password. Remove them from its URL.");
    }
    return Spend(link.href.size + link.title.size);
  }

  void CheckHtml() {
    if (html_.empty()) return;
    std::string name;
    const bool element = RE2::PartialMatch(html_, *kActiveElement, &name);
    if (element || RE2::PartialMatch(html_, *kActiveAttribute, &name)) {
      Add("markdown_html",
          fmt::format("Markdown cannot hold the HTML {} {}. Use Markdown syntax, or an image or "
                      "link block; to show it as code, put it in backticks.",
                      element ? "element" : "attribute", sdk::Quote(name)));
    }
    html_.clear();
  }

  // A short text can expand without end, through link references or a table's missing cells.
  int Spend(std::ptrdiff_t work) { return (budget_ -= work) < 0 ? -1 : 0; }

  void Add(std::string_view code, std::string message) {
    if (std::ranges::count(faults_, code, &MarkdownFault::code) > 0) return;
    faults_.push_back({code, std::move(message)});
  }

  std::ptrdiff_t budget_;
  // The raw HTML of the current block.
  std::string html_;
  MD_BLOCKTYPE last_block_ = MD_BLOCK_DOC;
  std::vector<MarkdownFault> faults_;
};

bool HasAny(std::string_view text, std::string_view characters) {
  return std::ranges::any_of(characters, [&](char c) { return text.find(c) != npos; });
}

// Whether a document is safe, and leaves nothing open that would swallow what follows.
bool IsSealed(const std::string& document) {
  Inspection inspection(document + "\n\n___\n");
  return inspection.faults().empty() && inspection.ends_with_rule();
}

}  // namespace

std::vector<MarkdownFault> FindMarkdownFaults(std::string_view text) {
  if (!HasAny(text, "<[")) return {};
  return std::move(Inspection(text).faults());
}

void AppendMarkdown(std::string& document, std::string_view part) {
  part = part.substr(0, part.find_last_not_of(" \t\r\n") + 1);
  if (part.empty()) return;
  if (!document.empty()) document += "\n\n";
  const std::size_t start = document.size();
  document += part;
  if (!HasAny(part, "<[`~") || IsSealed(document)) return;
  for (const char mark : {'`', '~'}) {
    document.append("\n").append(sdk::Fence(part, mark));
    if (IsSealed(document)) return;
    document.resize(start + part.size());
  }
  document.resize(start);
  document += sdk::CodeBlock("markdown", part);
}

}  // namespace present::contract
