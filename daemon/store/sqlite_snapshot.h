// The embedded store's queries.
#pragma once

#include "daemon/store/snapshot.h"
#include "daemon/store/sqlite_connection.h"
#include "daemon/store/store.h"

namespace present::store {

// Reads through a connection that is in a transaction.
class SqliteSnapshot final : public Snapshot {
 public:
  SqliteSnapshot(Connection& db, const Clock& clock) : db_(db), clock_(clock) {}

  Loaded Load(const Target& target);

  Micros Now() override { return clock_(); }
  std::optional<Log> FindLog(const Key& key) override;
  std::string State(LogId log) override;
  std::optional<Run> FindRun(LogId log, std::string_view name) override;
  void ScanLogs(std::string_view owner, Place before, Visitor<Log> visit) override;
  void ScanOwners(std::string_view from, Visitor<Usage> visit) override;
  void ScanStaleLogs(Micros time, LogId after, Visitor<Log> visit) override;
  void ScanRunsByActivity(LogId log, std::int64_t last_before, bool open_only,
                          Visitor<Run> visit) override;
  void ScanRunsByStart(LogId log, std::int64_t first_after, Visitor<Run> visit) override;
  void ScanOpenRuns(std::string_view owner, Place before, std::int64_t first_before,
                    Visitor<Log, Run> visit) override;
  void ScanDueRuns(Micros time, Visitor<Log, Run> visit) override;
  void ScanEntries(const Range& range, Visitor<Entry> visit) override;
  void ScanAllText(std::string_view owner, Place before, Visitor<Log, Entry, Place> visit) override;
  void ScanParts(LogId log, std::int64_t sequence, std::int64_t offset,
                 Visitor<Part> visit) override;
  void ScanReceipts(LogId log, std::int64_t run_first, std::string_view from,
                    Visitor<Receipt> visit) override;

 private:
  Connection& db_;
  const Clock& clock_;
};

}  // namespace present::store
