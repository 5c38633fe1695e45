// A query's result in stored form.
//
// Its JSON has the `name`, the `columns`, the `row_count` and the first `rows`. A row is an array
// of cells, and a cell is its value, or a pair of that and its formatted text. A value is a string
// or null, so that no reader can round a number.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "daemon/analytics/excerpt.h"
#include "daemon/analytics/item.h"
#include "daemon/json/array_writer.h"
#include "daemon/json/document.h"

namespace present::analytics {

inline constexpr std::size_t kMaxColumns = 2000;

// Takes the columns, and then the rows, with a cell for each column.
class ResultBuilder {
 public:
  using Text = std::optional<std::string_view>;

  explicit ResultBuilder(std::string_view name);

  void AddColumn(std::string_view name, std::string_view type, std::string_view display_name);
  void AddCell(Text value, Text formatted);
  // Whether the row is over its limit already, so that further cells would be wasted.
  bool row_overflows() const;
  // Past a limit, or with the wrong number of cells, it is INVALID_ARGUMENT.
  absl::Status EndRow();
  absl::StatusOr<Item> Finish();

 private:
  Item item_{.kind = v1::KIND_RESULT};
  Excerpt excerpt_;
  json::ArrayWriter columns_;
  json::ArrayWriter first_rows_;
  // The rows of the last of `item_.rows`.
  json::ArrayWriter part_;
  json::ArrayWriter row_;
  std::size_t cells_ = 0;
  std::size_t bytes_ = 0;
};

// The JSON of a result that answers the queries at these sequences.
std::string Answering(std::string result_json, std::span<const std::int64_t> queries);
// The JSON of a result with these further rows in it, each as Rows::json.
std::string WithRows(std::string result_json, std::span<const std::string> rows);
// The item that such JSON was made from, without its queries. It trusts nothing in it.
// Each of `more_rows` is about 64 KiB of further rows, with commas between.
absl::StatusOr<Item> RestoreResult(const json::Value& result,
                                   std::span<const std::string_view> more_rows);

void ShowColumns(const json::Value& result, google::protobuf::RepeatedPtrField<v1::Column>& out);
// Gives about how many bytes it added.
std::size_t ShowRow(const json::Value& row, v1::DataRow& out);

}  // namespace present::analytics
