#include "daemon/contract/outline.h"

#include <algorithm>

#include "daemon/contract/markdown/document.h"
#include "daemon/json/text.h"
#include "present/markdown.h"

namespace present::contract {
namespace {

using Kind = Schema::Kind;

std::string Label(const Schema& field) {
  if (!field.title.empty()) return std::string(field.title);
  std::string label(field.name);
  std::ranges::replace(label, '_', ' ');
  if (label[0] >= 'a') label[0] = static_cast<char>(label[0] - 'a' + 'A');
  return label;
}

std::string Scalar(const Schema& schema, sdk::Value value) {
  if (!value) return "";
  if (schema.kind == Kind::kBoolean) return value.number() != 0 ? "yes" : "no";
  if (schema.format == Schema::Format::kUrl) return sdk::Link(value.text(), value.text());
  return sdk::Text(value.text());
}

// Keeps the line breaks of text. Lines after the first are indented.
std::string Lines(const Schema& schema, sdk::Value value, std::size_t indent) {
  if (value.text().find('\n') == std::string_view::npos) return Scalar(schema, value);
  std::string out;
  for (const char c : sdk::Paragraphs(value.text())) {
    if (out.ends_with('\n') && c != '\n') out.append(indent, ' ');
    out += c;
  }
  return out;
}

// A cell holds neither a container nor a line break.
bool IsTable(const Schema& schema, sdk::Value rows) {
  if (schema.kind != Kind::kArray || schema.item().kind != Kind::kObject ||
      std::ranges::any_of(schema.item().children, &Schema::is_container)) {
    return false;
  }
  for (const sdk::Value row : rows) {
    for (const sdk::Value cell : row) {
      if (json::Trim(cell.text()).find('\n') != std::string_view::npos) return false;
    }
  }
  return true;
}

std::string Table(const Schema& row_schema, sdk::Value rows) {
  std::vector<const Schema*> columns;
  for (const Schema& field : row_schema.children) {
    bool used = false;
    for (const sdk::Value row : rows) used = used || row[field.name];
    if (used) columns.push_back(&field);
  }
  if (columns.empty()) return "";
  sdk::Table table;
  for (const Schema* column : columns) table.Cell(Label(*column));
  table.EndRow();
  for (const sdk::Value row : rows) {
    for (const Schema* column : columns) table.MarkdownCell(Scalar(*column, row[column->name]));
    table.EndRow();
  }
  return table.markdown();
}

void AppendList(std::string& out, const Schema& schema, sdk::Value container, std::size_t depth) {
  const bool is_array = schema.kind == Kind::kArray;
  for (std::size_t i = 0; i < container.size(); ++i) {
    const sdk::Value value = container.at(i);
    const Schema& child = is_array ? schema.item() : *schema.Field(value.key());
    std::string label;
    if (!is_array) label = sdk::Strong(Label(child));
    if (is_array && child.is_container()) label = sdk::Strong(std::to_string(i + 1));
    out.append(2 * depth, ' ').append("- ");
    out.append(
        sdk::Join(": ", {label, child.is_container() ? "" : Lines(child, value, 2 * depth + 2)}));
    out += '\n';
    if (child.is_container()) AppendList(out, child, value, depth + 1);
  }
}

}  // namespace

std::string Outline(const Schema& schema, sdk::Value block, std::int64_t& steps) {
  const Schema& shared = ResponseSchema().Field("blocks")->item();
  // A block's only field needs no label.
  const bool labelled = schema.children.size() > shared.children.size() + 2;
  MarkdownDocument out(steps);
  for (const sdk::Value value : block) {
    if (value.key() == "type" || shared.Field(value.key()) != nullptr) continue;
    const Schema& field = *schema.Field(value.key());
    const std::string label = labelled ? sdk::Strong(Label(field)) : "";
    std::string body;
    if (IsTable(field, value)) {
      body = Table(field.item(), value);
    } else if (field.is_container()) {
      AppendList(body, field, value, 0);
    } else if (field.format == Schema::Format::kMarkdown) {
      body = value.text();
    } else {
      out.Append(sdk::Join(": ", {label, Lines(field, value, 0)}));
      continue;
    }
    out.Append(label);
    out.Append(body);
  }
  return out.Finish();
}

}  // namespace present::contract
