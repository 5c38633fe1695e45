#include "daemon/store/sqlite_tables.h"

namespace present::store::tables {
namespace {

LogId IdOf(Connection& db, const Key& key) {
  return db.Number("SELECT id FROM logs WHERE name = ? AND owner = ?", key.name, key.owner);
}

void Insert(Connection& db, LogId log, const Part& part) {
  db.Run("INSERT INTO parts VALUES(?, ?, ?, ?, ?, ?)", log, part.sequence, part.offset,
         std::ssize(part.json), part.checksum, part.json);
}

void Insert(Connection& db, std::string_view owner, LogId log, const Entry& entry) {
  db.Run("INSERT INTO entries VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", owner,
         log, entry.bytes(), entry.sequence, entry.run, entry.run_first, entry.time, entry.kind,
         entry.main, entry.checksum, entry.text, entry.titles, entry.json, entry.block_texts,
         entry.draft_id, entry.hold_images);
  db.Run("INSERT INTO keys(log, space, number, name, entry, run_first) VALUES(?, ?, ?, '', ?, ?)",
         log, entry.main, entry.sequence, db.last_rowid(), entry.run_first);
}

void Insert(Connection& db, LogId log, const Run& run) {
  db.Run("INSERT INTO runs VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?)", log, run.first, run.name, run.last,
         run.status, run.deadline, run.start_time, run.update_time, run.state);
}

void Insert(Connection& db, LogId log, const Receipt& receipt) {
  db.Run("INSERT INTO keys VALUES(?, 2, -?, ?, ?, NULL, ?, ?, ?)", log, receipt.run_first,
         receipt.id, receipt.sequence, receipt.sent, receipt.canonical, receipt.reply);
}

// SQLite rewrites the index of every column that an UPDATE names, changed or not.
void Update(Connection& db, LogId log, const Run& old, const Run& run, bool takes_head) {
  if (takes_head) {
    db.Run("UPDATE runs SET last = ?, update_time = ? WHERE log = ? AND first = ?", run.last,
           run.update_time, log, run.first);
  }
  if (run.status != old.status || run.deadline != old.deadline || run.state != old.state) {
    db.Run("UPDATE runs SET status = ?, deadline = ?, state = ? WHERE log = ? AND first = ?",
           run.status, run.deadline, run.state, log, run.first);
  }
}

void RemoveEntries(Connection& db, LogId log, std::int64_t through) {
  db.Run(
      "DELETE FROM entries WHERE id IN"
      " (SELECT entry FROM keys WHERE log = ? AND space IN (0, 1) AND number <= ?)",
      log, through);
  db.Run("DELETE FROM keys WHERE log = ? AND space IN (0, 1) AND number <= ?", log, through);
  db.Run("DELETE FROM parts WHERE log = ? AND sequence <= ?", log, through);
}

void RemoveRuns(Connection& db, LogId log, std::int64_t through) {
  db.Run("DELETE FROM keys WHERE log = ? AND space = 2 AND number >= -?", log, through);
  db.Run("DELETE FROM runs WHERE log = ? AND first <= ?", log, through);
}

}  // namespace

void Save(Connection& db, const Target& target, const Loaded& loaded, const Change& change) {
  if (!loaded.log) {
    if (!change.run) return;
    db.Run("INSERT INTO logs(owner, name, create_time) VALUES(?, ?, ?)", target.log.owner,
           target.log.name, loaded.now);
    db.Run("INSERT INTO heads VALUES(?, ?, 0, 0, 0, 0)", db.last_rowid(), target.log.owner);
  }
  const LogId log = loaded.log ? loaded.log->id : db.last_rowid();
  const bool takes_head =
      !change.entries.empty() && !(loaded.run && loaded.run->last == loaded.log->head);
  if (takes_head) {
    db.Run(
        "UPDATE runs SET (last, update_time) = (SELECT head, time FROM heads WHERE log = ?1)"
        " WHERE log = ?1 AND first = (SELECT run FROM heads WHERE log = ?1)",
        log);
  }
  if (change.run) {
    loaded.run ? Update(db, log, *loaded.run, *change.run, takes_head)
               : Insert(db, log, *change.run);
  }
  for (const Entry& entry : change.entries) Insert(db, target.log.owner, log, entry);
  for (const Part& part : change.parts) Insert(db, log, part);
  if (!change.entries.empty()) {
    const Entry& last = change.entries.back();
    db.Run("UPDATE heads SET head = ?, time = ?, run = ?, bytes = bytes + ? WHERE log = ?",
           last.sequence, last.time, last.run_first, BytesOf(change), log);
  }
  if (change.receipt) Insert(db, log, *change.receipt);
  if (change.title) {
    db.Run("UPDATE logs SET title = ?, title_sequence = ? WHERE id = ?", *change.title,
           change.entries.empty() ? 0 : change.entries[0].sequence, log);
  }
  if (change.state) {
    db.Run("REPLACE INTO states VALUES(?, ?)", log, *change.state);
    db.Run("UPDATE logs SET state_version = state_version + 1 WHERE id = ?", log);
  }
}

void Trim(Connection& db, LogId log, std::int64_t through) {
  db.Run(
      "UPDATE logs SET trimmed = ?2, trimmed_checksum = (SELECT checksum FROM entries WHERE id ="
      "   (SELECT entry FROM keys WHERE log = ?1 AND space IN (0, 1) AND number = ?2)),"
      " title = iif(title_sequence BETWEEN 1 AND ?2, '', title)"
      " WHERE id = ?1 AND name NOT NULL AND trimmed < ?2",
      log, through);
  if (db.changes() == 0) return;
  db.Run(
      "UPDATE heads SET bytes = bytes"
      " - (SELECT coalesce(sum(bytes), 0) FROM parts WHERE log = ?1 AND sequence <= ?2)"
      " - (SELECT coalesce(sum(bytes), 0) FROM entries WHERE id IN"
      "   (SELECT entry FROM keys WHERE log = ?1 AND space IN (0, 1) AND number <= ?2))"
      " WHERE log = ?1",
      log, through);
  RemoveEntries(db, log, through);
  RemoveRuns(db, log, through);
}

LogId Stage(Connection& db, std::string_view owner, LogId log, const Batch& batch) {
  if (log == 0) {
    db.Run("INSERT INTO logs(owner) VALUES(?)", owner);
    log = db.last_rowid();
  }
  for (const Entry& entry : batch.entries) Insert(db, owner, log, entry);
  for (const Part& part : batch.parts) Insert(db, log, part);
  for (const Run& run : batch.runs) Insert(db, log, run);
  for (const Receipt& receipt : batch.receipts) Insert(db, log, receipt);
  return log;
}

bool Name(Connection& db, const Log& log, std::string_view state) {
  if (IdOf(db, log.key) != 0) return false;
  db.Run(
      "UPDATE logs SET name = ?, title = ?, create_time = ?, state_version = ?, trimmed = ?,"
      " trimmed_checksum = ?, title_sequence = ? WHERE id = ?",
      log.key.name, log.title, log.create_time, log.state_version, log.trimmed,
      log.trimmed_checksum, log.title_sequence, log.id);
  db.Run("INSERT INTO heads VALUES(?, ?, ?, ?, 0, ?)", log.id, log.key.owner, log.head,
         log.update_time, log.bytes);
  if (!state.empty()) db.Run("INSERT INTO states VALUES(?, ?)", log.id, state);
  return true;
}

LogId Unname(Connection& db, const Key& key) {
  const LogId log = IdOf(db, key);
  db.Run("UPDATE logs SET name = NULL WHERE id = ?", log);
  db.Run("DELETE FROM heads WHERE log = ?", log);
  return log;
}

std::vector<LogId> UnnamedLogs(Connection& db) {
  std::vector<LogId> logs;
  Rows rows = db.Query("SELECT id FROM logs WHERE name IS NULL");
  for (LogId log = 0; rows.Next(log);) logs.push_back(log);
  return logs;
}

bool PurgeSome(Connection& db, LogId log) {
  constexpr std::int64_t kStep = 500;
  const std::int64_t first = db.Number(
      "SELECT min(number) FROM (SELECT min(number) AS number FROM keys WHERE log = ?1 AND space = 0"
      " UNION ALL SELECT min(number) FROM keys WHERE log = ?1 AND space = 1)",
      log);
  const std::int64_t through = first == 0 ? kEnd : first + kStep;
  RemoveEntries(db, log, through);
  RemoveRuns(db, log, through);
  if (first != 0) return false;
  db.Run("DELETE FROM states WHERE log = ?", log);
  db.Run("DELETE FROM logs WHERE id = ?", log);
  return true;
}

}  // namespace present::store::tables
