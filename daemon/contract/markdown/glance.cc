#include "daemon/contract/markdown/glance.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "daemon/contract/markdown/html.h"

namespace present::contract {
namespace {

constexpr auto npos = std::string_view::npos;

// Removes what `is_wanted` from the start of `text`, and says whether there was any.
template <class Predicate>
bool Skip(std::string_view& text, Predicate is_wanted) {
  const std::size_t size = std::ranges::find_if_not(text, is_wanted) - text.begin();
  text.remove_prefix(size);
  return size > 0;
}

// Whether a link's destination has a web scheme, and a host with no room for credentials.
bool StartsWithWebHost(std::string_view text) {
  if (!text.starts_with("https://") && !text.starts_with("http://")) return false;
  text.remove_prefix(text.find('/') + 2);
  return Skip(text, [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-'; }) &&
         (text.starts_with('/') || text.starts_with(')'));
}

// Brackets come in simple pairs, and make no image, no definition, and no link but to a web host.
bool HasPlainBrackets(std::string_view text) {
  std::size_t open = text.find('[');
  if (open == npos) return true;
  for (std::size_t close = text.find(']'); open != npos || close != npos;) {
    if (close == npos || close < open || text.substr(0, open).ends_with('!')) return false;
    const std::string_view after = text.substr(close + 1);
    open = text.find('[', open + 1);
    if (open < close || after.starts_with(':')) return false;
    if (after.starts_with('(') && !StartsWithWebHost(after.substr(1))) return false;
    close = text.find(']', close + 1);
  }
  return true;
}

// Each < is a comparison, or starts a harmless tag without attributes, as in List<String>.
bool HasPlainAngles(std::string_view text) {
  for (std::size_t open = 0; (open = text.find('<', open)) != npos; ++open) {
    std::string_view rest = text.substr(open + 1);
    if (rest.empty()) break;
    if (rest[0] == ' ' || rest[0] == '=' || rest[0] == '<') {
      // md4c lets any character start the scheme of a link in angle brackets.
      rest.remove_prefix(1);
      Skip(rest, [](char c) { return absl::ascii_isalnum(c) || c == '+' || c == '-' || c == '.'; });
      if (rest.starts_with(':')) return false;
      continue;
    }
    if (rest[0] == '/') rest.remove_prefix(1);
    const std::string_view name = rest;
    if (!Skip(rest, absl::ascii_isalnum) || !rest.starts_with('>') ||
        IsActiveElement({name.begin(), rest.begin()})) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool IsPlainlySafe(std::string_view text) {
  return text.find('@') == npos && HasPlainBrackets(text) && HasPlainAngles(text);
}

}  // namespace present::contract
