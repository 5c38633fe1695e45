// A data agent's work as the API's typed messages give and take it.
#pragma once

#include <string_view>

#include "daemon/analytics/item.h"

namespace present::analytics {

// A fault is INVALID_ARGUMENT, and says in which step it is.
absl::StatusOr<Items> ReadSteps(const google::protobuf::RepeatedPtrField<v1::Work>& steps);

// Whether Show and Restore take this kind.
bool HasContent(int kind);

// Sets the content of an entry that has its kind, from its stored JSON. A result gets its
// `query_sequences`, and not yet its query.
void Show(std::string_view json, v1::Entry& out);

// The item of stored JSON that came from outside, with all its rows. It is checked as new work is.
// `queries` gets the sequences that a result names.
absl::StatusOr<Item> Restore(v1::Kind kind, std::string_view json,
                             std::vector<std::int64_t>& queries,
                             std::span<const std::string_view> more_rows);

}  // namespace present::analytics
