#include "daemon/preview/schema_paths.h"

#include <charconv>
#include <string>
#include <vector>

namespace present::preview {
namespace {

using json::Type;
using json::Value;

std::string PercentDecoded(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    const bool escaped = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    out += escaped ? static_cast<char>(byte) : text[i];
    if (escaped) i += 2;
  }
  return out;
}

// The steps of a JSON Pointer, which starts with a slash unless it is empty.
Path StepsOf(std::string_view pointer) {
  Path steps;
  for (std::size_t i = 0; i < pointer.size(); ++i) {
    if (pointer[i] == '/') {
      steps.emplace_back();
    } else if (pointer[i] == '~' && i + 1 < pointer.size()) {
      steps.back() += pointer[++i] == '1' ? '/' : '~';
    } else {
      steps.back() += pointer[i];
    }
  }
  return steps;
}

}  // namespace

bool SchemaPaths::Declares(const Value& schema, const Path& path) {
  Schemas here;
  Add(schema, &schema, here);
  for (const std::string& step : path) {
    Schemas next;
    const bool is_item = step == "*" || IndexOf(step);
    for (const Value* at : here) {
      if (step != "*") Add(schema, Child(Child(at, "properties"), step), next);
      const Value* items = is_item ? Child(at, "items") : nullptr;
      if (items == nullptr || items->type != Type::kArray) {
        Add(schema, items, next);
      } else if (step != "*") {
        Add(schema, Child(items, step), next);
      } else {
        for (const Value& item : items->children) Add(schema, &item, next);
      }
    }
    here = std::move(next);
  }
  return !here.empty() && !exhausted();
}

void SchemaPaths::Add(const Value& root, const Value* schema, Schemas& out) {
  if (schema == nullptr) return;
  for (std::vector<const Value*> pending{schema}; !pending.empty() && !exhausted();) {
    const Value* at = pending.back();
    pending.pop_back();
    // The schema `false` allows nothing.
    const bool is_schema = at != nullptr && (at->type == Type::kObject || at->text == "true");
    ++work_;
    if (!is_schema || !out.insert(at).second) continue;
    if (const Value* reference = Child(at, "$ref")) pending.push_back(Resolve(root, *reference));
    for (const std::string_view keyword : {"anyOf", "oneOf", "allOf"}) {
      if (const Value* list = Child(at, keyword)) {
        for (const Value& part : list->children) pending.push_back(&part);
      }
    }
  }
}

const Value* SchemaPaths::Resolve(const Value& root, const Value& reference) {
  const auto [known, is_new] = resolved_.try_emplace(&reference);
  const Value*& target = known->second;
  if (is_new && (reference.text == "#" || reference.text.starts_with("#/"))) {
    target = &root;
    for (const std::string& step : StepsOf(PercentDecoded(reference.text.substr(1)))) {
      target = Child(target, step);
    }
  }
  return target;
}

const Value* SchemaPaths::Child(const Value* parent, std::string_view step) {
  constexpr std::size_t kFewMembers = 16;
  if (parent == nullptr) return nullptr;
  const std::span<const Value> children = parent->children;
  if (parent->type == Type::kArray) {
    const std::size_t index = IndexOf(step).value_or(children.size());
    return index < children.size() ? &children[index] : nullptr;
  }
  if (children.size() <= kFewMembers) return parent->Find(step);
  auto& members = members_[parent];
  if (members.empty()) {
    for (const Value& member : children) members.emplace(member.key, &member);
  }
  const auto found = members.find(step);
  return found == members.end() ? nullptr : found->second;
}

}  // namespace present::preview
