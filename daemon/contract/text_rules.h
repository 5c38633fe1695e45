// What a schema asks of a string: its length, choices, format and pattern.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory_resource>
#include <string_view>

#include "daemon/contract/markdown/safety.h"
#include "daemon/contract/schema.h"
#include "daemon/contract/verdict.h"
#include "present/plugin_abi.h"

namespace present::contract {

// A copy of `text` that lives as long as `arena`.
std::string_view Keep(std::string_view text, std::pmr::memory_resource& arena);

// For the strings of one response.
class TextRules {
 public:
  TextRules(Verdict& verdict, std::pmr::memory_resource& arena)
      : verdict_(verdict), arena_(arena) {}

  // Whether the size alone shows that Apply would find nothing, and that the text can be stored.
  static bool SurelyKeep(const Schema& schema, std::string_view text) {
    return schema.format == Schema::Format::kNone && schema.choices.empty() &&
           schema.pattern == nullptr && schema.min_size == 0 &&
           text.size() <= std::min(schema.max_size, kMaxCanonicalBytes);
  }

  // Reports findings at `at`, and gives the text to store.
  std::string_view Apply(const Schema& schema, std::string_view text, const PresentValue& at);

  // What is left for checking the response's Markdown.
  std::int64_t& markdown_steps() { return markdown_steps_; }

 private:
  std::string_view Choice(const Schema& schema, std::string_view text, const PresentValue& at);
  std::string_view Url(const Schema& schema, std::string_view text, const PresentValue& at);
  bool CheckLength(const Schema& schema, std::string_view text, const PresentValue& at);

  Verdict& verdict_;
  std::pmr::memory_resource& arena_;
  std::int64_t markdown_steps_ = kSharedSteps;
};

}  // namespace present::contract
