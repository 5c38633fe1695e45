// Writes compact JSON as JSON.stringify does.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace present::json {

struct Value;

// `text` must be valid UTF-8.
void AppendString(std::string& out, std::string_view text);
// `number` must be finite.
void AppendNumber(std::string& out, double number);
// What AppendNumber appends.
std::string NumberText(double number);
// Numbers keep their tokens.
void AppendValue(std::string& out, const Value& value);

// Builds one object: ObjectWriter().String("a", "b").Integer("n", 1).Finish().
class ObjectWriter {
 public:
  ObjectWriter& String(std::string_view key, std::string_view text);
  ObjectWriter& Integer(std::string_view key, std::int64_t number);
  ObjectWriter& Bool(std::string_view key, bool flag);
  // `json` is copied as it is.
  ObjectWriter& Raw(std::string_view key, std::string_view json);
  std::string Finish();

 private:
  void Key(std::string_view key);
  std::string out_ = "{";
};

}  // namespace present::json
