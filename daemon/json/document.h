// A small read-only JSON tree that keeps number tokens and the order of keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

namespace present::json {

enum class Type : std::uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

// A node. It points into its Document.
struct Value {
  Type type = Type::kNull;
  // A string that was written without escapes: `text` still lies between its quotes.
  bool verbatim = false;
  // Its key, in an object.
  std::string_view key;
  // A string's decoded text, or the token of a number or boolean as it was written.
  std::string_view text;
  // An array's items or an object's members, in order. Repeated keys are kept.
  std::span<const Value> children;

  // The first member with this key, or null.
  const Value* Find(std::string_view name) const;
  // The text of that member, or "" if there is none.
  std::string_view TextAt(std::string_view name) const;
  // The number, if the token is an integer that fits.
  std::optional<std::int64_t> Integer() const;
};

// Whether `token` is exactly one JSON number.
bool IsNumber(std::string_view token);
// The nearest double to such a token: infinite if it is too large, zero if it is too small.
double ToDouble(std::string_view token);

// Owns a parsed text. Values stay valid when it is moved, and do not point into the input.
class Document {
 public:
  // Malformed JSON is INVALID_ARGUMENT, with a message that gives the line and column. So is
  // JSON that nests deeper than `max_depth`. More than `max_values` values are RESOURCE_EXHAUSTED.
  static absl::StatusOr<Document> Parse(std::string_view text, int max_depth = 32,
                                        std::size_t max_values = SIZE_MAX);

  Document(Document&&) noexcept;
  Document& operator=(Document&&) noexcept;
  ~Document();

  const Value& root() const;

 private:
  struct Storage;
  explicit Document(std::unique_ptr<Storage> storage);
  std::unique_ptr<Storage> storage_;
};

}  // namespace present::json
