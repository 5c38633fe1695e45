#include "daemon/store/postgres/tables.h"

namespace present::store::postgres {
namespace {

// In the list of a SELECT, unlike after FROM, unnest does not copy its rows.
#define UNNEST_5 " SELECT unnest($1), unnest($2), unnest($3), unnest($4), unnest($5)"
#define UNNEST_7 UNNEST_5 ", unnest($6), unnest($7)"
#define UNNEST_9 UNNEST_7 ", unnest($8), unnest($9)"

constexpr char kInsertEntries[] =
    "INSERT INTO @.entries(owner, log, sequence, run, run_first, time, kind, main, checksum, text,"
    " titles, json, block_texts, draft_id, hold_images)" UNNEST_9
    ", unnest($10), unnest($11), unnest($12), unnest($13), unnest($14), unnest($15)";
constexpr char kInsertParts[] =
    "INSERT INTO @.parts(log, sequence, first, checksum, json)" UNNEST_5;
constexpr char kInsertReceipts[] =
    "INSERT INTO @.receipts(log, run_first, id, sent, canonical, sequence, reply)" UNNEST_7;
constexpr char kReplaceRuns[] =
    "INSERT INTO @.runs(log, name, first, last, status, deadline, start_time, update_time,"
    " state)" UNNEST_9
    " ON CONFLICT(log, name) DO UPDATE SET last = excluded.last, status = excluded.status,"
    " deadline = excluded.deadline, update_time = excluded.update_time, state = excluded.state";

// No daemon can tell whether another's import goes on, so one that has added nothing for this long
// counts as abandoned.
constexpr Micros kImportPatience = 3600 * kSecond;

absl::Status Abandoned() {
  return absl::AbortedError("the import was idle for an hour, and was removed; start it again");
}

// Gives the bytes that it frees.
std::int64_t RemoveThrough(Connection& db, LogId log, std::int64_t through) {
  db.Send("DELETE FROM @.receipts WHERE log = $1 AND run_first <= $2", log, through);
  db.Send(
      "DELETE FROM @.runs WHERE ctid = ANY(ARRAY(SELECT ctid FROM @.runs"
      " WHERE log = $1 AND first > 0 AND first <= $2 ORDER BY first))",
      log, through);
  return db.Number(
      "WITH e AS (DELETE FROM @.entries WHERE log = $1 AND main IN (true, false) AND sequence <= $2"
      "   RETURNING length(text) + length(json) AS bytes),"
      " p AS (DELETE FROM @.parts WHERE log = $1 AND sequence <= $2 RETURNING length(json))"
      " SELECT sum(bytes) FROM (TABLE e UNION ALL TABLE p) removed",
      log, through);
}

}  // namespace

void Records::Add(std::string_view owner, LogId log, const Entry& entry) {
  entries_.Add(owner, log, entry.sequence, entry.run, entry.run_first, entry.time, entry.kind,
               entry.main, entry.checksum, entry.text, entry.titles, entry.json, entry.block_texts,
               entry.draft_id, entry.hold_images);
  SendIfLarge(kInsertEntries, entries_);
}

void Records::Add(LogId log, const Part& part) {
  parts_.Add(log, part.sequence, part.offset, part.checksum, part.json);
  SendIfLarge(kInsertParts, parts_);
}

void Records::Add(LogId log, const Receipt& receipt) {
  receipts_.Add(log, receipt.run_first, receipt.id, receipt.sent, receipt.canonical,
                receipt.sequence, receipt.reply);
}

void Records::Add(LogId log, const Run& run) {
  runs_.Add(log, run.name, run.first, run.last, run.status, run.deadline, run.start_time,
            run.update_time, run.state);
}

void Records::SendIfLarge(const char* sql, Columns& rows) {
  if (rows.bytes() < 4 << 20) return;
  db_.SendRows(sql, rows);
  // Otherwise libpq would keep a copy of all that the server has not read yet.
  db_.Await();
}

void Records::Send() {
  db_.SendRows(kReplaceRuns, runs_);
  db_.SendRows(kInsertReceipts, receipts_);
  db_.SendRows(kInsertEntries, entries_);
  db_.SendRows(kInsertParts, parts_);
}

namespace tables {

void Lock(Connection& db, std::span<const Key> logs) {
  Columns keys;
  for (const Key& key : logs) keys.Add(key.owner + '/' + key.name);
  db.SendRows(
      "SELECT count(pg_advisory_xact_lock(hash)) FROM (SELECT"
      " hashtextextended('@' || encode(unnest($1), 'hex'), 0) AS hash ORDER BY hash) hashes",
      keys);
}

void SetState(Connection& db, LogId log, std::string_view state) {
  db.Send("INSERT INTO @.states VALUES($1, $2) ON CONFLICT(log) DO UPDATE SET state = $2", log,
          state);
}

// It needs only the row's lock: writes leave ended runs alone, and only add to `bytes`.
void Trim(Connection& db, LogId log, std::int64_t through) {
  const bool is_due =
      db.Number(
          "SELECT id FROM @.logs WHERE id = $1 AND name IS NOT NULL AND trimmed < $2"
          " FOR NO KEY UPDATE",
          log, through) != 0;
  if (!is_due) return;
  db.Send(
      "UPDATE @.logs SET trimmed = $2, trimmed_checksum = (SELECT checksum FROM @.entries"
      "   WHERE log = $1 AND main IN (true, false) AND sequence = $2),"
      " title = CASE WHEN title_sequence BETWEEN 1 AND $2 THEN '' ELSE title END WHERE id = $1",
      log, through);
  const std::int64_t freed = RemoveThrough(db, log, through);
  db.Send("UPDATE @.logs SET bytes = bytes - $2 WHERE id = $1", log, freed);
}

LogId Stage(Connection& db, std::string_view owner, LogId log, const Batch& batch) {
  log = log == 0 ? db.Number(
                       "INSERT INTO @.logs(id, owner, staged_until)"
                       " VALUES(nextval('@.log_ids'), $1, $2 + " POSTGRES_NOW ") RETURNING id",
                       owner, kImportPatience)
                 : db.Number("UPDATE @.logs SET staged_until = $2 + " POSTGRES_NOW
                             " WHERE id = $1 AND staged_until > 0 RETURNING id",
                             log, kImportPatience);
  if (log == 0) db.Fail(Abandoned());
  Records records(db);
  for (const Entry& entry : batch.entries) records.Add(owner, log, entry);
  for (const Part& part : batch.parts) records.Add(log, part);
  for (const Run& run : batch.runs) records.Add(log, run);
  for (const Receipt& receipt : batch.receipts) records.Add(log, receipt);
  records.Send();
  return log;
}

bool Name(Connection& db, const Log& log, std::string_view state) {
  Lock(db, {&log.key, 1});
  if (db.Number("SELECT id FROM @.logs WHERE owner = $1 AND name = $2", log.key.owner,
                log.key.name) != 0) {
    return false;
  }
  const LogId named = db.Number(
      "UPDATE @.logs SET staged_until = NULL, name = $2, title = $3, title_sequence = $4,"
      " head = $5, trimmed = $6, trimmed_checksum = $7, state_version = $8, create_time = $9,"
      " update_time = $10, bytes = $11 WHERE id = $1 AND staged_until > 0 RETURNING id",
      log.id, log.key.name, log.title, log.title_sequence, log.head, log.trimmed,
      log.trimmed_checksum, log.state_version, log.create_time, log.update_time, log.bytes);
  if (named == 0) db.Fail(Abandoned());
  if (!state.empty()) SetState(db, log.id, state);
  return true;
}

bool Unname(Connection& db, const Key& key) {
  Lock(db, {&key, 1});
  return db.Number(
             "UPDATE @.logs SET name = NULL, staged_until = 0 WHERE owner = $1 AND name = $2"
             " RETURNING id",
             key.owner, key.name) != 0;
}

// It may have a name after all, if the answer to Name's commit was lost.
void Unstage(Connection& db, LogId log) {
  db.Send("UPDATE @.logs SET staged_until = 0 WHERE id = $1 AND name IS NULL", log);
}

std::vector<LogId> Garbage(Connection& db) {
  db.Send(
      "UPDATE @.logs SET staged_until = 0 WHERE id = ANY(ARRAY(SELECT id FROM @.logs"
      " WHERE staged_until BETWEEN 1 AND (SELECT " POSTGRES_NOW ") FOR UPDATE SKIP LOCKED))");
  std::vector<LogId> logs;
  Rows rows = db.Query("SELECT id FROM @.logs WHERE staged_until = 0");
  for (LogId log = 0; rows.Next(log);) logs.push_back(log);
  return logs;
}

bool PurgeSome(Connection& db, LogId log) {
  constexpr std::int64_t kStep = 2000;
  // `trimmed` is how far the purge has got. The update makes daemons take turns.
  std::int64_t through = 0;
  bool is_last = false;
  const bool exists = db.Query(
                            "UPDATE @.logs SET trimmed = $2 + least("
                            "   (SELECT min(sequence) FROM @.entries WHERE log = $1 AND main AND "
                            "sequence > trimmed),"
                            "   (SELECT min(sequence) FROM @.entries WHERE log = $1 AND NOT main"
                            "     AND sequence > trimmed), $3 - $2)"
                            " WHERE id = $1 RETURNING trimmed, trimmed = $3",
                            log, kStep, kEnd)
                          .Next(through, is_last);
  if (!exists) return true;
  RemoveThrough(db, log, through);
  if (!is_last) return false;
  db.Send("DELETE FROM @.states WHERE log = $1", log);
  db.Send("DELETE FROM @.logs WHERE id = $1", log);
  return true;
}

}  // namespace tables
}  // namespace present::store::postgres
