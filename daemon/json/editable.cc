#include "daemon/json/editable.h"

#include <algorithm>
#include <charconv>

#include "daemon/json/writer.h"

namespace present::json {

void Editable::Node::Assign(const Value& value) {
  type = value.type;
  text = type == Type::kNull ? "null" : value.text;
  children.resize(value.children.size());
  for (std::size_t i = 0; i < children.size(); ++i) {
    children[i].key = value.children[i].key;
    children[i].Assign(value.children[i]);
  }
}

void Editable::Node::Write(std::string& out) const {
  if (type == Type::kString) return AppendString(out, text);
  if (type != Type::kArray && type != Type::kObject) {
    out += text;
    return;
  }
  out += type == Type::kObject ? '{' : '[';
  for (const Node& child : children) {
    if (&child != children.data()) out += ',';
    if (type == Type::kObject) {
      AppendString(out, child.key);
      out += ':';
    }
    child.Write(out);
  }
  out += type == Type::kObject ? '}' : ']';
}

Editable::Node* Editable::Find(std::string_view path, bool may_add) {
  Node* node = &root_;
  while (!path.empty()) {
    const std::string_view step = path.substr(1, path.find('/', 1) - 1);
    path.remove_prefix(step.size() + 1);
    std::vector<Node>& children = node->children;
    std::size_t index = SIZE_MAX;
    if (node->type == Type::kObject) {
      index = std::ranges::find(children, step, &Node::key) - children.begin();
    } else if (node->type == Type::kArray) {
      std::from_chars(step.data(), step.data() + step.size(), index);
    }
    if (index == children.size() && may_add && path.empty()) children.emplace_back().key = step;
    if (index >= children.size()) return nullptr;
    node = &children[index];
  }
  return node;
}

bool Editable::Set(std::string_view path, std::string_view json) {
  const absl::StatusOr<Document> value = Document::Parse(json);
  Node* node = value.ok() ? Find(path, true) : nullptr;
  if (node != nullptr) node->Assign(value->root());
  return node != nullptr;
}

bool Editable::Append(std::string_view path, std::string_view text) {
  Node* node = Find(path, false);
  if (node == nullptr || node->type != Type::kString) return false;
  node->text += text;
  return true;
}

std::string Editable::Json() const {
  std::string out;
  root_.Write(out);
  return out;
}

}  // namespace present::json
