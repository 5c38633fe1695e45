// A SQLite connection with cached statements and one sticky error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_map>

#include "absl/status/status.h"
#include "daemon/store/records.h"

struct sqlite3;
struct sqlite3_stmt;

namespace present::store {

class Connection;

// A running statement. Its arguments must outlive it.
class Rows {
 public:
  template <class... Argument>
  Rows(Connection& connection, sqlite3_stmt* statement, const Argument&... arguments)
      : connection_(connection), statement_(statement) {
    [[maybe_unused]] int index = 0;
    if (statement_ != nullptr) (Bind(++index, arguments), ...);
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  // Moves to the next row and reads its first columns. False at the end and after a failure.
  template <class... Column>
  bool Next(Column&... columns) {
    if (!Step()) return false;
    column_ = 0;
    Read(columns...);
    return true;
  }

  // Reads the columns that follow.
  template <class... Column>
  void Read(Column&... columns) {
    (Get(column_++, columns), ...);
  }

 private:
  bool Step();
  void Bind(int index, std::int64_t number);
  void Bind(int index, Digest digest);
  void Bind(int index, std::string_view text);
  void Get(int column, std::int64_t& number);
  void Get(int column, int& number);
  void Get(int column, bool& flag);
  void Get(int column, Digest& digest);
  void Get(int column, std::string& text);

  Connection& connection_;
  sqlite3_stmt* statement_;
  int column_ = 0;
};

// For one thread at a time. After a failure every statement does nothing, until Finish.
class Connection {
 public:
  // kUntouched reads without creating or changing the files that SQLite keeps beside a database.
  enum class Access { kReadOnly, kReadWrite, kUntouched };
  // SQLITE_CORRUPT, for callers that find the tables at odds with each other.
  static constexpr int kCorrupt = 11;

  // A failure to open is the connection's first error.
  Connection(const std::filesystem::path& file, const char* vfs, Access access);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // `sql` must be a constant: its address finds the prepared statement.
  template <class... Argument>
  Rows Query(const char* sql, const Argument&... arguments) {
    return Rows(*this, Prepare(sql), arguments...);
  }
  template <class... Argument>
  void Run(const char* sql, const Argument&... arguments) {
    Query(sql, arguments...).Next();
  }
  // The first column of the first row, or 0.
  template <class... Argument>
  std::int64_t Number(const char* sql, const Argument&... arguments) {
    std::int64_t number = 0;
    Query(sql, arguments...).Next(number);
    return number;
  }
  // Runs several statements, once.
  void Script(const std::string& sql);

  std::int64_t last_rowid() const;
  std::int64_t changes() const;
  // SQLite's extended code for the first error, or 0.
  int error_code() const { return error_code_; }
  sqlite3* handle() const { return handle_; }

  // Records an error, if `code` is one and there is none yet.
  void Check(int code);

  // Commits the open transaction, or after an error rolls it back. Gives the error, and clears it.
  absl::Status Finish();

 private:
  sqlite3_stmt* Prepare(const char* sql);

  std::string file_name_;
  sqlite3* handle_ = nullptr;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
  int error_code_ = 0;
  std::string error_;
};

}  // namespace present::store
