#include "daemon/store/postgres/batch.h"

#include <map>

#include "daemon/store/postgres/snapshot.h"
#include "daemon/store/postgres/tables.h"

namespace present::store::postgres {
namespace {

bool Differs(const Run& a, const Run& b) {
  return a.last != b.last || a.status != b.status || a.deadline != b.deadline || a.state != b.state;
}

template <class Map, class Value>
void Override(const Map& changed, const typename Map::key_type& key, Value& value) {
  if (const auto found = changed.find(key); found != changed.end()) value = found->second;
}

// What the writes so far have done to one log, which the database has not been told yet.
class Changes {
 public:
  explicit Changes(Log log) : log_(std::move(log)) {}

  bool has_news() const { return has_news_; }

  // Makes what was loaded before any write what it is after them.
  void BringUpToDate(const Target& target, Loaded& loaded) const {
    loaded.log = log_;
    Override(runs_, target.run, loaded.run);
    Override(runs_, target.other_run, loaded.other_run);
    if (target.receipt) Override(receipts_, {target.run, *target.receipt}, loaded.receipt);
    if (target.with_state && state_) loaded.state = *state_;
    if (target.with_question) Override(questions_, target.run, loaded.question);
  }

  void Add(const Target& target, const Loaded& loaded, Change change, Records& records) {
    // A retry may be the first that anyone hears of a write whose daemon died.
    has_news_ |= !change.entries.empty() || loaded.receipt;
    for (const Entry& entry : change.entries) {
      records.Add(log_.key.owner, log_.id, entry);
      log_.head = entry.sequence;
      log_.update_time = entry.time;
      if (entry.sequence == entry.run_first) questions_[target.run] = entry.text;
    }
    for (const Part& part : change.parts) records.Add(log_.id, part);
    log_.bytes += BytesOf(change);
    added_bytes_ += BytesOf(change);
    if (change.run && (!loaded.run || Differs(*change.run, *loaded.run))) {
      runs_[target.run] = *std::move(change.run);
    }
    if (change.receipt) {
      records.Add(log_.id, *change.receipt);
      receipts_[{target.run, change.receipt->id}] = *change.receipt;
    }
    if (change.title) {
      log_.title = *std::move(change.title);
      log_.title_sequence = change.entries.empty() ? 0 : change.entries[0].sequence;
      retitled_ = true;
    }
    if (change.state) {
      state_ = std::move(change.state);
      ++log_.state_version;
    }
  }

  void Save(Connection& db, Columns& logs, Columns& titles, Records& records) const {
    logs.Add(log_.id, log_.key.owner, log_.key.name, log_.create_time, log_.head, log_.update_time,
             log_.state_version, added_bytes_);
    if (retitled_) titles.Add(log_.id, log_.title, log_.title_sequence);
    if (state_) tables::SetState(db, log_.id, *state_);
    for (const auto& [name, run] : runs_) records.Add(log_.id, run);
  }

 private:
  Log log_;
  std::int64_t added_bytes_ = 0;
  bool has_news_ = false;
  bool retitled_ = false;
  std::optional<std::string> state_;
  // These are by the run's name.
  std::map<std::string, Run> runs_;
  std::map<std::string, std::string> questions_;
  std::map<std::pair<std::string, std::string>, Receipt> receipts_;
};

}  // namespace

std::vector<Key> ApplyAll(Connection& db, const Clock& clock, std::vector<Write>& writes) {
  std::vector<Key> keys;
  std::vector<const Target*> targets;
  for (const Write& write : writes) {
    keys.push_back(write.target.log);
    targets.push_back(&write.target);
  }
  tables::Lock(db, keys);
  std::vector<Found> found = Load(db, targets);

  std::map<Key, Changes> changed;
  Records records(db);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Target& target = writes[i].target;
    Loaded& loaded = found[i].loaded;
    if (clock) loaded.now = clock();
    auto log = changed.find(target.log);
    if (log != changed.end()) log->second.BringUpToDate(target, loaded);
    Change change = writes[i].rule(loaded);
    if (!loaded.log && !change.run) continue;
    if (log == changed.end()) {
      Log first = loaded.log ? *loaded.log
                             : Log{.id = found[i].id, .key = target.log, .create_time = loaded.now};
      log = changed.emplace(target.log, std::move(first)).first;
    }
    log->second.Add(target, loaded, std::move(change), records);
  }

  keys.clear();
  Columns logs, titles;
  for (const auto& [key, changes] : changed) {
    changes.Save(db, logs, titles, records);
    if (changes.has_news()) keys.push_back(key);
  }
  // A log is written even if nothing in it has changed. A retry may have found a commit that the
  // standby never confirmed, and only a transaction that writes waits for the standby.
  db.SendRows(
      "INSERT INTO @.logs AS l(id, owner, name, create_time, head, update_time, state_version, "
      "bytes)"
      " SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT(id) DO UPDATE"
      " SET head = excluded.head, update_time = excluded.update_time,"
      " state_version = excluded.state_version, bytes = l.bytes + excluded.bytes",
      logs);
  db.SendRows(
      "UPDATE @.logs l SET title = t.title, title_sequence = t.sequence"
      " FROM unnest($1, $2, $3) t(id, title, sequence) WHERE l.id = t.id AND l.id = ANY($1)",
      titles);
  records.Send();
  return keys;
}

}  // namespace present::store::postgres
