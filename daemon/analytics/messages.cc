#include "daemon/analytics/messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "daemon/analytics/chart.h"
#include "daemon/analytics/result.h"
#include "daemon/analytics/splitter.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"

namespace present::analytics {
namespace {

using json::Type;
using json::Value;

const Value kAbsent;

// Whether `key` is the field `name`, which is in snake_case, in that form or in camelCase.
bool IsField(std::string_view key, std::string_view name) {
  if (key == name) return true;
  std::size_t at = 0;
  for (std::size_t i = 0; i < name.size(); ++i, ++at) {
    const char c = name[i] == '_' ? absl::ascii_toupper(name[++i]) : name[i];
    if (at == key.size() || key[at] != c) return false;
  }
  return at == key.size();
}

// A field that is not set is null, as it may also be written.
const Value& Field(const Value& message, std::string_view name) {
  for (const Value& member : message.children) {
    if (IsField(member.key, name)) return member;
  }
  return kAbsent;
}

bool IsSet(const Value& value) { return value.type != Type::kNull; }
bool IsObject(const Value& value) { return value.type == Type::kObject; }
bool IsString(const Value& value) { return value.type == Type::kString; }

bool IsListOf(const Value& list, bool (*is_item)(const Value&)) {
  return !IsSet(list) || (list.type == Type::kArray && std::ranges::all_of(list.children, is_item));
}

// Copies a value without thought signatures, and without the `dropped` members of its top.
void Copy(std::string& out, const Value& value,
          std::initializer_list<std::string_view> dropped = {}) {
  if (value.children.empty()) return json::AppendValue(out, value);
  out += IsObject(value) ? '{' : '[';
  const std::size_t start = out.size();
  for (const Value& child : value.children) {
    if (IsField(child.key, "thought_signature")) continue;
    if (std::ranges::find(dropped, child.key) != dropped.end()) continue;
    if (out.size() > start) out += ',';
    if (IsObject(value)) {
      json::AppendString(out, child.key);
      out += ':';
    }
    Copy(out, child);
  }
  out += IsObject(value) ? '}' : ']';
}

// Says what a message is, from the names of its nested kinds: `data: big query job`.
std::string TitleOf(const Value& message) {
  std::string title;
  const Value* at =
      IsObject(Field(message, "system_message")) ? &Field(message, "system_message") : &message;
  for (int depth = 0; depth < 2; ++depth) {
    const auto kind = std::ranges::find_if(at->children, IsObject);
    if (kind == at->children.end()) break;
    at = &*kind;
    title.append(title.empty() ? "" : " ");
    for (const char c : json::Head(at->key, 80)) {
      if (absl::ascii_isupper(c)) title += ' ';
      title += c == '_' ? ' ' : absl::ascii_tolower(c);
    }
  }
  if (json::IsBlank(title)) return "A message of an unknown kind";
  title[0] = absl::ascii_toupper(title[0]);
  for (const std::string_view field : {"question", "instructions"}) {
    if (const Value& said = Field(*at, field); !json::IsBlank(said.text)) {
      title.append(": ").append(said.text);
    }
  }
  return title;
}

absl::StatusOr<Item> Detail(const Value& message) {
  std::string json;
  Copy(json, message);
  return DetailItem(TitleOf(message), std::move(json));
}

std::string Joined(std::span<const std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) {
    const bool runs_on = !text.empty() && !part.empty() && !absl::ascii_isspace(text.back()) &&
                         !absl::ascii_isspace(part.front());
    text.append(runs_on ? "\n" : "").append(part);
  }
  return text;
}

absl::StatusOr<Item> Text(const Value& message, const Value& text) {
  if (!IsListOf(Field(text, "parts"), IsString)) {
    return absl::InvalidArgumentError("parts must be an array of strings");
  }
  std::vector<std::string_view> parts;
  for (const Value& part : Field(text, "parts").children) parts.push_back(part.text);
  const Value& type = Field(text, "text_type");
  const auto is = [&](std::string_view name, std::string_view number) {
    return type.text == name || type.text == number;
  };
  if (!IsSet(type) || is("TEXT_TYPE_UNSPECIFIED", "0") || is("FINAL_RESPONSE", "1")) {
    return TextItem(v1::KIND_ANSWER, Joined(parts));
  }
  if (is("FOLLOWUP_QUESTIONS", "4")) return FollowUpsItem(parts);
  if (!is("THOUGHT", "2") && !is("PROGRESS", "3")) return Detail(message);
  if (parts.empty()) parts.emplace_back();
  return NoteItem(is("THOUGHT", "2") ? v1::KIND_THOUGHT : v1::KIND_PROGRESS, parts[0],
                  Joined(std::span(parts).subspan(1)));
}

// Puts the members of rows in the order of a result's columns.
class Layout {
 public:
  // The schema's fields come first, and then any other key that a row has.
  Layout(const Value& result, ResultBuilder& builder) {
    for (const Value& field : Field(Field(result, "schema"), "fields").children) {
      const std::string_view name = Field(field, "name").text;
      builder.AddColumn(name, Field(field, "type").text, Field(field, "display_name").text);
      Add(name);
    }
    for (const Value& row : Field(result, "data").children) {
      for (const Value& cell : row.children) {
        if (names_.size() > kMaxColumns) return;
        if (SlotOf(cell, row) != kNone) continue;
        builder.AddColumn(cell.key, "", "");
        Add(cell.key);
      }
    }
  }

  // For each column, the row's value or null.
  void Arrange(const Value& row, std::vector<const Value*>& cells) const {
    cells.assign(names_.size(), &kAbsent);
    for (const Value& cell : row.children) {
      if (const std::size_t slot = SlotOf(cell, row); slot != kNone) cells[slot] = &cell;
    }
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = cells[firsts_[i]];
  }

 private:
  static constexpr std::size_t kNone = SIZE_MAX;

  void Add(std::string_view name) {
    firsts_.push_back(slots_.try_emplace(name, names_.size()).first->second);
    names_.push_back(name);
  }

  std::size_t SlotOf(const Value& cell, const Value& row) const {
    const auto position = static_cast<std::size_t>(&cell - row.children.data());
    if (position < names_.size() && names_[position] == cell.key) return firsts_[position];
    const auto slot = slots_.find(cell.key);
    return slot == slots_.end() ? kNone : slot->second;
  }

  std::vector<std::string_view> names_;
  // For each column, the first of its name.
  std::vector<std::size_t> firsts_;
  absl::flat_hash_map<std::string_view, std::size_t, std::hash<std::string_view>> slots_;
};

ResultBuilder::Text TextOf(const Value& value, std::string& buffer) {
  if (!IsSet(value)) return std::nullopt;
  if (!IsObject(value) && value.type != Type::kArray) return value.text;
  buffer.clear();
  json::AppendValue(buffer, value);
  return buffer;
}

absl::StatusOr<Item> Result(const Value& result) {
  const Value& data = Field(result, "data");
  const Value& formatted = Field(result, "formatted_data");
  if (!IsListOf(data, IsObject) || !IsListOf(formatted, IsObject)) {
    return absl::InvalidArgumentError("data and formattedData must be arrays of objects");
  }
  ResultBuilder builder(Field(result, "name").text);
  const Layout layout(result, builder);
  std::vector<const Value*> values;
  std::vector<const Value*> shown;
  std::array<std::string, 2> buffers;
  for (std::size_t row = 0; row < data.children.size(); ++row) {
    layout.Arrange(data.children[row], values);
    layout.Arrange(row < formatted.children.size() ? formatted.children[row] : kAbsent, shown);
    // Columns of one name repeat their value, so a row can be thousands of times what was sent.
    for (std::size_t i = 0; i < values.size() && !builder.row_overflows(); ++i) {
      builder.AddCell(TextOf(*values[i], buffers[0]), TextOf(*shown[i], buffers[1]));
    }
    if (absl::Status status = builder.EndRow(); !status.ok()) return status;
  }
  return builder.Finish();
}

absl::StatusOr<Item> Data(const Value& message, const Value& data) {
  if (const Value& result = Field(data, "result"); IsObject(result)) return Result(result);
  v1::Query query;
  if (const Value& asked = Field(data, "query"); IsObject(asked)) {
    query.set_name(std::string(Field(asked, "name").text));
    query.set_question(std::string(Field(asked, "question").text));
    Copy(*query.mutable_details_json(), asked, {"name", "question"});
    if (query.details_json() == "{}") query.clear_details_json();
    return QueryItem(query);
  }
  if (const Value& sql = Field(data, "generated_sql"); !json::IsBlank(sql.text)) {
    query.set_sql(std::string(sql.text));
    return QueryItem(query);
  }
  // In 2025 a Looker query came after the query, as SQL does.
  const Value& looker = Field(data, "generated_looker_query");
  if (!IsObject(looker)) return Detail(message);
  std::string details;
  Copy(details, looker);
  query.set_details_json(json::ObjectWriter().Raw("looker", details).Finish());
  absl::StatusOr<Item> item = QueryItem(query);
  if (item.ok()) item->adds = Item::Adds::kDetails;
  return item;
}

absl::StatusOr<Item> Chart(const Value& result) {
  const Value& spec = Field(result, "vega_config");
  if (!spec.children.empty() || json::IsBlank(Field(Field(result, "image"), "data").text)) {
    return ChartItem(IsSet(spec) ? spec : Value{.type = Type::kObject});
  }
  return ChartItem({.type = Type::kObject}, {"/image"});
}

absl::StatusOr<Item> Read(const Value& message) {
  // ListMessages wraps each.
  if (const Value& inner = Field(message, "message"); IsObject(inner)) return Read(inner);
  if (const Value& text = Field(Field(message, "user_message"), "text"); IsString(text)) {
    return TextItem(v1::KIND_USER_TEXT, text.text);
  }
  // A stream that fails ends with its status in place of a message.
  if (const Value& status = Field(message, "error"); IsObject(status)) {
    return TextItem(v1::KIND_ERROR, Field(status, "message").text);
  }
  const Value& system = Field(message, "system_message");
  if (const Value& text = Field(system, "text"); IsObject(text)) return Text(message, text);
  if (const Value& data = Field(system, "data"); IsObject(data)) return Data(message, data);
  if (const Value& chart = Field(Field(system, "chart"), "result"); IsObject(chart)) {
    return Chart(chart);
  }
  if (const Value& error = Field(system, "error"); IsObject(error)) {
    return TextItem(v1::KIND_ERROR, Field(error, "text").text);
  }
  return Detail(message);
}

}  // namespace

absl::StatusOr<Items> ReadMessages(std::string_view stream) {
  Items items;
  // Rows that lack most of their columns are far larger stored than sent.
  std::size_t bytes = 0;
  Splitter splitter;
  absl::Status status = CheckSize("it", stream.size(), kMaxCallBytes);
  if (!status.ok()) return status;
  const auto add = [&](const Value& message) {
    if (items.size() == kMaxItems) {
      return absl::InvalidArgumentError(fmt::format("a call holds at most {}", kMaxItems));
    }
    absl::StatusOr<Item> item = Read(message);
    if (!item.ok()) return item.status();
    bytes += item->text.size() + item->json.size();
    for (const Rows& rows : item->rows) bytes += rows.json.size();
    items.push_back(*std::move(item));
    return CheckSize("what the call would store", bytes, 2 * kMaxCallBytes);
  };
  status = splitter.Add(stream, [&](std::string_view text) {
    const auto document = json::Document::Parse(text, kMaxDepth);
    if (!document.ok()) return absl::InvalidArgumentError(document.status().message());
    // A whole reply of ListMessages.
    const Value& page = Field(document->root(), "messages");
    if (!IsSet(page) || !IsListOf(page, IsObject)) return add(document->root());
    for (const Value& message : page.children) {
      if (absl::Status added = add(message); !added.ok()) return added;
    }
    return absl::OkStatus();
  });
  if (status.ok()) status = splitter.Finish();
  if (!status.ok()) return status;
  return items;
}

}  // namespace present::analytics
