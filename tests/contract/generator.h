// Makes up arguments from a tool schema, as a model that keeps every stated limit would.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include "daemon/contract/contract.h"
#include "daemon/json/document.h"

namespace present::contract {

// Text from an alphabet of markup, escapes, blanks and wide characters. It is not blank, and has
// `length` UTF-16 code units.
std::string AwkwardText(std::mt19937& random, std::size_t length);

// It reads only what the dialect shows: its keywords, and the limits in its descriptions.
class Generator {
 public:
  Generator(Dialect dialect, std::uint32_t seed);

  std::string Next();

 private:
  std::string Make(const json::Value& schema, std::string_view name);
  std::string Object(const json::Value& schema);
  std::string Array(const json::Value& schema, std::string_view name);
  std::string Text(const json::Value& schema, std::string_view name);
  // Often `low` or `high` itself.
  std::size_t Between(std::size_t low, std::size_t high);

  json::Document schema_;
  std::mt19937 random_;
  // What is left of the response's stated size.
  std::ptrdiff_t room_ = 0;
  // What the descriptions' rules across fields need.
  std::size_t width_ = 0;
  std::size_t nodes_ = 0;
};

}  // namespace present::contract
