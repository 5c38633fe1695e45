// Reads a block.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "present/plugin_abi.h"

namespace present::sdk {

inline std::string_view ToView(PresentText text) { return {text.data, text.size}; }
inline PresentText ToText(std::string_view text) { return {text.data(), text.size()}; }

// A node of a block, cheap to copy. An absent one is false, and reads as empty or zero.
class Value {
 public:
  class Iterator {
   public:
    explicit Iterator(const PresentValue* node) : node_(node) {}
    Value operator*() const { return Value(node_); }
    void operator++() { ++node_; }
    bool operator==(const Iterator&) const = default;

   private:
    const PresentValue* node_;
  };

  explicit Value(const PresentValue* node = nullptr) : node_(node) {}

  explicit operator bool() const { return node_ != nullptr; }
  const PresentValue* node() const { return node_; }

  // Its key, in an object.
  std::string_view key() const { return node_ ? ToView(node_->key) : std::string_view(); }
  // A string, or a number or boolean as JSON prints it.
  std::string_view text() const { return node_ ? ToView(node_->text) : std::string_view(); }
  double number() const { return node_ ? node_->number : 0; }

  // An array's items, or an object's members.
  std::size_t size() const { return node_ ? node_->child_count : 0; }
  Iterator begin() const { return Iterator(node_ ? node_->children : nullptr); }
  Iterator end() const { return Iterator(node_ ? node_->children + size() : nullptr); }
  Value at(std::size_t index) const {
    return Value(index < size() ? node_->children + index : nullptr);
  }

  Value operator[](std::string_view name) const {
    for (const Value member : *this) {
      if (member.key() == name) return member;
    }
    return Value();
  }

 private:
  const PresentValue* node_;
};

// The first 80 characters of a model's text, which is as much as a message may repeat.
inline std::string_view Excerpt(std::string_view text) {
  int characters = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text[i] & 0xc0) != 0x80 && ++characters > 80) return text.substr(0, i);
  }
  return text;
}

// A model's text, for a message.
inline std::string Quote(std::string_view text) {
  const std::string_view excerpt = Excerpt(text);
  return std::string(1, '"').append(excerpt).append(excerpt.size() < text.size() ? "\"…" : "\"");
}

// "1 cell", "2 cells".
inline std::string Count(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace present::sdk
