#include "daemon/contract/markdown/document.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "daemon/contract/markdown/glance.h"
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
std::set<std::string> Defined(std::string_view text, std::span<const std::string_view> code) {
  std::set<std::string> keys;
  if (text.find("]:") == npos) return keys;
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
std::string Relabelled(const std::set<std::string>& taken, std::string_view part,
                       std::int64_t& budget) {
  // Finding the code takes a parse, which most parts can do without.
  if (taken.empty() || NewLabels(taken, Defined(part, {})).empty()) return std::string(part);
  const std::vector<std::string_view> code = FindCode(part, budget);
  const std::set<std::string> own = Defined(part, code);
  const std::map<std::string, std::string> labels = NewLabels(taken, own);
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

bool Has(std::string_view text, std::initializer_list<std::string_view> pieces) {
  return std::ranges::any_of(pieces, [&](auto piece) { return text.find(piece) != npos; });
}

void AppendPart(std::string& text, std::string_view part) {
  text.append(text.empty() ? "" : "\n\n").append(part);
}

}  // namespace

void MarkdownDocument::Append(std::string_view part) {
  part = part.substr(0, part.find_last_not_of(" \t\r\n") + 1);
  if (part.empty()) return;
  parts_.push_back({std::string(part), Sealed(part)});
  labels_.merge(Defined(parts_.back().sealed, {}));
}

std::string MarkdownDocument::Sealed(std::string_view source) {
  std::string own = Relabelled(labels_, source, budget_);
  if (!Has(own, {"<", "```", "~~~"}) || IsSealed(own, budget_)) return own;
  for (const std::string& other :
       {own + '\n' + sdk::Fence(own, '`'), own + '\n' + sdk::Fence(own, '~'),
        sdk::CodeBlock("markdown", source)}) {
    if (IsSealed(other, budget_)) return other;
  }
  return sdk::Paragraphs(source);
}

std::string MarkdownDocument::Finish() {
  std::string text = start_;
  for (const Part& part : parts_) AppendPart(text, part.sealed);
  if (IsPlainlySafe(text) || IsSealed(text, budget_)) return text;
  return JoinedPartByPart();
}

// Each check reads all that comes before, so this is only for a document that needs it.
std::string MarkdownDocument::JoinedPartByPart() {
  std::string text = start_;
  for (const Part& part : parts_) {
    const std::size_t size = text.size();
    const auto fits = [&](std::string_view candidate) {
      AppendPart(text, candidate);
      // An indented part could go on with what is open in a list before it.
      const bool is_inert =
          candidate.find_first_not_of(" \t\r\n") == 0 && !Has(candidate, {"<", "[", "@", "`", "~"});
      if (is_inert || IsSealed(text, budget_)) return true;
      text.resize(size);
      return false;
    };
    if (!fits(part.sealed) && !fits(sdk::CodeBlock("markdown", part.source))) {
      AppendPart(text, sdk::Paragraphs(part.source));
    }
  }
  return text;
}

}  // namespace present::contract
