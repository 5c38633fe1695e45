// Finds the messages in a stream of the Conversational Analytics API, as its pieces arrive.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace present::analytics {

// The stream is JSON objects, one after another or in an array. This finds where each ends, and
// does not parse it. An error is INVALID_ARGUMENT with a line, and ends the reading.
class Splitter {
 public:
  // Its error is passed on, with the message's number and first line.
  using OnMessage = absl::FunctionRef<absl::Status(std::string_view)>;

  // A piece is whole characters.
  absl::Status Add(std::string_view piece, OnMessage on_message);
  // Fails if the stream was cut short, or was blank.
  absl::Status Finish() const;

 private:
  // What may come next, outside a message.
  enum class Expect { kAnything, kFirstItem, kItem, kCommaOrEnd };

  absl::Status Between(char c);
  // Gives how much of `piece` belongs to the open message.
  std::size_t Within(std::string_view piece);
  absl::Status InMessage(std::string_view fault) const;

  Expect expect_ = Expect::kAnything;
  bool blank_ = true;
  std::int64_t line_ = 1;
  std::int64_t messages_ = 0;

  // Of the open message.
  std::int64_t first_line_ = 0;
  std::int64_t depth_ = 0;
  std::int64_t values_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  std::string held_;
};

}  // namespace present::analytics
