// Adding a data agent's work to a run.
#pragma once

#include <string>

#include "daemon/analytics/item.h"
#include "daemon/run/arguments.h"
#include "daemon/run/step.h"

namespace present::run {

// A run's state is read at every write, so it forgets the oldest unanswered queries beyond these.
inline constexpr std::size_t kMaxOpenQueries = 256;

// The steps of one call.
struct Work {
  // `read` came from the request's `field`, and its error is a fault in `arguments`.
  Work(Arguments& arguments, const std::string& request_id, std::string_view field,
       absl::StatusOr<analytics::Items> read);

  // What the store must load.
  store::Target needs() const { return {.receipt = call.id, .with_question = true}; }
  // Adds them to an open run, and stores the receipt. Takes the items.
  Result AddTo(Step& step);

  Call call;
  analytics::Items items;
};

// These two take the item's content. The entry has no place in a log yet.
store::Entry WorkEntry(analytics::Item& item, std::span<const std::int64_t> queries);
std::vector<store::Part> PartsOf(analytics::Item& item, std::int64_t sequence);

}  // namespace present::run
