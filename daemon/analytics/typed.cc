#include "daemon/analytics/typed.h"

#include <fmt/core.h>

#include "daemon/analytics/chart.h"
#include "daemon/analytics/result.h"
#include "daemon/json/writer.h"

namespace present::analytics {
namespace {

using json::Value;

// Our own object is around a caller's JSON.
constexpr int kStoredDepth = kMaxDepth + 1;

std::span<const Value> ItemsAt(const Value& object, std::string_view key) {
  const Value* array = object.Find(key);
  return array == nullptr ? std::span<const Value>() : array->children;
}

std::string JsonAt(const Value& object, std::string_view key) {
  std::string text;
  if (const Value* value = object.Find(key)) json::AppendValue(text, *value);
  return text;
}

template <class Text>
std::vector<Text> TextsOf(std::span<const Value> items) {
  std::vector<Text> texts;
  for (const Value& item : items) texts.emplace_back(item.text);
  return texts;
}

v1::Query QueryOf(const Value& stored) {
  v1::Query query;
  query.set_name(std::string(stored.TextAt("name")));
  query.set_question(std::string(stored.TextAt("question")));
  query.set_sql(std::string(stored.TextAt("sql")));
  query.set_details_json(JsonAt(stored, "details"));
  return query;
}

absl::StatusOr<Item> ResultItem(const v1::DataResult& result) {
  if (result.has_query() || !result.query_sequences().empty() ||
      (result.row_count() != 0 && result.row_count() != result.rows_size())) {
    return absl::InvalidArgumentError(
        "send a result with all its rows, and its query as an earlier step");
  }
  ResultBuilder builder(result.name());
  for (const v1::Column& column : result.columns()) {
    builder.AddColumn(column.name(), column.type(), column.display_name());
  }
  using Text = ResultBuilder::Text;
  for (const v1::DataRow& row : result.rows()) {
    for (const v1::Cell& cell : row.cells()) {
      builder.AddCell(cell.has_value() ? Text(cell.value()) : Text(),
                      cell.has_formatted() ? Text(cell.formatted()) : Text());
    }
    if (absl::Status status = builder.EndRow(); !status.ok()) return status;
  }
  return builder.Finish();
}

absl::StatusOr<Item> ItemOf(const v1::Work& step) {
  switch (step.step_case()) {
    case v1::Work::kThought:
      return NoteItem(v1::KIND_THOUGHT, step.thought().summary(), step.thought().text());
    case v1::Work::kProgress:
      return NoteItem(v1::KIND_PROGRESS, step.progress().summary(), step.progress().text());
    case v1::Work::kQuery:
      return QueryItem(step.query());
    case v1::Work::kResult:
      return ResultItem(step.result());
    case v1::Work::kChart: {
      const auto spec = json::Document::Parse(step.chart().spec_json(), kMaxDepth, 2 << 20);
      if (spec.ok()) return ChartItem(spec->root());
      return absl::InvalidArgumentError("spec_json is not JSON: " +
                                        std::string(spec.status().message()));
    }
    case v1::Work::kError:
      return TextItem(v1::KIND_ERROR, step.error());
    case v1::Work::kFollowUps: {
      const auto& questions = step.follow_ups().questions();
      return FollowUpsItem(std::vector<std::string_view>(questions.begin(), questions.end()));
    }
    case v1::Work::STEP_NOT_SET:
      break;
  }
  return absl::InvalidArgumentError("it has no kind");
}

}  // namespace

absl::StatusOr<Items> ReadSteps(const google::protobuf::RepeatedPtrField<v1::Work>& steps) {
  if (steps.empty() || static_cast<std::size_t>(steps.size()) > kMaxItems) {
    return absl::InvalidArgumentError(fmt::format("a call holds 1 to {}", kMaxItems));
  }
  Items items;
  for (const v1::Work& step : steps) {
    absl::StatusOr<Item> item = ItemOf(step);
    if (item.ok() && item->text.empty() && !step.has_result()) {
      item = absl::InvalidArgumentError("it is blank");
    }
    if (!item.ok()) {
      return absl::InvalidArgumentError(
          fmt::format("step {}: {}", items.size() + 1, std::string(item.status().message())));
    }
    items.push_back(*std::move(item));
  }
  return items;
}

bool HasContent(int kind) {
  return kind == v1::KIND_QUERY || kind == v1::KIND_RESULT || kind == v1::KIND_CHART ||
         kind == v1::KIND_FOLLOW_UPS;
}

void Show(std::string_view json, v1::Entry& out) {
  const auto document = json::Document::Parse(json, kStoredDepth);
  if (!document.ok()) return;
  const Value& stored = document->root();
  if (out.kind() == v1::KIND_QUERY) {
    *out.mutable_query() = QueryOf(stored);
  } else if (out.kind() == v1::KIND_RESULT) {
    v1::DataResult& result = *out.mutable_result();
    result.set_name(std::string(stored.TextAt("name")));
    ShowColumns(stored, *result.mutable_columns());
    for (const Value& row : ItemsAt(stored, "rows")) ShowRow(row, *result.add_rows());
    if (const Value* count = stored.Find("row_count")) {
      result.set_row_count(count->Integer().value_or(0));
    }
    for (const Value& query : ItemsAt(stored, "queries")) {
      result.add_query_sequences(query.Integer().value_or(0));
    }
  } else if (out.kind() == v1::KIND_CHART) {
    out.mutable_chart()->set_spec_json(JsonAt(stored, "spec"));
    for (const Value& path : ItemsAt(stored, "removed")) {
      out.mutable_chart()->add_removed(std::string(path.text));
    }
  } else {
    for (const Value& question : stored.children) {
      out.mutable_follow_ups()->add_questions(std::string(question.text));
    }
  }
}

absl::StatusOr<Item> Restore(v1::Kind kind, std::string_view json,
                             std::vector<std::int64_t>& queries,
                             std::span<const std::string_view> more_rows) {
  const auto document = json::Document::Parse(json, kStoredDepth);
  if (!document.ok()) return document.status();
  const Value& stored = document->root();
  if (kind == v1::KIND_FOLLOW_UPS) return FollowUpsItem(TextsOf<std::string_view>(stored.children));
  if (kind == v1::KIND_QUERY) return QueryItem(QueryOf(stored));
  if (kind == v1::KIND_CHART) {
    const Value* spec = stored.Find("spec");
    return ChartItem(spec != nullptr ? *spec : Value(),
                     TextsOf<std::string>(ItemsAt(stored, "removed")));
  }
  for (const Value& query : ItemsAt(stored, "queries")) {
    queries.push_back(query.Integer().value_or(0));
  }
  return RestoreResult(stored, more_rows);
}

}  // namespace present::analytics
