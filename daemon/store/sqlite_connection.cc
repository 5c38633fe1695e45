#include "daemon/store/sqlite_connection.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <utility>

#include "absl/strings/str_replace.h"

namespace present::store {
namespace {

std::string UntouchedUri(const std::string& path) {
  const auto has = [&](const char* suffix) { return access((path + suffix).c_str(), F_OK) == 0; };
  // With no WAL, nobody has the file open. A WAL that has lost its index needs a new one.
  const char* query = !has("-wal") ? "?immutable=1" : has("-shm") ? "?readonly_shm=1" : "";
  return "file://" + absl::StrReplaceAll(path, {{"%", "%25"}, {"?", "%3f"}, {"#", "%23"}}) + query;
}

}  // namespace

Rows::~Rows() { sqlite3_reset(statement_); }

bool Rows::Step() {
  if (connection_.error_code() != 0) return false;
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) connection_.Check(code);
  return code == SQLITE_ROW;
}

void Rows::Bind(int index, std::int64_t number) {
  connection_.Check(sqlite3_bind_int64(statement_, index, number));
}

void Rows::Bind(int index, Digest digest) { Bind(index, static_cast<std::int64_t>(digest)); }

void Rows::Bind(int index, std::string_view text) {
  // A null pointer would bind NULL.
  connection_.Check(sqlite3_bind_text64(statement_, index, text.empty() ? "" : text.data(),
                                        text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Rows::Get(int column, std::int64_t& number) {
  number = sqlite3_column_int64(statement_, column);
}

void Rows::Get(int column, int& number) { number = sqlite3_column_int(statement_, column); }

void Rows::Get(int column, bool& flag) { flag = sqlite3_column_int(statement_, column) != 0; }

void Rows::Get(int column, Digest& digest) {
  digest = static_cast<Digest>(sqlite3_column_int64(statement_, column));
}

void Rows::Get(int column, std::string& text) {
  const void* bytes = sqlite3_column_blob(statement_, column);
  text.assign(bytes != nullptr ? static_cast<const char*>(bytes) : "",
              sqlite3_column_bytes(statement_, column));
}

Connection::Connection(const std::filesystem::path& file, const char* vfs, Access access)
    : file_name_(file.filename()) {
  const int flags = access == Access::kReadWrite ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
                                                 : SQLITE_OPEN_READONLY | SQLITE_OPEN_URI;
  // An absolute path cannot be mistaken for a URI.
  std::string name = std::filesystem::absolute(file);
  if (access == Access::kUntouched) name = UntouchedUri(name);
  Check(sqlite3_open_v2(name.c_str(), &handle_, flags | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE,
                        vfs));
}

Connection::~Connection() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

void Connection::Script(const std::string& sql) {
  if (error_code_ == 0) Check(sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Connection::last_rowid() const { return sqlite3_last_insert_rowid(handle_); }

std::int64_t Connection::changes() const { return error_code_ == 0 ? sqlite3_changes(handle_) : 0; }

void Connection::Check(int code) {
  if (code == SQLITE_OK || error_code_ != 0) return;
  if (code == SQLITE_IOERR_CORRUPTFS) code = SQLITE_CORRUPT;
  error_code_ = code;
  error_ = fmt::format("{}: {} (SQLite code {})", file_name_, sqlite3_errstr(code), code);
}

absl::Status Connection::Finish() {
  if (sqlite3_get_autocommit(handle_) == 0) Run("COMMIT");
  if (error_code_ == 0) return absl::OkStatus();
  sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr);
  switch (std::exchange(error_code_, 0) & 0xff) {
    case SQLITE_FULL:
      return absl::ResourceExhaustedError(error_);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return absl::DataLossError(error_ + "; run presentd --check, and restore a backup");
    default:
      return absl::UnavailableError(error_);
  }
}

sqlite3_stmt* Connection::Prepare(const char* sql) {
  if (error_code_ != 0) return nullptr;
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    Check(sqlite3_prepare_v3(handle_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  }
  return statement;
}

}  // namespace present::store
