#include "daemon/contract/markdown/safety.h"

#include <fmt/core.h>
#include <md4c.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <functional>
#include <utility>

#include "absl/strings/ascii.h"
#include "daemon/contract/markdown/cost.h"
#include "daemon/contract/markdown/gfm.h"
#include "daemon/contract/markdown/glance.h"
#include "daemon/contract/markdown/html.h"
#include "daemon/contract/verdict.h"
#include "present/value.h"

namespace present::contract {
namespace {

constexpr auto npos = std::string_view::npos;

constexpr LazyRE2 kActiveScheme = {"(?i)^(javascript|vbscript|data|file):"};
// Browsers let the slashes after a web scheme be missing, or be backslashes.
constexpr LazyRE2 kCredentials = {
    R"((?i)^(?:(?:https?|wss?|ftp):[/\\]*|(?:[a-z][a-z0-9+.-]*:)?[/\\]{2,})[^/?#]+@)"};
// GitHub's dialect makes a link of an address in plain text.
constexpr LazyRE2 kBareCredentials = {R"((?i)((?:https?://|www\.)[^\s/?#<@]*@[^\s/?#<@]*))"};

// What it costs to visit a block or a byte of a link, and to prepare a byte for reading.
constexpr std::int64_t kStepsPerBlock = 200;
constexpr std::int64_t kStepsPerLinkByte = 20;
constexpr std::int64_t kStepsToPrepareAByte = 8;

std::string_view View(re2::StringPiece piece) { return {piece.data(), piece.size()}; }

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

// A plugin's text may be ten times as long as a model's, and gets little more.
std::int64_t BudgetFor(std::string_view text) {
  return kStepsPerByte * (std::min<std::int64_t>(std::ssize(text), 16'000) + 256);
}

// Passes of md4c, which share a budget and a list of faults.
class Inspection {
 public:
  // What one pass saw.
  struct Reading {
    // These point into the text.
    std::vector<std::string_view> prose;
    std::vector<std::string_view> code;
    std::vector<std::string_view> code_lines;
    bool has_html_block = false;
    MD_BLOCKTYPE last_block = MD_BLOCK_DOC;
  };

  explicit Inspection(std::int64_t budget) : budget_(budget) {}

  // Readers differ, so this reads a text as GitHub does and, where that could hide something, as
  // one does that knows neither footnotes nor HTML blocks. Gives the last block of the first
  // reading.
  MD_BLOCKTYPE ReadEveryWay(std::string_view text) {
    if (Spend(kStepsToPrepareAByte * std::ssize(text)) != 0) {
      AddTooComplex();
      return MD_BLOCK_DOC;
    }
    const std::string gfm = WithGfmBlocks(text);
    const Reading reading = Read(gfm);
    if (std::string cells = CellsAsParagraphs(gfm, reading.code_lines); !cells.empty()) {
      // A cell may use a link that the text defines.
      Read(gfm.find("]:") == npos ? cells : cells.append(gfm));
    }
    if (const std::string inert = WithInertAddresses(gfm, reading.prose); !inert.empty())
      Read(inert);
    if (reading.has_html_block || gfm != text) Read(text, MD_FLAG_NOHTMLBLOCKS);
    return reading.last_block;
  }

  // Task lists are left off: md4c's would hide the link in "- [x]", and start blocks after it.
  Reading Read(std::string_view text, unsigned flags = 0) {
    const MD_PARSER parser = {
        .flags = flags | MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH,
        .enter_block = [](MD_BLOCKTYPE type, void*,
                          void* self) { return static_cast<Inspection*>(self)->Block(type); },
        .leave_block = [](MD_BLOCKTYPE, void*, void*) { return 0; },
        .enter_span = [](MD_SPANTYPE type, void* detail,
                         void* self) { return static_cast<Inspection*>(self)->Span(type, detail); },
        .leave_span =
            [](MD_SPANTYPE type, void*, void* self) {
              if (type == MD_SPAN_A) --static_cast<Inspection*>(self)->open_links_;
              return 0;
            },
        .text =
            [](MD_TEXTTYPE type, const MD_CHAR* piece, MD_SIZE size, void* self) {
              static_cast<Inspection*>(self)->Text(type, {piece, size});
              return 0;
            }};
    text_ = text;
    FindBareCredentials();
    if (Spend(StepsToParse(text)) != 0 || md_parse(text.data(), text.size(), &parser, this) != 0) {
      AddTooComplex();
    }
    CheckHtml();
    return std::exchange(reading_, {});
  }

  std::int64_t budget() const { return budget_; }
  std::vector<MarkdownFault>& faults() { return faults_; }

 private:
  void FindBareCredentials() {
    bare_.clear();
    if (text_.find('@') == npos) return;
    re2::StringPiece rest(text_.data(), text_.size());
    for (re2::StringPiece url; RE2::FindAndConsume(&rest, *kBareCredentials, &url);) {
      bare_.push_back(View(url));
    }
  }

  int Block(MD_BLOCKTYPE type) {
    reading_.last_block = type;
    reading_.has_html_block |= type == MD_BLOCK_HTML;
    CheckHtml();
    return Spend(kStepsPerBlock);
  }

  int Span(MD_SPANTYPE type, const void* detail) {
    if (type != MD_SPAN_A && type != MD_SPAN_IMG) return 0;
    if (type == MD_SPAN_IMG) {
      const auto& image = *static_cast<const MD_SPAN_IMG_DETAIL*>(detail);
      Add("markdown_image",
          fmt::format("Markdown cannot hold the image {}. Use an image block instead.",
                      sdk::Quote({image.src.text, image.src.size})));
      return Spend(kStepsPerLinkByte * (image.src.size + image.title.size));
    }
    ++open_links_;
    const auto& link = *static_cast<const MD_SPAN_A_DETAIL*>(detail);
    const std::string url = Destination(link.href);
    if (std::string scheme;
        !url.starts_with("http") && RE2::PartialMatch(url, *kActiveScheme, &scheme)) {
      Add("markdown_link",
          fmt::format("Markdown cannot link to {}: URLs, such as {}. Link to an https URL, or put "
                      "the address in backticks.",
                      scheme, sdk::Quote(url)));
    } else if (url.find('@') != npos && RE2::PartialMatch(url, *kCredentials)) {
      AddCredentials(url);
    }
    return Spend(kStepsPerLinkByte * (link.href.size + link.title.size));
  }

  void Text(MD_TEXTTYPE type, std::string_view piece) {
    if (type == MD_TEXT_HTML) html_ += piece;
    // md4c has strings of its own for line breaks and indentation.
    if (std::less()(piece.data(), text_.begin()) || !std::less()(piece.data(), text_.end())) return;
    if (type == MD_TEXT_CODE) {
      reading_.code.push_back(piece);
      if (reading_.last_block == MD_BLOCK_CODE) reading_.code_lines.push_back(piece);
    } else if (type == MD_TEXT_NORMAL) {
      if (open_links_ == 0) reading_.prose.push_back(piece);
      auto url = std::ranges::lower_bound(bare_, piece.data(), {}, &std::string_view::data);
      for (; url != bare_.end() && url->data() < piece.end(); ++url) {
        // In a link's text, an address may only seem to run on into the destination.
        if (open_links_ == 0 || url->data() + url->find('@') < piece.end()) AddCredentials(*url);
      }
    }
  }

  void CheckHtml() {
    if (html_.empty()) return;
    for (const std::string& active : FindActiveHtml(html_)) {
      Add("markdown_html",
          fmt::format("Markdown cannot hold {}. Use Markdown syntax, or an image or "
                      "link block; to show it as code, put it in backticks.",
                      active));
    }
    html_.clear();
  }

  // A short text can expand without end, through link references or a table's missing cells.
  int Spend(std::int64_t steps) {
    if (steps > budget_) return -1;
    budget_ -= steps;
    return 0;
  }

  void AddTooComplex() {
    Add(kTooComplex,
        "This Markdown nests or repeats too much to be checked. Simplify its brackets, lists, "
        "tables or link references, and break it up with blank lines.");
  }

  void AddCredentials(std::string_view url) {
    Add("markdown_link",
        fmt::format("The link {} holds a user name or a password. Remove them, or put the address "
                    "in backticks.",
                    sdk::Quote(url)));
  }

  void Add(std::string_view code, std::string message) {
    MarkdownFault fault = {code, std::move(message)};
    if (std::ssize(faults_) < kMaxListedViolations && std::ranges::count(faults_, fault) == 0) {
      faults_.push_back(std::move(fault));
    }
  }

  std::int64_t budget_;
  std::vector<MarkdownFault> faults_;

  // Of the current pass.
  std::string_view text_;
  Reading reading_;
  // Addresses with credentials, wherever they stand.
  std::vector<std::string_view> bare_;
  int open_links_ = 0;
  // The raw HTML of the current block.
  std::string html_;
};

}  // namespace

std::vector<MarkdownFault> FindMarkdownFaults(std::string_view text) {
  std::int64_t steps = BudgetFor(text);
  return FindMarkdownFaults(text, steps);
}

std::vector<MarkdownFault> FindMarkdownFaults(std::string_view text, std::int64_t& shared_steps) {
  if (IsPlainlySafe(text)) return {};
  const std::int64_t own = BudgetFor(text) / 10;
  const std::int64_t budget = std::min(BudgetFor(text), own + shared_steps);
  Inspection inspection(budget);
  inspection.ReadEveryWay(text);
  shared_steps -= std::max<std::int64_t>(0, budget - inspection.budget() - own);
  return std::move(inspection.faults());
}

bool IsSealed(std::string_view document, std::int64_t& budget) {
  Inspection inspection(budget);
  const MD_BLOCKTYPE last = inspection.ReadEveryWay(std::string(document) + "\n\n___\n");
  budget = inspection.budget();
  return last == MD_BLOCK_HR && inspection.faults().empty();
}

std::vector<std::string_view> FindCode(std::string_view text, std::int64_t& budget) {
  Inspection inspection(budget);
  std::vector<std::string_view> code = inspection.Read(text).code;
  budget = inspection.budget();
  return code;
}

}  // namespace present::contract
