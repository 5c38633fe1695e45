// Parses JSON that comes in pieces, each byte once, into a tree that can be read as it grows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/json/document.h"

namespace present::preview {

// It has the contract's limits on size and depth, and like the contract it allows a byte-order mark
// and a code fence around the JSON.
class Parser {
 public:
  // `piece` is whole UTF-8 characters. False once the text is malformed or over a limit; the tree
  // may then no longer be read.
  bool Feed(std::string_view piece);

  // The tree so far, or null; valid until the next piece. A string, array or object is in it from
  // its first character, and any other value once it has ended.
  const json::Value* root() const { return values_.empty() ? nullptr : values_.data(); }
  // False only for the values of this tree that are still being written.
  bool Finished(const json::Value& value) const;
  // Whether the root has ended.
  bool complete() const { return state_ == State::kTrail; }

 private:
  enum class State : std::uint8_t {
    kLead,
    kValue,
    kFirstItem,
    kFirstKey,
    kKey,
    kColon,
    kNext,
    kToken,
    kTrail,
    kBad,
    // Inside a string.
    kText,
    kEscape,
    kHex,
    kLowBackslash,
    kLowU,
  };

  // Each takes what it can from the start of `rest`, and gives the next state.
  State Text(std::string_view& rest);
  State Token(std::string_view& rest);
  // Each takes one character.
  State Escape(char c);
  State Hex(char c);
  State Mark(char c);
  State BeginValue(char c);
  State BeginText(bool is_key);
  State Close(char c);

  State AfterValue() const { return open_.empty() ? State::kTrail : State::kNext; }
  bool InStringValue() const { return state_ >= State::kText && !is_key_; }
  json::Value& Push(json::Type type);
  std::string_view KeepText();

  State state_ = State::kLead;
  // The children of every open container. Each open one is the last child of the one before.
  std::vector<json::Value> values_;
  // Where in `values_` the open containers are.
  std::vector<std::size_t> open_;
  // Holds what has ended.
  std::pmr::monotonic_buffer_resource arena_{4 << 10};
  std::string_view key_;
  // The string or token being read.
  std::string text_;
  bool is_key_ = false;
  bool fenced_ = false;
  // Of a \u escape: the digits so far, and the first half of a pair.
  int digits_ = 0;
  char32_t unit_ = 0;
  char32_t high_ = 0;
  std::size_t bytes_ = 0;
  std::size_t value_count_ = 0;
};

}  // namespace present::preview
