// Cursors, and what a parent and a position mean in a snapshot.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/run/arguments.h"
#include "daemon/store/snapshot.h"

namespace present::replay {

// The place after one entry.
struct Position {
  static Position FromCursor(run::Arguments& arguments, std::string_view cursor);

  template <class Request>
  static Position After(run::Arguments& arguments, const Request& request) {
    if (!request.after_cursor().empty()) return FromCursor(arguments, request.after_cursor());
    arguments.Require(request.after_sequence() >= 0, "after_sequence", "must not be negative");
    return {request.after_sequence()};
  }

  // The position after `sequence`, which must be kept or be the last that was trimmed.
  static Position At(store::Snapshot& snapshot, const store::Log& log, std::int64_t sequence);

  // OUT_OF_RANGE unless going on from here in `log` skips nothing.
  absl::Status Check(store::Snapshot& snapshot, const store::Log& log) const;

  std::string Cursor() const;

  // 0 is the beginning of what is kept.
  std::int64_t sequence = 0;
  // Not set for a bare sequence.
  std::optional<store::Digest> checksum;
};

// A parent that exists.
struct Scope {
  static absl::StatusOr<Scope> Find(store::Snapshot& snapshot, const run::Name& parent);

  // All its entries.
  store::Range Range() const;
  // The entry at `sequence`, if that is one of them.
  std::optional<store::Entry> FindEntry(store::Snapshot& snapshot, std::int64_t sequence) const;

  store::Log log;
  std::optional<store::Run> run;
};

}  // namespace present::replay
