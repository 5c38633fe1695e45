#include "daemon/contract/text_rules.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "daemon/contract/findings.h"
#include "daemon/contract/url.h"
#include "daemon/contract/wording.h"
#include "daemon/json/text.h"
#include "present/value.h"

namespace present::contract {

std::string_view Keep(std::string_view text, std::pmr::memory_resource& arena) {
  auto* copy = static_cast<char*>(arena.allocate(text.size(), 1));
  return {copy, text.copy(copy, text.size())};
}

std::string_view TextRules::Apply(const Schema& schema, std::string_view text,
                                  const PresentValue& at) {
  if (!schema.choices.empty()) return Choice(schema, text, at);
  if (schema.format == Schema::Format::kUrl) {
    text = Url(schema, text, at);
  } else {
    CheckLength(schema, text, at);
  }
  if (text.size() > kMaxCanonicalBytes) return text;
  // Text at twice its limit has to be written anew, whatever else is wrong with it.
  if (schema.format == Schema::Format::kMarkdown &&
      (text.size() <= schema.max_size || json::Length(text) / 2 < schema.max_size)) {
    for (MarkdownFault& fault : FindMarkdownFaults(text, markdown_steps_)) {
      Refuse(verdict_, at, fault.code, [&] { return std::move(fault.message); });
    }
  }
  if (schema.pattern != nullptr &&
      !RE2::PartialMatch({text.data(), text.size()}, *schema.pattern)) {
    Refuse(verdict_, at, "pattern_mismatch", [&] {
      return fmt::format("{} must match the pattern {}{}{}", sdk::Quote(text),
                         schema.pattern->pattern(), schema.description.empty() ? "" : " — ",
                         schema.description);
    });
  }
  return text;
}

bool TextRules::CheckLength(const Schema& schema, std::string_view text, const PresentValue& at) {
  // A text has no more code units than bytes.
  if (schema.min_size == 0 && text.size() <= schema.max_size) return true;
  const std::size_t length = json::Length(text);
  if (length >= schema.min_size && length <= schema.max_size) return true;
  const bool is_long = length > schema.max_size;
  Refuse(verdict_, at, is_long ? "too_long" : "too_short", [&] {
    return fmt::format("{} has {}; it may have at {} {}.", sdk::Quote(text),
                       sdk::Count(length, "character"), is_long ? "most" : "least",
                       is_long ? schema.max_size : schema.min_size);
  });
  return false;
}

std::string_view TextRules::Choice(const Schema& schema, std::string_view text,
                                   const PresentValue& at) {
  if (std::ranges::find(schema.choices, text) != schema.choices.end()) return text;
  const auto alike = [&](std::string_view choice) { return EqualIgnoringCase(choice, text); };
  if (std::ranges::count_if(schema.choices, alike) == 1) {
    Repair(verdict_, at, "changed_case", "Changed the letter case.");
    return *std::ranges::find_if(schema.choices, alike);
  }
  Refuse(verdict_, at, "not_allowed", [&] {
    return fmt::format("{} is not allowed. {}", sdk::Quote(text), Offer(text, schema.choices));
  });
  return text;
}

std::string_view TextRules::Url(const Schema& schema, std::string_view text,
                                const PresentValue& at) {
  const std::string_view trimmed = json::Trim(text);
  if (trimmed.size() != text.size())
    Repair(verdict_, at, "trimmed_url", "Removed blanks around a URL.");
  if (!CheckLength(schema, trimmed, at)) return trimmed;
  const absl::StatusOr<std::string> url = NormalizeUrl(trimmed);
  if (!url.ok()) {
    Refuse(verdict_, at, "invalid_url", [&] {
      return fmt::format("The URL {} {}.", sdk::Quote(trimmed),
                         std::string(url.status().message()));
    });
    return trimmed;
  }
  if (*url == trimmed) return trimmed;
  CheckLength(schema, *url, at);
  return Keep(*url, arena_);
}

}  // namespace present::contract
