#include "daemon/store/sqlite_snapshot.h"

namespace present::store {
namespace {

#define SELECT_LOG                                                                            \
  "SELECT id, logs.name, title, head, trimmed, trimmed_checksum, state_version, create_time," \
  " heads.time "
bool Next(Rows& rows, Log& log) {
  return rows.Next(log.id, log.name, log.title, log.head, log.trimmed, log.trimmed_checksum,
                   log.state_version, log.create_time, log.update_time);
}

#define SELECT_RUN \
  "SELECT runs.name, first, last, status, deadline, start_time, update_time, state "
bool Next(Rows& rows, Run& run) {
  return rows.Next(run.name, run.first, run.last, run.status, run.deadline, run.start_time,
                   run.update_time, run.state);
}

#define SELECT_TEXT "SELECT sequence, run, run_first, time, kind, main, checksum, text, titles "
bool Next(Rows& rows, Entry& entry) {
  return rows.Next(entry.sequence, entry.run, entry.run_first, entry.time, entry.kind, entry.main,
                   entry.checksum, entry.text, entry.titles);
}

#define SELECT_RECEIPTS                                           \
  "SELECT -number, name, sent, canonical, entry, reply FROM keys" \
  " WHERE log = ? AND space = 2 AND number = -? "
bool Next(Rows& rows, Receipt& receipt) {
  return rows.Next(receipt.run_first, receipt.id, receipt.sent, receipt.canonical, receipt.sequence,
                   receipt.reply);
}

// Each view's keys are one range, and SQLite merges the two without sorting.
#define SELECT_KEYS_IN(space)                                        \
  "SELECT entry, number FROM keys WHERE log = ?1 AND space = " space \
  " AND number > ?2 AND number < ?3 AND (?4 = 0 OR run_first = ?4) "
#define SELECT_KEYS \
  SELECT_KEYS_IN("1") "UNION ALL " SELECT_KEYS_IN("0 AND NOT ?5") "ORDER BY number"

template <class Record>
std::optional<Record> First(Rows&& rows) {
  Record record;
  if (!Next(rows, record)) return std::nullopt;
  return record;
}

template <class Record>
void Each(Rows&& rows, Snapshot::Visitor<Record> visit) {
  Record record;
  while (Next(rows, record) && visit(record)) {
  }
}

void EachWithLog(Rows&& rows, Snapshot::Visitor<Log, Run> visit) {
  Log log;
  Run run;
  while (Next(rows, run)) {
    rows.Read(log.id, log.name);
    if (!visit(log, run)) return;
  }
}

}  // namespace

std::optional<Log> SqliteSnapshot::FindLog(std::string_view name) {
  return First<Log>(db_.Query(SELECT_LOG "FROM logs JOIN heads ON log = id WHERE name = ?", name));
}

std::string SqliteSnapshot::State(LogId log) {
  std::string state;
  db_.Query("SELECT state FROM states WHERE log = ?", log).Next(state);
  return state;
}

std::optional<Run> SqliteSnapshot::FindRun(LogId log, std::string_view name) {
  return First<Run>(db_.Query(SELECT_RUN "FROM runs WHERE log = ? AND name = ?", log, name));
}

std::optional<Receipt> SqliteSnapshot::FindReceipt(LogId log, std::int64_t run_first,
                                                   std::string_view id) {
  return First<Receipt>(db_.Query(SELECT_RECEIPTS "AND name = ?", log, run_first, id));
}

void SqliteSnapshot::ScanLogs(Place before, Visitor<Log> visit) {
  Each(db_.Query(SELECT_LOG "FROM heads INDEXED BY heads_by_time CROSS JOIN logs ON id = log"
                            " WHERE (time, log) < (?, ?) ORDER BY time DESC, log DESC",
                 before.time, before.id),
       visit);
}

void SqliteSnapshot::ScanStaleLogs(Micros time, LogId after, Visitor<Log> visit) {
  Each(db_.Query(SELECT_LOG "FROM heads CROSS JOIN runs CROSS JOIN logs"
                            " WHERE heads.log > ? AND runs.log = heads.log AND id = heads.log"
                            " AND first = (SELECT min(first) FROM runs WHERE log = heads.log)"
                            " AND update_time < ? ORDER BY heads.log",
                 after, time),
       visit);
}

void SqliteSnapshot::ScanRunsByActivity(LogId log, std::int64_t last_before, bool open_only,
                                        Visitor<Run> visit) {
  Each(db_.Query(open_only ? SELECT_RUN "FROM runs INDEXED BY open_runs"
                                        " WHERE log = ? AND status = 0 AND last < ?"
                                        " ORDER BY last DESC"
                           : SELECT_RUN "FROM runs INDEXED BY runs_by_activity"
                                        " WHERE log = ? AND last < ? ORDER BY last DESC",
                 log, last_before),
       visit);
}

void SqliteSnapshot::ScanRunsByStart(LogId log, std::int64_t first_after, Visitor<Run> visit) {
  Each(db_.Query(SELECT_RUN "FROM runs WHERE log = ? AND first > ? ORDER BY first", log,
                 first_after),
       visit);
}

void SqliteSnapshot::ScanOpenRuns(Place before, std::int64_t first_before,
                                  Visitor<Log, Run> visit) {
  // Sorted here: an index by time would cost every write, and open runs are few.
  EachWithLog(db_.Query(SELECT_RUN ", id, logs.name FROM runs INDEXED BY open_runs"
                                   " CROSS JOIN logs ON id = log"
                                   " WHERE status = 0 AND logs.name NOT NULL"
                                   " AND (update_time, log, first) < (?, ?, ?)"
                                   " ORDER BY update_time DESC, log DESC, first DESC",
                        before.time, before.id, first_before),
              visit);
}

void SqliteSnapshot::ScanDueRuns(Micros time, Visitor<Log, Run> visit) {
  EachWithLog(db_.Query(SELECT_RUN ", id, logs.name FROM runs INDEXED BY runs_by_deadline"
                                   " CROSS JOIN logs ON id = log"
                                   " WHERE deadline > 0 AND deadline <= ? AND logs.name NOT NULL",
                        time),
              visit);
}

void SqliteSnapshot::ScanEntries(const Range& range, Visitor<Entry> visit) {
  Rows keys = db_.Query(range.newest_first ? SELECT_KEYS " DESC" : SELECT_KEYS, range.log,
                        range.after, range.before, range.run_first, range.main_only);
  Entry entry;
  for (std::int64_t id = 0; keys.Next(id);) {
    Rows body = db_.Query(range.text_only ? SELECT_TEXT "FROM entries WHERE id = ?"
                                          : SELECT_TEXT
                              ", json, block_texts"
                              " FROM entries WHERE id = ?",
                          id);
    if (!Next(body, entry)) return db_.Check(Connection::kCorrupt);
    if (!range.text_only) body.Read(entry.json, entry.block_texts);
    if (!visit(entry)) return;
  }
}

void SqliteSnapshot::ScanAllText(Place before, Visitor<Log, Entry, Place> visit) {
  Rows rows = db_.Query(SELECT_TEXT
                        ", entries.id, log FROM entries INDEXED BY entries_by_time"
                        " WHERE (time, entries.id) < (?, ?)"
                        " ORDER BY time DESC, entries.id DESC",
                        before.time, before.id);
  Log log;
  Entry entry;
  while (Next(rows, entry)) {
    Place place{.time = entry.time};
    const LogId previous = log.id;
    rows.Read(place.id, log.id);
    if (log.id != previous) {
      db_.Query("SELECT name, title, trimmed FROM logs WHERE id = ?", log.id)
          .Next(log.name, log.title, log.trimmed);
    }
    if (!log.name.empty() && !visit(log, entry, place)) return;
  }
}

void SqliteSnapshot::ScanReceipts(LogId log, std::int64_t run_first, std::string_view from,
                                  Visitor<Receipt> visit) {
  Each(db_.Query(SELECT_RECEIPTS "AND name >= ? ORDER BY name", log, run_first, from), visit);
}

}  // namespace present::store
