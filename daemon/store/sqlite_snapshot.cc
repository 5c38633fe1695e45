#include "daemon/store/sqlite_snapshot.h"

#include "daemon/store/columns.h"

namespace present::store {
namespace {

#define LOG_COLUMNS                                                                     \
  "id, logs.owner, logs.name, title, title_sequence, head, trimmed, trimmed_checksum, " \
  "state_version, create_time, time, bytes "

// These need the log's row of `heads`, which also keeps unnamed logs out.
#define RUN_COLUMNS                                                                         \
  "runs.name, first, iif(first = run, head, last) AS latest, status, deadline, start_time," \
  " iif(first = run, time, update_time) AS latest_time, state "
#define SELECT_RUNS(how) \
  "SELECT " RUN_COLUMNS "FROM heads CROSS JOIN runs " how " USING(log) WHERE log = ?1 "
#define SELECT_ALL_RUNS(how)                                         \
  "SELECT " RUN_COLUMNS ", id, logs.owner, logs.name FROM runs " how \
  " CROSS JOIN heads USING(log) CROSS JOIN logs ON id = log "

#define TEXT_COLUMNS "sequence, run, entries.run_first, time, kind, main, checksum, text, titles "
#define CONTENT_COLUMNS ", json, block_texts, draft_id, hold_images"

#define RECEIPT_COLUMNS "-number, keys.name, sent, canonical, entry, reply "

// Each view's keys are one range, and SQLite merges the two without sorting.
#define SELECT_ENTRIES_IN(space, more)         \
  "SELECT number, " TEXT_COLUMNS more          \
  " FROM keys LEFT JOIN entries ON id = entry" \
  " WHERE keys.log = ?1 AND space = " space    \
  " AND number > ?2 AND number < ?3"           \
  " AND (?4 = 0 OR keys.run_first = ?4) "
#define SELECT_ENTRIES(more)   \
  SELECT_ENTRIES_IN("1", more) \
  "UNION ALL " SELECT_ENTRIES_IN("0 AND NOT ?5", more) "ORDER BY number"

template <class Record>
bool Next(Rows& rows, Record& record) {
  if (!rows.Next()) return false;
  ReadInto(rows, record);
  return true;
}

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
    rows.Read(log.id, log.key.owner, log.key.name);
    if (!visit(log, run)) return;
  }
}

}  // namespace

Loaded SqliteSnapshot::Load(const Target& target) {
  Loaded loaded{.now = Now()};
  const std::string_view receipt = target.receipt ? *target.receipt : std::string_view();
  Rows rows = db_.Query(
      "SELECT first NOT NULL, number NOT NULL, " LOG_COLUMNS ", " RUN_COLUMNS ", " RECEIPT_COLUMNS
      "FROM logs JOIN heads ON heads.log = id"
      " LEFT JOIN runs ON runs.log = id AND runs.name = ?2"
      " LEFT JOIN keys ON keys.log = id AND space = 2 AND number = -first AND keys.name = ?3"
      " WHERE logs.name = ?1 AND logs.owner = ?4",
      target.log.name, target.run, receipt, target.log.owner);
  bool has_run = false, has_receipt = false;
  if (!rows.Next(has_run, has_receipt)) return loaded;
  Log& log = loaded.log.emplace();
  ReadInto(rows, log);
  if (has_run) ReadInto(rows, loaded.run.emplace());
  if (has_receipt && target.receipt) ReadInto(rows, loaded.receipt.emplace());
  if (!target.other_run.empty()) loaded.other_run = FindRun(log.id, target.other_run);
  if (target.with_state) loaded.state = State(log.id);
  if (target.with_question && has_run) {
    loaded.question = FindEntry(log.id, loaded.run->first, true).value_or(Entry()).text;
  }
  return loaded;
}

std::optional<Log> SqliteSnapshot::FindLog(const Key& key) {
  return First<Log>(db_.Query("SELECT " LOG_COLUMNS
                              "FROM logs JOIN heads ON log = id WHERE name = ? AND logs.owner = ?",
                              key.name, key.owner));
}

std::string SqliteSnapshot::State(LogId log) {
  std::string state;
  db_.Query("SELECT state FROM states WHERE log = ?", log).Next(state);
  return state;
}

std::optional<Run> SqliteSnapshot::FindRun(LogId log, std::string_view name) {
  return First<Run>(db_.Query(SELECT_RUNS("") "AND name = ?2", log, name));
}

void SqliteSnapshot::ScanLogs(std::string_view owner, Place before, Visitor<Log> visit) {
  Each(db_.Query("SELECT " LOG_COLUMNS
                 "FROM heads INDEXED BY heads_by_time CROSS JOIN logs ON id = log"
                 " WHERE heads.owner = ? AND (time, log) < (?, ?) ORDER BY time DESC, log DESC",
                 owner, before.time, before.id),
       visit);
}

void SqliteSnapshot::ScanOwners(std::string_view from, Visitor<Usage> visit) {
  Each(db_.Query("SELECT owner, count(*), sum(bytes) FROM heads INDEXED BY heads_by_time"
                 " WHERE owner >= ? GROUP BY owner ORDER BY owner",
                 from),
       visit);
}

void SqliteSnapshot::ScanStaleLogs(Micros time, LogId after, Visitor<Log> visit) {
  Each(db_.Query("SELECT " LOG_COLUMNS "FROM heads CROSS JOIN logs ON id = log WHERE log > ? AND"
                 " (SELECT start_time FROM runs WHERE log = heads.log ORDER BY first LIMIT 1) < ?"
                 " ORDER BY log",
                 after, time),
       visit);
}

void SqliteSnapshot::ScanRunsByActivity(LogId log, std::int64_t last_before, bool open_only,
                                        Visitor<Run> visit) {
  // The run that wrote last has the greatest `last` even when that lags.
  Each(db_.Query(
           open_only
               ? SELECT_RUNS(
                     "INDEXED BY open_runs") "AND status = 0 AND latest < ?2 ORDER BY last DESC"
               : SELECT_RUNS("INDEXED BY runs_by_activity") "AND last < ?2 AND latest < ?2 ORDER "
                                                            "BY last DESC",
           log, last_before),
       visit);
}

void SqliteSnapshot::ScanRunsByStart(LogId log, std::int64_t first_after, Visitor<Run> visit) {
  Each(db_.Query(SELECT_RUNS("") "AND first > ?2 ORDER BY first", log, first_after), visit);
}

void SqliteSnapshot::ScanOpenRuns(std::string_view owner, Place before, std::int64_t first_before,
                                  Visitor<Log, Run> visit) {
  // Sorted here: an index by time would cost every write, and open runs are few.
  EachWithLog(
      db_.Query(SELECT_ALL_RUNS(
                    "INDEXED BY open_runs") "WHERE status = 0 AND heads.owner = ?"
                                            " AND (latest_time, log, first) < (?, ?, ?)"
                                            " ORDER BY latest_time DESC, log DESC, first DESC",
                owner, before.time, before.id, first_before),
      visit);
}

void SqliteSnapshot::ScanDueRuns(Micros time, Visitor<Log, Run> visit) {
  EachWithLog(db_.Query(SELECT_ALL_RUNS(
                            "INDEXED BY runs_by_deadline") "WHERE deadline > 0 AND deadline <= ?",
                        time),
              visit);
}

void SqliteSnapshot::ScanEntries(const Range& range, Visitor<Entry> visit) {
  static constexpr const char* kQueries[2][2] = {
      {SELECT_ENTRIES(CONTENT_COLUMNS), SELECT_ENTRIES(CONTENT_COLUMNS) " DESC"},
      {SELECT_ENTRIES(""), SELECT_ENTRIES("") " DESC"}};
  Rows rows = db_.Query(kQueries[range.text_only][range.newest_first], range.log, range.after,
                        range.before, range.run_first, range.main_only);
  Entry entry;
  for (std::int64_t sequence = 0; rows.Next(sequence);) {
    ReadText(rows, entry);
    if (entry.sequence != sequence) return db_.Check(Connection::kCorrupt);
    if (!range.text_only) ReadContent(rows, entry);
    if (!visit(entry)) return;
  }
}

void SqliteSnapshot::ScanAllText(std::string_view owner, Place before,
                                 Visitor<Log, Entry, Place> visit) {
  Rows rows = db_.Query("SELECT " TEXT_COLUMNS
                        ", id, log FROM entries INDEXED BY entries_by_time"
                        " WHERE owner = ? AND (time, id) < (?, ?) ORDER BY time DESC, id DESC",
                        owner, before.time, before.id);
  Log log{.key = {std::string(owner)}};
  Entry entry;
  while (rows.Next()) {
    ReadText(rows, entry);
    Place place{.time = entry.time};
    const LogId previous = log.id;
    rows.Read(place.id, log.id);
    if (log.id != previous) {
      db_.Query("SELECT name, title, trimmed FROM logs WHERE id = ?", log.id)
          .Next(log.key.name, log.title, log.trimmed);
    }
    if (!log.key.name.empty() && !visit(log, entry, place)) return;
  }
}

void SqliteSnapshot::ScanParts(LogId log, std::int64_t sequence, std::int64_t offset,
                               Visitor<Part> visit) {
  Each(
      db_.Query("SELECT sequence, first, checksum, json FROM parts WHERE log = ?1 AND sequence = ?2"
                " AND first >= (SELECT coalesce(max(first), 0) FROM parts"
                "   WHERE log = ?1 AND sequence = ?2 AND first <= ?3) ORDER BY first",
                log, sequence, offset),
      visit);
}

void SqliteSnapshot::ScanReceipts(LogId log, std::int64_t run_first, std::string_view from,
                                  Visitor<Receipt> visit) {
  Each(db_.Query("SELECT " RECEIPT_COLUMNS "FROM keys"
                 " WHERE log = ? AND space = 2 AND number = -? AND name >= ? ORDER BY name",
                 log, run_first, from),
       visit);
}

}  // namespace present::store
