// A JSON document that changes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "daemon/json/document.h"

namespace present::json {

// A path is a JSON Pointer that needs no escape. A change gives false if it does not fit.
class Editable {
 public:
  // Sets a member, replaces an item, or adds one if the index is the array's length.
  bool Set(std::string_view path, std::string_view json);
  // Adds to the end of a string.
  bool Append(std::string_view path, std::string_view text);

  std::string Json() const;

 private:
  struct Node {
    void Assign(const Value& value);
    void Write(std::string& out) const;

    Type type = Type::kNull;
    std::string key;
    std::string text;
    std::vector<Node> children;
  };

  Node* Find(std::string_view path, bool may_add);

  Node root_;
};

}  // namespace present::json
