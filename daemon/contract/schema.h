// The part of JSON Schema that the validator enforces, compiled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/json/document.h"

namespace re2 {
class RE2;
}

namespace present::contract {

// Limits that hold whatever a schema says.
inline constexpr std::size_t kMaxArgumentBytes = 1 << 20;
inline constexpr std::size_t kMaxCanonicalBytes = 49152;
inline constexpr int kMaxDepth = 32;
// More than a canonical form has room for.
inline constexpr std::size_t kMaxValues = 32768;
inline constexpr std::size_t kMaxUrlLength = 2000;
inline constexpr double kMaxMagnitude = 1e12;
inline constexpr std::size_t kMaxFields = 64;
inline constexpr std::size_t kUnbounded = SIZE_MAX;

// One value's schema. It points into the document that it was compiled from.
struct Schema {
  // kBlock is any block: the `type` of the value chooses its schema.
  enum class Kind : std::uint8_t { kString, kNumber, kInteger, kBoolean, kArray, kObject, kBlock };
  enum class Format : std::uint8_t { kNone, kUrl, kMarkdown };

  bool is_container() const { return kind >= Kind::kArray; }
  const Schema& item() const { return children.front(); }
  const Schema* Field(std::string_view key) const;

  Kind kind = Kind::kString;
  Format format = Format::kNone;

  // As a field of an object.
  bool required = false;
  std::string_view name;
  // The name as canonical JSON writes it, with its quotes and colon.
  std::string prefix;

  // A string's UTF-16 code units, or an array's items.
  std::size_t min_size = 0;
  std::size_t max_size = kUnbounded;
  double minimum = -kMaxMagnitude;
  double maximum = kMaxMagnitude;
  std::vector<std::string_view> choices;
  std::shared_ptr<const re2::RE2> pattern;
  // An object's fields in canonical order, or the one schema of an array's items.
  std::vector<Schema> children;

  // `default`, `x-missing` and `x-blank`. Only the last two are reported as repairs.
  const json::Value* if_absent = nullptr;
  const json::Value* if_missing = nullptr;
  const json::Value* if_blank = nullptr;

  std::string_view title;
  std::string_view description;
};

// The name of a kind in JSON Schema.
std::string_view TypeName(Schema::Kind kind);

// The schema of a whole response. The items of `blocks` hold the fields that every block has.
const Schema& ResponseSchema();

// Compiles a plugin's schema.json, and adds the fields that every block has. `type` must outlive
// the result. An error says where in the document the fault is.
absl::StatusOr<Schema> CompileBlock(std::string_view type, const json::Value& root);

}  // namespace present::contract
