// The PostgreSQL store's changes. Each runs inside a transaction of writes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "daemon/store/postgres/connection.h"
#include "daemon/store/store.h"

namespace present::store::postgres {

// Collects records, and writes each kind with one statement.
class Records {
 public:
  explicit Records(Connection& db) : db_(db) {}

  void Add(std::string_view owner, LogId log, const Entry& entry);
  void Add(LogId log, const Part& part);
  void Add(LogId log, const Receipt& receipt);
  // Replaces the run of that name. Give each run once.
  void Add(LogId log, const Run& run);
  void Send();

 private:
  void SendIfLarge(const char* sql, Columns& rows);

  Connection& db_;
  Columns entries_, parts_, receipts_, runs_;
};

namespace tables {

// Locks the names until the transaction ends, whether or not they are in use. Every daemon takes
// them in one order.
void Lock(Connection& db, std::span<const Key> logs);

void SetState(Connection& db, LogId log, std::string_view state);

void Trim(Connection& db, LogId log, std::int64_t through);

// Gives the log's id, which is new if `log` is 0. These two fail if the log was taken for
// abandoned.
LogId Stage(Connection& db, std::string_view owner, LogId log, const Batch& batch);
// False if the name is in use.
bool Name(Connection& db, const Log& log, std::string_view state);

// Both make a log garbage. The first gives false if there is none of that name.
bool Unname(Connection& db, const Key& key);
void Unstage(Connection& db, LogId log);
// Every daemon's garbage, with the imports that have been abandoned.
std::vector<LogId> Garbage(Connection& db);
// Removes some milliseconds' worth of a log that is garbage. True once it is gone.
bool PurgeSome(Connection& db, LogId log);

}  // namespace tables
}  // namespace present::store::postgres
