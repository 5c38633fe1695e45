// Values in PostgreSQL's binary format. Every number is a bigint and every string a bytea, which
// unlike text takes NUL and has no collation.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

struct pg_result;

namespace present::store::postgres {

// One value for a statement, or an array of them.
class Parameter {
 public:
  template <class Value>
  static Parameter Of(const Value& value) {
    Parameter parameter(TypeOf<Value>());
    parameter.Put(value);
    return parameter;
  }

  template <class Value>
  static Parameter EmptyArray() {
    Parameter parameter(TypeOf<Value>());
    parameter.BeginArray();
    return parameter;
  }

  template <class Value>
  void Append(const Value& value) {
    const std::size_t at = BeginElement();
    Put(value);
    EndElement(at);
  }

  unsigned oid() const;
  const std::string& bytes() const { return bytes_; }

 private:
  // The values are PostgreSQL's ids of the types.
  enum class Type { kBoolean = 16, kBytea = 17, kBigint = 20 };

  template <class Value>
  static constexpr Type TypeOf() {
    if (std::is_same_v<Value, bool>) return Type::kBoolean;
    return std::is_convertible_v<Value, std::string_view> ? Type::kBytea : Type::kBigint;
  }

  explicit Parameter(Type type) : type_(type) {}

  template <class Value>
  void Put(const Value& value) {
    if constexpr (TypeOf<Value>() == Type::kBytea) {
      bytes_.append(value);
    } else {
      PutNumber(static_cast<std::uint64_t>(value), TypeOf<Value>() == Type::kBoolean ? 1 : 8);
    }
  }
  void PutNumber(std::uint64_t number, std::size_t size);
  void BeginArray();
  std::size_t BeginElement();
  void EndElement(std::size_t at);

  Type type_;
  bool is_array_ = false;
  std::uint32_t elements_ = 0;
  std::string bytes_;
};

// Rows for one statement, as an array for each column: a statement costs the server far more than a
// row does.
class Columns {
 public:
  template <class... Value>
  void Add(const Value&... values) {
    if (arrays_.empty()) (arrays_.push_back(Parameter::EmptyArray<Value>()), ...);
    auto array = arrays_.begin();
    ((array++)->Append(values), ...);
  }

  std::size_t bytes() const;
  std::vector<Parameter> Take();

 private:
  std::vector<Parameter> arrays_;
};

// The result of a statement; empty after a failure. NULL reads as 0 or as the empty string.
class Rows {
 public:
  explicit Rows(pg_result* result = nullptr);

  int size() const;
  // At least the size of its values.
  std::size_t bytes() const;

  // Moves to the next row and reads its first columns. False at the end.
  template <class... Column>
  bool Next(Column&... columns) {
    if (++row_ >= size()) return false;
    column_ = 0;
    Read(columns...);
    return true;
  }

  // Reads the columns that follow.
  template <class... Column>
  void Read(Column&... columns) {
    (Get(columns), ...);
  }

 private:
  template <class Number>
  void Get(Number& number) {
    std::uint64_t bits = 0;
    for (const unsigned char byte : NextValue()) bits = bits << 8 | byte;
    number = static_cast<Number>(bits);
  }
  void Get(std::string& text) { text = NextValue(); }
  std::string_view NextValue();

  std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
  int row_ = -1;
  int column_ = 0;
};

}  // namespace present::store::postgres
