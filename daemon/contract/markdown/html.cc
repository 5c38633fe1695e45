#include "daemon/contract/markdown/html.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "daemon/contract/verdict.h"
#include "daemon/contract/wording.h"
#include "present/value.h"

namespace present::contract {
namespace {

constexpr auto kActiveElements = std::to_array<std::string_view>(
    {"script", "style", "iframe", "frame", "object", "embed", "svg", "math", "img", "video",
     "audio", "link", "meta", "base", "form"});

// A search tries each < as the start of a tag, so no comment or quote can hide one.
const RE2& ActiveElement() {
  static const RE2& pattern =
      *new RE2(fmt::format(R"((?i)</?({})(?:[\s/>]|$))", fmt::join(kActiveElements, "|")));
  return pattern;
}

// A tag, as far as its last active attribute.
constexpr LazyRE2 kActiveTag = {
    R"((?i)(<[a-z](?:[^>]|=\s*"[^"]*"|=\s*'[^']*')*(?:[\s/:]|=\s*"[^"]*"|=\s*'[^']*'))"
    R"((?:on[a-z]+|style|src|href)\s*=))"};
constexpr LazyRE2 kActiveAttribute = {R"((?i)[\s/:"'](on[a-z]+|style|src|href)\s*=)"};

}  // namespace

bool IsActiveElement(std::string_view name) {
  return std::ranges::any_of(kActiveElements, [&](std::string_view active) {
    return active.size() == name.size() && EqualIgnoringCase(active, name);
  });
}

std::vector<std::string> FindActiveHtml(std::string_view html) {
  std::vector<std::string> found;
  const auto has_room = [&] { return std::ssize(found) < kMaxListedViolations; };
  const auto add = [&](std::string what) {
    if (std::ranges::count(found, what) == 0) found.push_back(std::move(what));
  };
  std::string name;
  re2::StringPiece rest(html.data(), html.size());
  while (has_room() && RE2::FindAndConsume(&rest, ActiveElement(), &name)) {
    add(fmt::format("the HTML element <{}>", name));
  }
  rest = {html.data(), html.size()};
  re2::StringPiece tag;
  // Each search may read all of the rest.
  for (int i = 0; i < kMaxListedViolations && RE2::FindAndConsume(&rest, *kActiveTag, &tag); ++i) {
    if (RE2::PartialMatch(tag, ActiveElement())) continue;
    const std::string_view whole(tag.data(), tag.size());
    const std::string_view element = whole.substr(1, whole.find_first_of(" \t\n/") - 1);
    while (has_room() && RE2::FindAndConsume(&tag, *kActiveAttribute, &name)) {
      add(fmt::format("the HTML attribute {} of <{}>", sdk::Quote(name), sdk::Excerpt(element)));
    }
  }
  return found;
}

}  // namespace present::contract
