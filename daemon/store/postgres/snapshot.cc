#include "daemon/store/postgres/snapshot.h"

#include <algorithm>

#include "daemon/store/columns.h"

namespace present::store::postgres {
namespace {

#define LOG_COLUMNS                                                                          \
  "l.id, l.owner, l.name, l.title, l.title_sequence, l.head, l.trimmed, l.trimmed_checksum," \
  " l.state_version, l.create_time, l.update_time, l.bytes "
#define RUN_COLUMNS \
  "r.name, r.first, r.last, r.status, r.deadline, r.start_time, r.update_time, r.state "
#define TEXT_COLUMNS "sequence, run, run_first, time, kind, main, checksum, text, titles "
#define RECEIPT_COLUMNS "c.run_first, c.id, c.sent, c.canonical, c.sequence, c.reply "

// OFFSET makes the planner take a subquery as it stands: here, one look-up for each outer row.
#define LOOK_UP(table, condition) \
  " LATERAL (SELECT * FROM @." table " WHERE " condition " OFFSET 0) "
#define JOIN_NAMED_LOG(id) " JOIN" LOOK_UP("logs", "id = " id " AND name IS NOT NULL") "l ON true "

// The first rows of an ordered query, up to the one that takes `size` past kBatchBytes. The rest
// are never decompressed.
constexpr std::size_t kBatchBytes = 1 << 20;
#define BATCH(query, size, order)                                                                \
  "SELECT * FROM (SELECT *, sum(" size ") OVER (ORDER BY " order                                 \
  " ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before FROM (" query " ORDER BY " order \
  " LIMIT $1) q) q WHERE coalesce(before, 0) < 1 << 20 ORDER BY " order

// Each view's entries are one range of the key, and the server merges the two without sorting.
#define SELECT_VIEW(condition, order)                                                \
  "(SELECT " TEXT_COLUMNS                                                            \
  ", CASE WHEN $7 THEN '' ELSE json END AS json,"                                    \
  " CASE WHEN $7 THEN '' ELSE block_texts END AS block_texts, draft_id, hold_images" \
  " FROM @.entries WHERE log = $2 AND " condition                                    \
  " AND sequence > $3 AND sequence < $4"                                             \
  " AND ($5 = 0 OR run_first = $5) ORDER BY " order " LIMIT $1)"
#define SELECT_ENTRIES(order)                                                               \
  BATCH(SELECT_VIEW("main", order) " UNION ALL " SELECT_VIEW("NOT main AND NOT $6", order), \
        "length(text) + length(titles) + length(json) + length(block_texts)", order)

#define SELECT_RUNS_BY_ACTIVITY(condition)                            \
  "SELECT " RUN_COLUMNS "FROM @.runs r WHERE log = $2 AND " condition \
  " AND stretch <= $3 >> 6 AND last < $3 ORDER BY stretch DESC, last DESC LIMIT $1"

// Reads a record that an outer join may not have found.
template <class Record>
void ReadInto(Rows& rows, std::optional<Record>& record) {
  bool exists = false;
  rows.Read(exists);
  ReadInto(rows, record.emplace());
  if (!exists) record.reset();
}

template <class Record>
std::optional<Record> First(Rows rows) {
  std::optional<Record> record;
  if (rows.Next()) ReadInto(rows, record.emplace());
  return record;
}

class PostgresSnapshot final : public Snapshot {
 public:
  PostgresSnapshot(Connection& db, const Clock& clock) : db_(db), clock_(clock) {}

  Micros Now() override { return clock_ ? clock_() : db_.Number("SELECT " POSTGRES_NOW); }
  bool MayRewind() const override { return true; }

  std::optional<Log> FindLog(const Key& key) override {
    return First<Log>(db_.Query(
        "SELECT " LOG_COLUMNS "FROM @.logs l WHERE owner = $1 AND name = $2", key.owner, key.name));
  }

  std::string State(LogId log) override {
    std::string state;
    db_.Query("SELECT state FROM @.states WHERE log = $1", log).Next(state);
    return state;
  }

  std::optional<Run> FindRun(LogId log, std::string_view name) override {
    return First<Run>(
        db_.Query("SELECT " RUN_COLUMNS "FROM @.runs r WHERE log = $1 AND name = $2", log, name));
  }

  void ScanLogs(std::string_view owner, Place before, Visitor<Log> visit) override {
    Log log{.id = before.id, .update_time = before.time};
    Each(log, visit,
         "SELECT " LOG_COLUMNS
         "FROM @.logs l WHERE staged_until IS NULL AND owner = $2 AND period <= $3 >> 26"
         " AND (update_time, id) < ($3, $4) ORDER BY period DESC, update_time DESC, id DESC"
         " LIMIT $1",
         owner, log.update_time, log.id);
  }

  void ScanOwners(std::string_view from, Visitor<Usage> visit) override {
    std::string next(from);
    Scan<1>(
        [&](Rows& rows) {
          Usage usage;
          ReadInto(rows, usage);
          next = usage.owner + '\0';
          return visit(usage);
        },
        "SELECT owner, count(*), sum(bytes)::bigint FROM @.logs"
        " WHERE staged_until IS NULL AND owner >= $2 GROUP BY owner ORDER BY owner LIMIT $1",
        next);
  }

  void ScanStaleLogs(Micros time, LogId after, Visitor<Log> visit) override {
    Log log{.id = after};
    Each(log, visit,
         "SELECT " LOG_COLUMNS
         "FROM @.logs l WHERE id > $2 AND name IS NOT NULL AND (SELECT start_time FROM @.runs"
         "   WHERE log = l.id AND first > 0 ORDER BY first LIMIT 1) < $3 ORDER BY id LIMIT $1",
         log.id, time);
  }

  void ScanRunsByActivity(LogId log, std::int64_t last_before, bool open_only,
                          Visitor<Run> visit) override {
    Run run{.last = last_before};
    Each(
        run, visit,
        open_only ? SELECT_RUNS_BY_ACTIVITY("status = 0") : SELECT_RUNS_BY_ACTIVITY("stretch >= 0"),
        log, run.last);
  }

  void ScanRunsByStart(LogId log, std::int64_t first_after, Visitor<Run> visit) override {
    Run run{.first = first_after};
    Each(run, visit,
         "SELECT " RUN_COLUMNS
         "FROM @.runs r WHERE log = $2 AND first > 0 AND first > $3 ORDER BY first LIMIT $1",
         log, run.first);
  }

  void ScanOpenRuns(std::string_view owner, Place before, std::int64_t first_before,
                    Visitor<Log, Run> visit) override {
    Log log{.id = before.id};
    Run run{.first = first_before, .update_time = before.time};
    // Sorted here: an index by time would cost every write, and open runs are few.
    EachWithLog(log, run, visit,
                "WITH r AS MATERIALIZED (SELECT * FROM @.runs WHERE status = 0)"
                " SELECT " LOG_COLUMNS ", " RUN_COLUMNS "FROM r" JOIN_NAMED_LOG("r.log")
                "WHERE l.owner = $2 AND (r.update_time, r.log, r.first) < ($3, $4, $5)"
                " ORDER BY r.update_time DESC, r.log DESC, r.first DESC LIMIT $1",
                owner, run.update_time, log.id, run.first);
  }

  void ScanDueRuns(Micros time, Visitor<Log, Run> visit) override {
    Log log;
    Run run;
    EachWithLog(log, run, visit,
                "SELECT " LOG_COLUMNS ", " RUN_COLUMNS "FROM @.runs r" JOIN_NAMED_LOG("r.log")
                "WHERE deadline > 0 AND deadline <= $2 AND (deadline, log, first) > ($3, $4, $5)"
                " ORDER BY deadline, log, first LIMIT $1",
                time, run.deadline, log.id, run.first);
  }

  void ScanEntries(const Range& range, Visitor<Entry> visit) override {
    Range left = range;
    if (left.after >= left.before - 1) return;
    Entry entry;
    Scan(
        [&](Rows& rows) {
          ReadText(rows, entry);
          if (!left.text_only) {
            ReadContent(rows, entry);
          }
          (left.newest_first ? left.before : left.after) = entry.sequence;
          return visit(entry);
        },
        left.newest_first ? SELECT_ENTRIES("sequence DESC") : SELECT_ENTRIES("sequence"), left.log,
        left.after, left.before, left.run_first, left.main_only, left.text_only);
  }

  void ScanAllText(std::string_view owner, Place before,
                   Visitor<Log, Entry, Place> visit) override {
    Log log{.key = {std::string(owner)}};
    Entry entry;
    Scan(
        [&](Rows& rows) {
          ReadText(rows, entry);
          rows.Read(before.id, log.id, log.key.name, log.title, log.trimmed);
          before.time = entry.time;
          return visit(log, entry, before);
        },
        BATCH("SELECT " TEXT_COLUMNS ", e.id AS place, log, l.name, l.title, l.trimmed"
              " FROM @.entries e" JOIN_NAMED_LOG(
                  "e.log") "WHERE e.owner = $2 AND (time, e.id) < ($3, $4)",
              "length(text) + length(titles)", "time DESC, place DESC"),
        owner, before.time, before.id);
  }

  void ScanParts(LogId log, std::int64_t sequence, std::int64_t offset,
                 Visitor<Part> visit) override {
    Part part{.offset = -1};
    Scan(
        [&](Rows& rows) {
          ReadInto(rows, part);
          return visit(part);
        },
        BATCH("SELECT sequence, first, checksum, json FROM @.parts"
              " WHERE log = $2 AND sequence = $3 AND first > $5 AND first >= "
              " (SELECT coalesce(max(first), 0)"
              "   FROM @.parts WHERE log = $2 AND sequence = $3 AND first <= $4)",
              "length(json)", "first"),
        log, sequence, offset, part.offset);
  }

  void ScanReceipts(LogId log, std::int64_t run_first, std::string_view from,
                    Visitor<Receipt> visit) override {
    std::string next(from);
    Receipt receipt;
    Each(
        receipt,
        [&](const Receipt& found) {
          next = found.id + '\0';
          return visit(found);
        },
        "SELECT " RECEIPT_COLUMNS
        "FROM @.receipts c WHERE log = $2 AND run_first = $3 AND id >= $4 ORDER BY id LIMIT $1",
        log, run_first, next);
  }

 private:
  // Asks for batches that grow, as most scans stop early. $1 is the most rows to give. The
  // arguments are read anew for each batch, so `on_row` moves the scan on by changing them.
  template <int kFirstBatch = 32, class... Argument>
  void Scan(absl::FunctionRef<bool(Rows&)> on_row, const char* sql, const Argument&... arguments) {
    for (int limit = kFirstBatch;;) {
      Rows rows = db_.Query(sql, limit, arguments...);
      while (rows.Next()) {
        if (!db_.status().ok() || !on_row(rows)) return;
      }
      const bool is_full = rows.bytes() >= kBatchBytes;
      if (!is_full && rows.size() < limit) return;
      limit = is_full ? rows.size() : std::min(4 * limit, 2048);
    }
  }

  template <class Record, class Visit, class... Argument>
  void Each(Record& record, const Visit& visit, const char* sql, const Argument&... arguments) {
    Scan(
        [&](Rows& rows) {
          ReadInto(rows, record);
          return visit(record);
        },
        sql, arguments...);
  }

  template <class... Argument>
  void EachWithLog(Log& log, Run& run, Visitor<Log, Run> visit, const char* sql,
                   const Argument&... arguments) {
    Scan(
        [&](Rows& rows) {
          ReadInto(rows, log);
          ReadInto(rows, run);
          return visit(log, run);
        },
        sql, arguments...);
  }

  Connection& db_;
  const Clock& clock_;
};

}  // namespace

std::vector<Found> Load(Connection& db, const std::vector<const Target*>& targets) {
  Columns wanted;
  for (const Target* target : targets) {
    wanted.Add(target->log.owner, target->log.name, target->run, target->receipt.has_value(),
               target->receipt.value_or(""), target->other_run, target->with_state,
               target->with_question);
  }
  db.SendRows(
      "SELECT (SELECT " POSTGRES_NOW "), coalesce(l.id, nextval('@.log_ids')),"
      " CASE WHEN with_state THEN (SELECT state FROM @.states WHERE log = l.id) END,"
      " CASE WHEN with_question THEN (SELECT text FROM @.entries"
      "   WHERE log = l.id AND main IN (true, false) AND sequence = r.first) END,"
      " l.id IS NOT NULL, " LOG_COLUMNS ", r.log IS NOT NULL, " RUN_COLUMNS
      ", c.log IS NOT NULL, " RECEIPT_COLUMNS ", o.*"
      " FROM unnest($1, $2, $3, $4, $5, $6, $7, $8) WITH ORDINALITY"
      "   t(owner, name, run, with_receipt, receipt, other_run, with_state, with_question, number)"
      " LEFT JOIN" LOOK_UP("logs", "owner = t.owner AND name = t.name") "l ON true"
      " LEFT JOIN" LOOK_UP("runs", "log = l.id AND name = t.run") "r ON true"
      " LEFT JOIN" LOOK_UP("receipts", "with_receipt AND log = l.id AND run_first = r.first"
                                       " AND id = receipt") "c ON true"
      " LEFT JOIN LATERAL (SELECT true, " RUN_COLUMNS "FROM @.runs r"
      "   WHERE other_run <> '' AND log = l.id AND name = other_run OFFSET 0) o ON true"
      " ORDER BY number",
      wanted);
  std::vector<Found> all;
  all.reserve(targets.size());
  for (Rows rows = db.Await(); rows.Next();) {
    auto& [loaded, id] = all.emplace_back();
    rows.Read(loaded.now, id, loaded.state, loaded.question);
    ReadInto(rows, loaded.log);
    ReadInto(rows, loaded.run);
    ReadInto(rows, loaded.receipt);
    ReadInto(rows, loaded.other_run);
  }
  return all;
}

absl::Status Read(Connection& db, const Clock& clock,
                  absl::FunctionRef<absl::Status(Snapshot&)> read) {
  if (!db.status().ok()) return db.status();
  PostgresSnapshot snapshot(db, clock);
  const absl::Status result = read(snapshot);
  return db.status().ok() ? result : db.status();
}

}  // namespace present::store::postgres
