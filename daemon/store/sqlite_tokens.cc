// The embedded token store.
#include <fmt/core.h>

#include "daemon/store/sqlite_files.h"
#include "daemon/store/sqlite_format.h"
#include "daemon/store/token_store.h"

namespace present::store {
namespace {

constexpr char kTables[] = R"(
  CREATE TABLE tokens(
    id TEXT PRIMARY KEY, hash TEXT NOT NULL, creator TEXT REFERENCES tokens ON DELETE CASCADE,
    role INTEGER NOT NULL, owner TEXT NOT NULL, resource TEXT NOT NULL, full_view INTEGER NOT NULL,
    label TEXT NOT NULL, create_time INTEGER NOT NULL, expire_time INTEGER NOT NULL) WITHOUT ROWID;
  CREATE INDEX tokens_by_creator ON tokens(creator);
  CREATE INDEX tokens_by_owner ON tokens(owner);
  CREATE INDEX tokens_by_expiry ON tokens(expire_time);

  CREATE TABLE revocations(count INTEGER NOT NULL);
  INSERT INTO revocations VALUES(0);
)";

constexpr Format kFormat{.noun = "token store",
                         .application_id = 0x5052544b,  // "PRTK"
                         .version = 1,
                         .tables = kTables,
                         .settings =
                             "PRAGMA foreign_keys = ON; PRAGMA busy_timeout = 1000;"
                             "PRAGMA journal_size_limit = 16777216"};

#define SELECT_TOKENS                                                                           \
  "SELECT id, hash, creator, role, owner, resource, full_view, label, create_time, expire_time" \
  " FROM tokens WHERE "

void Collect(Rows rows, std::vector<Token>& tokens) {
  for (Token t; rows.Next(t.id, t.hash, t.creator, t.role, t.owner, t.resource, t.full_view,
                          t.label, t.create_time, t.expire_time);) {
    tokens.push_back(t);
  }
}

class SqliteTokens final : public TokenStore {
 public:
  explicit SqliteTokens(const std::filesystem::path& file)
      : db_(file, files_.name(), Connection::Access::kReadWrite) {}

  absl::Status Open() { return PrepareForWriting(db_, kFormat); }

  absl::Status Add(std::span<const Token> tokens) override {
    db_.Run("BEGIN IMMEDIATE");
    for (const Token& t : tokens) {
      db_.Run(
          "INSERT INTO tokens SELECT ?1, ?2, nullif(?3, ''), ?4, ?5, ?6, ?7, ?8, ?9, ?10"
          " WHERE ?3 = '' OR EXISTS(SELECT 1 FROM tokens WHERE id = ?3)",
          t.id, t.hash, t.creator, t.role, t.owner, t.resource, t.full_view, t.label, t.create_time,
          t.expire_time);
    }
    return db_.Finish();
  }

  absl::StatusOr<std::vector<Token>> Find(std::span<const std::string> ids) override {
    std::vector<Token> tokens;
    db_.Run("BEGIN");
    for (const std::string& id : ids) Collect(db_.Query(SELECT_TOKENS "id = ?", id), tokens);
    return Finish(std::move(tokens));
  }

  absl::StatusOr<std::vector<Token>> List(const std::string& owner, Micros now,
                                          const std::string& after, int limit) override {
    std::vector<Token> tokens;
    Collect(db_.Query(owner.empty() ? SELECT_TOKENS "id > ?2 AND +expire_time > ?3"
                                                    " ORDER BY id LIMIT ?4"
                                    : SELECT_TOKENS "owner = ?1 AND id > ?2 AND +expire_time > ?3"
                                                    " ORDER BY id LIMIT ?4",
                      owner, after, now, limit),
            tokens);
    return Finish(std::move(tokens));
  }

  absl::Status Revoke(const std::string& id) override {
    db_.Run("BEGIN IMMEDIATE");
    db_.Run("DELETE FROM tokens WHERE id = ?", id);
    db_.Run("UPDATE revocations SET count = count + 1");
    return db_.Finish();
  }

  absl::StatusOr<std::int64_t> CountRevocations() override {
    const std::int64_t count = db_.Number("SELECT count FROM revocations");
    return Finish(count);
  }

  absl::Status Purge(Micros time) override {
    db_.Run("DELETE FROM tokens WHERE expire_time < ?", time);
    return db_.Finish();
  }

 private:
  template <class Result>
  absl::StatusOr<Result> Finish(Result result) {
    if (absl::Status status = db_.Finish(); !status.ok()) return status;
    return result;
  }

  Files files_{nullptr};
  Connection db_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TokenStore>> OpenSqliteTokens(const std::filesystem::path& file) {
  auto store = std::make_unique<SqliteTokens>(file);
  if (absl::Status status = store->Open(); !status.ok()) {
    return absl::Status(status.code(), fmt::format("cannot open {}: {}", file.string(),
                                                   std::string(status.message())));
  }
  return store;
}

}  // namespace present::store
