// Which paths a JSON Schema declares.
#pragma once

#include <cstddef>
#include <map>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "daemon/json/document.h"
#include "daemon/preview/rule.h"

namespace present::preview {

// Follows `properties`, `items`, `anyOf`, `oneOf`, `allOf` and local `$ref`. One step of a path
// visits each subschema at most once, so cycles end. The schemas must outlive it.
class SchemaPaths {
 public:
  bool Declares(const json::Value& schema, const Path& path);
  // Whether all its calls together have done too much work. It then declares nothing.
  bool exhausted() const { return work_ > kMaxWork; }

 private:
  using Schemas = std::unordered_set<const json::Value*>;
  static constexpr std::size_t kMaxWork = 500'000;

  // Adds `schema` and all that it combines or refers to.
  void Add(const json::Value& root, const json::Value* schema, Schemas& out);
  const json::Value* Resolve(const json::Value& root, const json::Value& reference);
  // An object's member or an array's item, or null.
  const json::Value* Child(const json::Value* parent, std::string_view step);

  std::size_t work_ = 0;
  std::unordered_map<const json::Value*, const json::Value*> resolved_;
  // The members of large objects.
  std::unordered_map<const json::Value*, std::map<std::string_view, const json::Value*>> members_;
};

}  // namespace present::preview
