#include "daemon/contract/markdown/document.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "daemon/contract/markdown/line.h"
#include "daemon/contract/markdown/safety.h"
#include "present/markdown.h"

namespace present::contract {
namespace {

constexpr auto npos = std::string_view::npos;

// Labels that differ only in blanks or in ASCII case are the same.
std::string Key(std::string_view label) {
  std::string key(label);
  std::ranges::replace_if(key, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&key);
  absl::AsciiStrToLower(&key);
  return key;
}

bool IsIn(std::span<const std::string_view> pieces, const char* at) {
  const auto piece = std::ranges::upper_bound(pieces, at, {}, &std::string_view::end);
  return piece != pieces.end() && piece->begin() <= at;
}

// Whether only a margin comes before text[at] on its line.
bool StartsLine(std::string_view text, std::size_t at) {
  const std::size_t last = text.substr(0, at).find_last_not_of(" \t>-*+.)0123456789");
  return last == npos || text[last] == '\n' || text[last] == '\r';
}

// The labels that start a line and come before a colon, as those of links and footnotes do.
std::set<std::string> Defined(std::string_view text) {
  std::set<std::string> keys;
  if (text.find("]:") == npos) return keys;
  const std::vector<std::string_view> code = FindCode(text);
  for (const MarkdownLine& line : SplitLines(text)) {
    const std::size_t end = line.content.find(']');
    if (end != npos && line.content[0] == '[' && line.content.substr(end).starts_with("]:") &&
        !IsIn(code, line.content.data())) {
      keys.insert(Key(line.content.substr(1, end - 1)));
    }
  }
  return keys;
}

// A new label for each that is in both sets.
std::map<std::string, std::string> NewLabels(const std::set<std::string>& taken,
                                             const std::set<std::string>& own) {
  std::map<std::string, std::string> labels;
  for (const std::string& key : own) {
    if (!taken.contains(key)) continue;
    std::string& label = labels[key];
    for (int n = 2; label.empty() || taken.contains(label) || own.contains(label); ++n) {
      label = fmt::format("{}-{}", key, n);
    }
  }
  return labels;
}

// `part` with labels of its own. What its links show stays the same.
std::string Relabelled(const std::set<std::string>& taken, std::string_view part) {
  const std::set<std::string> own = Defined(part);
  const std::map<std::string, std::string> labels = NewLabels(taken, own);
  if (labels.empty()) return std::string(part);
  const std::vector<std::string_view> code = FindCode(part);
  std::string out;
  std::size_t copied = 0;
  // Where the last reference ended.
  std::size_t done = 0;
  for (std::size_t open = 0; (open = part.find('[', open)) != npos;) {
    const std::size_t close = part.find_first_of("[]", open + 1);
    if (close == npos) break;
    const std::size_t start = std::exchange(open, close);
    const char before = start > 0 ? part[start - 1] : '\n';
    const std::string key = Key(part.substr(start + 1, close - start - 1));
    if (part[close] == '[' || before == '\\' || !own.contains(key) || IsIn(code, &part[start])) {
      continue;
    }
    const std::string_view after = part.substr(close + 1);
    const bool is_footnote = key.starts_with('^');
    const bool has_text = before == ']' && start != done && !is_footnote;
    const bool collapsed = after.starts_with("[]");
    const bool is_text = !has_text && !is_footnote &&
                         (after.starts_with('(') ||
                          (after.starts_with('[') && !after.starts_with("[^") &&
                           own.contains(Key(after.substr(1, after.find_first_of("[]", 1) - 1)))));
    if (is_text) continue;
    done = close + (collapsed && !has_text ? 3 : 1);
    const auto label = labels.find(key);
    if (label == labels.end()) continue;
    const bool defines = after.starts_with(':') && StartsLine(part, start);
    const std::size_t kept = has_text || is_footnote || defines ? start : close + 1;
    out.append(part.substr(copied, kept - copied)).append("[").append(label->second).append("]");
    copied = done;
  }
  return out.append(part.substr(copied));
}

}  // namespace

MarkdownDocument::MarkdownDocument(std::string start)
    : text_(std::move(start)), budget_(4 * kSharedSteps) {}

void MarkdownDocument::Append(std::string_view part) {
  part = part.substr(0, part.find_last_not_of(" \t\r\n") + 1);
  if (part.empty()) return;
  if (!text_.empty()) text_ += "\n\n";
  const std::size_t start = text_.size();
  const auto fits = [&](std::string_view text) {
    text_.replace(start, npos, text);
    return text.find_first_of("<[@`~") == npos || IsSealed(text_, budget_);
  };
  const std::string own = Relabelled(labels_, part);
  if (fits(own) || fits(own + '\n' + sdk::Fence(own, '`')) ||
      fits(own + '\n' + sdk::Fence(own, '~'))) {
    labels_.merge(Defined(own));
  } else if (!fits(sdk::CodeBlock("markdown", part))) {
    text_.replace(start, npos, sdk::Paragraphs(part));
  }
}

}  // namespace present::contract
