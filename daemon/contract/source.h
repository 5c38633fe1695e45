// Parses the JSON that a model wrote.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "daemon/contract/verdict.h"
#include "daemon/json/document.h"
#include "present/plugin_abi.h"

namespace present::contract {

// Of one response. It owns the values that it gives, and reports findings at `at`.
class Source {
 public:
  explicit Source(Verdict& verdict) : verdict_(verdict) {}

  // Null after a violation.
  const json::Value* Read(std::string_view arguments, const PresentValue& at);
  // `in` itself, or the container that it spells out as a string. Null after a violation, or on
  // giving up.
  const json::Value* Unquoted(const json::Value& in, const PresentValue& at);

  // Whether so much came in quotes that the response is certain to be too large.
  bool gave_up() const;

 private:
  const json::Value* Parse(std::string_view text, const PresentValue& at);

  Verdict& verdict_;
  std::vector<json::Document> documents_;
  std::size_t unquoted_bytes_ = 0;
};

}  // namespace present::contract
