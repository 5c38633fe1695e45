// Reading a store.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "daemon/store/records.h"

namespace present::store {

// A place in a scan that goes from the latest time to the earliest. `id` breaks ties.
struct Place {
  Micros time = kEnd;
  std::int64_t id = kEnd;
};

// Some of one log's entries. Both bounds are exclusive.
struct Range {
  LogId log = 0;
  std::int64_t after = 0;
  std::int64_t before = kEnd;
  // Only the run that starts at this sequence; 0 for all.
  std::int64_t run_first = 0;
  bool main_only = false;
  bool newest_first = false;
  // Leaves unread what follows `titles`.
  bool text_only = false;
};

// One consistent view of everything that was synced when it began. Logs without a name are not in
// it. After a failure it finds nothing more, and the read as a whole reports the error.
//
// A scan goes on while its visitor returns true. A visitor may not start the same kind of scan.
class Snapshot {
 public:
  template <class... Record>
  using Visitor = absl::FunctionRef<bool(const Record&...)>;

  virtual ~Snapshot() = default;

  // By the clock that the store's writes use.
  virtual Micros Now() = 0;
  // Whether a log can lose entries that an earlier snapshot had, as in a database's failover.
  virtual bool MayRewind() const { return false; }

  virtual std::optional<Log> FindLog(const Key& key) = 0;
  virtual std::string State(LogId log) = 0;
  virtual std::optional<Run> FindRun(LogId log, std::string_view name) = 0;

  // Latest activity first. A log's place is its update time and id.
  virtual void ScanLogs(std::string_view owner, Place before, Visitor<Log> visit) = 0;
  // The owners that have a log, by name, from `from` on.
  virtual void ScanOwners(std::string_view from, Visitor<Usage> visit) = 0;
  // The logs whose first kept run started before `time`, by id.
  virtual void ScanStaleLogs(Micros time, LogId after, Visitor<Log> visit) = 0;

  // By latest entry, from the end.
  virtual void ScanRunsByActivity(LogId log, std::int64_t last_before, bool open_only,
                                  Visitor<Run> visit) = 0;
  virtual void ScanRunsByStart(LogId log, std::int64_t first_after, Visitor<Run> visit) = 0;
  // The open runs of an owner, with the log's key and id, by update time, log id and `first`,
  // descending.
  virtual void ScanOpenRuns(std::string_view owner, Place before, std::int64_t first_before,
                            Visitor<Log, Run> visit) = 0;
  // The runs whose deadline is not after `time`, with the log's key and id.
  virtual void ScanDueRuns(Micros time, Visitor<Log, Run> visit) = 0;

  virtual void ScanEntries(const Range& range, Visitor<Entry> visit) = 0;
  // In either view. This counts as a scan of entries.
  std::optional<Entry> FindEntry(LogId log, std::int64_t sequence, bool text_only = false) {
    std::optional<Entry> found;
    ScanEntries({.log = log, .after = sequence - 1, .before = sequence + 1, .text_only = text_only},
                [&](const Entry& entry) {
                  found = entry;
                  return false;
                });
    return found;
  }
  // The text of an owner's entries, newest first, with the log's key, title and `trimmed`.
  virtual void ScanAllText(std::string_view owner, Place before,
                           Visitor<Log, Entry, Place> visit) = 0;
  // An entry's parts in order, from the one that holds the item at `offset`.
  virtual void ScanParts(LogId log, std::int64_t sequence, std::int64_t offset,
                         Visitor<Part> visit) = 0;

  // By id, from `from` on.
  virtual void ScanReceipts(LogId log, std::int64_t run_first, std::string_view from,
                            Visitor<Receipt> visit) = 0;
};

}  // namespace present::store
