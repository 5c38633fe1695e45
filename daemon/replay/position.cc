#include "daemon/replay/position.h"

#include <fmt/core.h>

#include <charconv>

#include "daemon/run/digest.h"

namespace present::replay {

Position Position::FromCursor(run::Arguments& arguments, std::string_view cursor) {
  Position position{.checksum = run::FromHex(cursor.substr(cursor.find('-') + 1))};
  std::from_chars(cursor.data(), cursor.data() + cursor.size(), position.sequence);
  arguments.Require(position.sequence > 0 && position.Cursor() == cursor, "after_cursor",
                    "is not a cursor that presentd gave");
  return position;
}

Position Position::At(store::Snapshot& snapshot, const store::Log& log, std::int64_t sequence) {
  if (sequence == 0) return {};
  const std::optional<store::Entry> entry = snapshot.FindEntry(log.id, sequence, true);
  return {sequence, entry ? entry->checksum : log.trimmed_checksum};
}

absl::Status Position::Check(store::Snapshot& snapshot, const store::Log& log) const {
  if (sequence > log.head) {
    return absl::OutOfRangeError(
        fmt::format("sequence {} is past the end, which is {}", sequence, log.head));
  }
  if (sequence != 0 && sequence < log.trimmed) {
    return absl::OutOfRangeError(
        fmt::format("the entries after sequence {} were trimmed; the first that is kept is {}",
                    sequence, log.trimmed + 1));
  }
  if (checksum && checksum != At(snapshot, log, sequence).checksum) {
    return absl::OutOfRangeError(fmt::format(
        "entry {} is not the cursor's entry: the log was restored, or its name was used "
        "again; read it from the beginning",
        sequence));
  }
  return absl::OkStatus();
}

std::string Position::Cursor() const {
  return checksum ? fmt::format("{}-{}", sequence, run::ToHex(*checksum)) : "";
}

absl::StatusOr<Scope> Scope::Find(store::Snapshot& snapshot, const run::Name& parent) {
  std::optional<store::Log> log = snapshot.FindLog(parent.log);
  if (!log) return parent.NotFound();
  Scope scope{*std::move(log)};
  if (parent.run.empty()) return scope;
  scope.run = snapshot.FindRun(scope.log.id, parent.run);
  if (!scope.run) return parent.NotFound();
  return scope;
}

store::Range Scope::Range() const {
  if (!run) return {.log = log.id, .after = log.trimmed, .before = log.head + 1};
  return {.log = log.id, .after = run->first - 1, .before = run->last + 1, .run_first = run->first};
}

std::optional<store::Entry> Scope::FindEntry(store::Snapshot& snapshot,
                                             std::int64_t sequence) const {
  if (sequence <= log.trimmed || sequence > log.head) return std::nullopt;
  std::optional<store::Entry> entry = snapshot.FindEntry(log.id, sequence);
  if (entry && run && entry->run_first != run->first) return std::nullopt;
  return entry;
}

}  // namespace present::replay
