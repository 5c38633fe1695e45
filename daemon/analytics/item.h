// One step of a data agent's work, in the form that is stored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "present/v1/entry.pb.h"

namespace present::analytics {

// What one call may hold.
inline constexpr std::size_t kMaxCallBytes = 32 << 20;
inline constexpr std::size_t kMaxItems = 10'000;
// JSON from a caller may nest this deep.
inline constexpr int kMaxDepth = 128;

// Stands before the error in the text of a run's end.
inline constexpr char kLastError[] = "\nIts last step was an error: ";

// Some of a result's rows, as a JSON array.
struct Rows {
  std::int64_t offset = 0;
  std::string json;
};

// Its text and JSON together fit a reply that any client can receive.
struct Item {
  // What a query does for the latest unanswered one, if there is one.
  enum class Adds { kNothing, kSql, kDetails };

  v1::Kind kind = v1::KIND_UNSPECIFIED;
  bool main = false;
  // Empty if it makes no entry, as a result without rows does.
  std::string text;
  std::string json;
  // Of a note, whose text starts with it.
  std::string summary;
  // Of a query or a result.
  std::string name;
  Adds adds = Adds::kNothing;
  // The rows of a result that `json` does not hold.
  std::vector<Rows> rows;
};

using Items = std::vector<Item>;

// What is too large is INVALID_ARGUMENT, with the limit.
absl::Status CheckSize(std::string_view what, std::size_t size, std::size_t limit);

// For KIND_USER_TEXT, KIND_ANSWER and KIND_ERROR.
absl::StatusOr<Item> TextItem(v1::Kind kind, std::string_view text);
inline bool IsNote(int kind) { return kind == v1::KIND_THOUGHT || kind == v1::KIND_PROGRESS; }
absl::StatusOr<Item> NoteItem(v1::Kind kind, std::string_view summary, std::string_view text);
absl::StatusOr<Item> QueryItem(const v1::Query& query);
absl::StatusOr<Item> FollowUpsItem(std::span<const std::string_view> questions);
// `title` says in a line what `json` is.
absl::StatusOr<Item> DetailItem(std::string_view title, std::string json);

// The text that NoteItem was given.
std::string_view NoteText(std::string_view summary, std::string_view stored_text);

}  // namespace present::analytics
