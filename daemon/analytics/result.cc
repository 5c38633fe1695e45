#include "daemon/analytics/result.h"

#include <fmt/format.h>

#include "daemon/json/writer.h"

namespace present::analytics {
namespace {

using json::Type;
using json::Value;
using Text = ResultBuilder::Text;

constexpr std::size_t kMaxBytes = 16 << 20;
// With these, any row fits a page that a client can receive.
constexpr std::size_t kMaxRowBytes = 2 << 20;
constexpr std::size_t kMaxHeadBytes = 512 << 10;
// What the entry itself holds, and what its text shows.
constexpr std::int64_t kFirstRows = 100;
constexpr std::size_t kFirstBytes = 64 << 10;
constexpr std::int64_t kRowsInText = 10;
constexpr std::size_t kPartBytes = 64 << 10;

void AppendText(std::string& out, Text text) {
  if (text) return json::AppendString(out, *text);
  out.append("null");
}

Text TextOf(const Value& value) { return value.type == Type::kString ? Text(value.text) : Text(); }

std::pair<Text, Text> ReadCell(const Value& cell) {
  if (cell.children.size() != 2) return {TextOf(cell), std::nullopt};
  return {TextOf(cell.children[0]), TextOf(cell.children[1])};
}

bool IsCell(const Value& cell) {
  const auto is_text = [](const Value& value) {
    return value.type == Type::kNull || TextOf(value);
  };
  return is_text(cell) || (cell.type == Type::kArray && cell.children.size() == 2 &&
                           is_text(cell.children[0]) && is_text(cell.children[1]));
}

absl::Status AddRows(const Value& rows, ResultBuilder& builder) {
  for (const Value& row : rows.children) {
    for (const Value& cell : row.children) {
      if (!IsCell(cell)) {
        return absl::InvalidArgumentError("a cell must be a string, null, or a pair of those");
      }
      const auto [value, formatted] = ReadCell(cell);
      builder.AddCell(value, formatted);
    }
    if (absl::Status status = builder.EndRow(); !status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace

ResultBuilder::ResultBuilder(std::string_view name) {
  item_.name = name;
  item_.main = !name.ends_with("_sample_values");
}

void ResultBuilder::AddColumn(std::string_view name, std::string_view type,
                              std::string_view display_name) {
  json::ObjectWriter column;
  column.String("name", name);
  if (!type.empty()) column.String("type", type);
  if (!display_name.empty()) column.String("display_name", display_name);
  columns_.Raw(column.Finish());
  excerpt_.headings.emplace_back(display_name.empty() ? name : display_name);
}

void ResultBuilder::AddCell(Text value, Text formatted) {
  if (formatted == value) formatted.reset();
  if (formatted) {
    json::ArrayWriter pair;
    for (const Text text : {value, formatted}) AppendText(pair.Next(), text);
    row_.Raw(pair.Finish());
  } else {
    AppendText(row_.Next(), value);
  }
  if (excerpt_.row_count < kRowsInText) {
    if (cells_ == 0) excerpt_.rows.emplace_back();
    excerpt_.rows.back().emplace_back(formatted.value_or(value.value_or(kNull)));
  }
  ++cells_;
}

bool ResultBuilder::row_overflows() const { return row_.bytes() > kMaxRowBytes; }

absl::Status ResultBuilder::EndRow() {
  const std::size_t columns = excerpt_.headings.size();
  if (columns == 0 || columns > kMaxColumns) {
    return absl::InvalidArgumentError(
        fmt::format("a result with rows needs 1 to {} columns", kMaxColumns));
  }
  if (cells_ != columns && !row_overflows()) {
    return absl::InvalidArgumentError(
        fmt::format("row {} has {} cells for {} columns", excerpt_.row_count + 1, cells_, columns));
  }
  const std::string row = row_.Finish();
  bytes_ += row.size() + 1;
  absl::Status size = CheckSize("a row of the result", row.size(), kMaxRowBytes);
  size.Update(CheckSize("the result", bytes_, kMaxBytes));
  if (!size.ok()) return size;
  if (excerpt_.row_count < kFirstRows && bytes_ <= kFirstBytes) {
    first_rows_.Raw(row);
  } else {
    if (!part_.empty() && part_.bytes() + row.size() > kPartBytes) {
      item_.rows.back().json = part_.Finish();
    }
    if (part_.empty()) item_.rows.push_back({.offset = excerpt_.row_count});
    part_.Raw(row);
  }
  ++excerpt_.row_count;
  cells_ = 0;
  return absl::OkStatus();
}

absl::StatusOr<Item> ResultBuilder::Finish() {
  const std::int64_t count = excerpt_.row_count;
  if (count == 0) return std::move(item_);
  if (absl::Status size =
          CheckSize("the result's schema", item_.name.size() + columns_.bytes(), kMaxHeadBytes);
      !size.ok()) {
    return size;
  }
  if (!part_.empty()) item_.rows.back().json = part_.Finish();
  // The rows come last: WithRows adds to them.
  item_.json = json::ObjectWriter()
                   .String("name", item_.name)
                   .Raw("columns", columns_.Finish())
                   .Integer("row_count", count)
                   .Raw("rows", first_rows_.Finish())
                   .Finish();
  excerpt_.title = fmt::format("Result{}{}: {} {}", item_.name.empty() ? "" : " ", item_.name,
                               count, count == 1 ? "row" : "rows");
  item_.text = excerpt_.Markdown();
  return std::move(item_);
}

std::string Answering(std::string result_json, std::span<const std::int64_t> queries) {
  if (queries.empty()) return result_json;
  return result_json.insert(1, fmt::format(R"("queries":[{}],)", fmt::join(queries, ",")));
}

std::string WithRows(std::string result_json, std::span<const std::string> rows) {
  constexpr std::string_view kEnd = "]}";
  result_json.resize(result_json.size() - kEnd.size());
  for (const std::string& array : rows) {
    result_json.append(result_json.ends_with('[') ? "" : ",").append(array, 1, array.size() - 2);
  }
  return result_json.append(kEnd);
}

absl::StatusOr<Item> RestoreResult(const Value& result,
                                   std::span<const std::string_view> more_rows) {
  constexpr char kIncomplete[] = "a result needs columns, rows, and their row_count";
  const Value* columns = result.Find("columns");
  const Value* rows = result.Find("rows");
  const Value* count = result.Find("row_count");
  if (columns == nullptr || rows == nullptr || count == nullptr || rows->type != Type::kArray ||
      rows->children.empty()) {
    return absl::InvalidArgumentError(kIncomplete);
  }
  ResultBuilder builder(result.TextAt("name"));
  for (const Value& column : columns->children) {
    builder.AddColumn(column.TextAt("name"), column.TextAt("type"), column.TextAt("display_name"));
  }
  if (absl::Status status = AddRows(*rows, builder); !status.ok()) return status;
  std::int64_t added = std::ssize(rows->children);
  for (const std::string_view text : more_rows) {
    const auto piece = json::Document::Parse(fmt::format("[{}]", text), 3, kPartBytes);
    if (!piece.ok() || piece->root().children.empty()) {
      return absl::InvalidArgumentError(
          fmt::format("the rows after row {} are not JSON arrays of cells", added));
    }
    if (absl::Status status = AddRows(piece->root(), builder); !status.ok()) return status;
    added += std::ssize(piece->root().children);
  }
  if (count->Integer() != added) return absl::InvalidArgumentError(kIncomplete);
  return builder.Finish();
}

void ShowColumns(const Value& result, google::protobuf::RepeatedPtrField<v1::Column>& out) {
  const Value* columns = result.Find("columns");
  if (columns == nullptr) return;
  for (const Value& column : columns->children) {
    v1::Column& shown = *out.Add();
    shown.set_name(std::string(column.TextAt("name")));
    shown.set_type(std::string(column.TextAt("type")));
    shown.set_display_name(std::string(column.TextAt("display_name")));
  }
}

std::size_t ShowRow(const Value& row, v1::DataRow& out) {
  constexpr std::size_t kFraming = 8;
  std::size_t bytes = kFraming;
  out.mutable_cells()->Reserve(static_cast<int>(row.children.size()));
  for (const Value& cell : row.children) {
    const auto [value, formatted] = ReadCell(cell);
    v1::Cell& shown = *out.add_cells();
    if (value) shown.set_value(std::string(*value));
    if (formatted) shown.set_formatted(std::string(*formatted));
    bytes += kFraming + shown.value().size() + shown.formatted().size();
  }
  return bytes;
}

}  // namespace present::analytics
