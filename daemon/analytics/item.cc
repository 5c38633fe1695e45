#include "daemon/analytics/item.h"

#include <fmt/core.h>

#include "daemon/json/array_writer.h"
#include "daemon/json/document.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "present/markdown.h"

namespace present::analytics {
namespace {

constexpr std::size_t kMaxText = 1 << 20;
// A result's entry carries up to three of these.
constexpr std::size_t kMaxQuery = 512 << 10;
constexpr std::size_t kMaxDetail = 3 << 20;
constexpr std::string_view kAfterSummary = "\n\n";

}  // namespace

absl::Status CheckSize(std::string_view what, std::size_t size, std::size_t limit) {
  if (size <= limit) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("{} is over the limit of {} bytes", what, limit));
}

absl::StatusOr<Item> TextItem(v1::Kind kind, std::string_view text) {
  if (absl::Status size = CheckSize("the text", text.size(), kMaxText); !size.ok()) return size;
  Item item{.kind = kind, .main = kind == v1::KIND_USER_TEXT || kind == v1::KIND_ANSWER};
  if (!json::IsBlank(text)) {
    item.text = text;
  } else if (kind == v1::KIND_ERROR) {
    item.text = "The agent gave no reason.";
  }
  return item;
}

absl::StatusOr<Item> NoteItem(v1::Kind kind, std::string_view summary, std::string_view text) {
  summary = json::Trim(summary);
  absl::StatusOr<Item> item =
      TextItem(kind, sdk::Join(kAfterSummary, {summary, json::IsBlank(text) ? "" : text}));
  if (item.ok()) item->summary = summary;
  return item;
}

std::string_view NoteText(std::string_view summary, std::string_view stored_text) {
  if (summary.empty()) return stored_text;
  return stored_text.substr(std::min(stored_text.size(), summary.size() + kAfterSummary.size()));
}

absl::StatusOr<Item> QueryItem(const v1::Query& query) {
  json::ObjectWriter object;
  if (!query.name().empty()) object.String("name", query.name());
  if (!query.question().empty()) object.String("question", query.question());
  if (!query.sql().empty()) object.String("sql", query.sql());
  std::string details;
  if (!query.details_json().empty()) {
    const auto parsed = json::Document::Parse(query.details_json(), kMaxDepth, kMaxQuery);
    if (!parsed.ok()) {
      return absl::InvalidArgumentError("details_json is not JSON: " +
                                        std::string(parsed.status().message()));
    }
    json::AppendValue(details, parsed->root());
    object.Raw("details", details);
  }
  Item item{.kind = v1::KIND_QUERY, .json = object.Finish(), .name = query.name()};
  if (absl::Status size = CheckSize("the query", item.json.size(), kMaxQuery); !size.ok()) {
    return size;
  }
  const std::string_view body = query.sql().empty() && query.question().empty()
                                    ? std::string_view(details)
                                    : std::string_view(query.sql());
  item.text = sdk::Join("\n", {query.name(), query.question(), body});
  if (json::IsBlank(item.text)) item.text = "A query";
  if (query.name().empty() && query.question().empty() && details.empty() && !query.sql().empty()) {
    item.adds = Item::Adds::kSql;
  }
  return item;
}

absl::StatusOr<Item> FollowUpsItem(std::span<const std::string_view> questions) {
  Item item{.kind = v1::KIND_FOLLOW_UPS, .main = true};
  json::ArrayWriter array;
  for (std::string_view question : questions) {
    question = json::Trim(question);
    if (question.empty()) continue;
    item.text.append(item.text.empty() ? "" : "\n").append(question);
    json::AppendString(array.Next(), question);
  }
  item.json = array.Finish();
  if (absl::Status size = CheckSize("the list of questions", item.json.size(), kMaxText);
      !size.ok()) {
    return size;
  }
  return item;
}

absl::StatusOr<Item> DetailItem(std::string_view title, std::string json) {
  if (absl::Status size = CheckSize("the message", json.size(), kMaxDetail); !size.ok())
    return size;
  return Item{.kind = v1::KIND_DETAIL,
              .text = std::string(json::Head(title, 4 << 10)),
              .json = std::move(json)};
}

}  // namespace present::analytics
