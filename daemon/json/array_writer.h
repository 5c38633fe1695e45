// Writes a compact JSON array.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace present::json {

class ArrayWriter {
 public:
  // Starts an item. The caller appends its JSON to what this returns.
  std::string& Next() { return empty() ? out_ : out_ += ','; }
  // `json` is copied as it is.
  void Raw(std::string_view json) { Next() += json; }

  bool empty() const { return out_.size() == 1; }
  // What is written so far.
  std::size_t bytes() const { return out_.size(); }
  // Leaves the writer empty.
  std::string Finish() { return std::exchange(out_ += ']', "["); }

 private:
  std::string out_ = "[";
};

// An array of what `write` gives for each of `items`, which is JSON.
template <class Items, class Write>
std::string ArrayOf(const Items& items, Write write) {
  ArrayWriter array;
  for (const auto& item : items) array.Raw(write(item));
  return array.Finish();
}

}  // namespace present::json
