#include "daemon/analytics/splitter.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analytics/item.h"

namespace present::analytics {
namespace {

// Of one message. It is about as many as 32 MiB of real rows have, and each takes 56 bytes to
// parse.
constexpr std::int64_t kMaxValues = 2'000'000;

}  // namespace

absl::Status Splitter::Add(std::string_view piece, OnMessage on_message) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  while (!piece.empty()) {
    if (depth_ == 0) {
      if (piece.starts_with(kByteOrderMark)) {
        piece.remove_prefix(kByteOrderMark.size());
        continue;
      }
      if (absl::Status status = Between(piece[0]); !status.ok()) return status;
      if (piece[0] != '{') {
        piece.remove_prefix(1);
        continue;
      }
    }
    std::string_view message = piece.substr(0, Within(piece));
    piece.remove_prefix(message.size());
    line_ += std::ranges::count(message, '\n');
    if (depth_ > 0 || !held_.empty()) message = held_.append(message);
    if (values_ > kMaxValues) return InMessage(fmt::format("it holds over {} values", kMaxValues));
    absl::Status status = CheckSize("it", message.size(), kMaxCallBytes);
    if (status.ok() && depth_ == 0) {
      status = on_message(message);
      held_.clear();
    }
    if (absl::IsInvalidArgument(status)) return InMessage(std::string(status.message()));
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::Status Splitter::Between(char c) {
  line_ += c == '\n' ? 1 : 0;
  if (c == ' ' || c == '\t' || c == '\r' || c == '\n') return absl::OkStatus();
  blank_ = false;
  const Expect expected = expect_;
  if (c == '{' && expected != Expect::kCommaOrEnd) {
    if (expected != Expect::kAnything) expect_ = Expect::kCommaOrEnd;
    first_line_ = line_;
    values_ = 1;
    ++messages_;
  } else if (c == '[' && expected == Expect::kAnything) {
    expect_ = Expect::kFirstItem;
  } else if (c == ',' && expected == Expect::kCommaOrEnd) {
    expect_ = Expect::kItem;
  } else if (c == ']' && (expected == Expect::kFirstItem || expected == Expect::kCommaOrEnd)) {
    expect_ = Expect::kAnything;
  } else {
    return absl::InvalidArgumentError(fmt::format("line {}: expected {}", line_,
                                                  expected == Expect::kCommaOrEnd
                                                      ? "a comma or the end of the array"
                                                      : "a message, which is a JSON object"));
  }
  return absl::OkStatus();
}

std::size_t Splitter::Within(std::string_view piece) {
  for (std::size_t i = 0; i < piece.size(); ++i) {
    const char c = piece[i];
    if (escaped_) {
      escaped_ = false;
    } else if (c == '"') {
      in_string_ = !in_string_;
    } else if (in_string_) {
      escaped_ = c == '\\';
    } else if (c == ',' || c == '[' || c == '{') {
      // A value follows each, except in an empty array or object.
      if (++values_ > kMaxValues) return i + 1;
      depth_ += c == '{' ? 1 : 0;
    } else if (c == '}' && --depth_ == 0) {
      return i + 1;
    }
  }
  return piece.size();
}

absl::Status Splitter::InMessage(std::string_view fault) const {
  return absl::InvalidArgumentError(
      fmt::format("message {}, which starts on line {}: {}", messages_, first_line_, fault));
}

absl::Status Splitter::Finish() const {
  if (depth_ > 0) return InMessage("it is not closed, so the text may have been cut short");
  if (blank_) return absl::InvalidArgumentError("there is no message");
  if (expect_ == Expect::kAnything) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("line {}: the array is not closed, so the text may have been cut short", line_));
}

}  // namespace present::analytics
