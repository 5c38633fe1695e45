// A pipelined PostgreSQL connection with prepared statements and one sticky error.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "daemon/store/postgres/wire.h"

struct pg_conn;

// The server's clock, in microseconds.
#define POSTGRES_NOW "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"

namespace present::store::postgres {

// INVALID_ARGUMENT, in words that quote none of it, unless libpq reads `url` as it was meant.
absl::Status CheckUrl(const std::string& url);

// For one thread at a time. Statements go out together, when a result is needed. After a failure
// every statement does nothing, until Finish.
//
// The SQL of a statement must be a constant: its address finds the prepared statement. Each `@` in
// it stands for the transaction's schema.
class Connection {
 public:
  // A server that neither reads nor answers for as long as `patience` counts as lost, and its
  // statement is cancelled. A statement waits half as long for a lock.
  explicit Connection(std::chrono::seconds patience = std::chrono::seconds(20))
      : patience_(patience) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { Close(); }

  // Connects, unless it has a live connection from the same `epoch`. True if it has connected anew.
  bool Open(const std::string& url, std::int64_t epoch);

  // `schema` must be a constant. A read sees one snapshot.
  void BeginRead(const char* schema);
  // Fails unless the server will sync the commit.
  void BeginWrite(const char* schema);

  template <class... Argument>
  void Send(const char* sql, const Argument&... arguments) {
    Queue(sql, {Parameter::Of(arguments)...});
  }
  // Takes the rows; with none it does nothing.
  void SendRows(const char* sql, Columns& rows);
  template <class... Argument>
  Rows Query(const char* sql, const Argument&... arguments) {
    Send(sql, arguments...);
    return Await();
  }
  // The first column of the first row, or 0.
  template <class... Argument>
  std::int64_t Number(const char* sql, const Argument&... arguments) {
    std::int64_t number = 0;
    Query(sql, arguments...).Next(number);
    return number;
  }
  // Sends statements that are used once. Each ends in a semicolon, and holds no other.
  void Script(std::string_view sql);
  // Waits for all that was sent, and gives the last statement's rows.
  Rows Await();

  // Sends COMMIT. Statements between this and Finish share its round trip.
  void Commit();
  // Commits and waits, or after an error hangs up. Gives the error, and clears it.
  absl::Status Finish();

  // Gives each notification's payload to `on_payload`, until `time` is over, the connection fails
  // or the descriptor `stop` can be read.
  void Listen(std::chrono::milliseconds time, int stop,
              absl::FunctionRef<void(std::string_view)> on_payload);

  const absl::Status& status() const { return status_; }
  // Records an error, if there is none yet.
  void Fail(const absl::Status& status) { status_.Update(status); }

 private:
  void Close();
  std::string InSchema(std::string_view sql) const;
  void Queue(const char* sql, const std::vector<Parameter>& parameters);
  // Moves bytes both ways, waiting for the server if need be.
  void Pump();
  void Inspect(const pg_result* result);
  // Records libpq's error, unless its function gave 1.
  void Check(int result);

  const std::chrono::seconds patience_;
  pg_conn* handle_ = nullptr;
  std::int64_t epoch_ = 0;
  // Names, by SQL and schema.
  std::map<std::pair<const char*, const char*>, std::string> prepared_;
  const char* schema_ = "";
  bool in_transaction_ = false;
  // BeginWrite's question has not been answered yet.
  bool sync_unknown_ = false;
  absl::Status status_;
};

}  // namespace present::store::postgres
