#include "daemon/store/postgres/factories.h"

namespace present::store::postgres {
namespace {

#define SELECT_TOKENS                                                                           \
  "SELECT id, hash, creator, role, owner, resource, full_view, label, create_time, expire_time" \
  " FROM @.tokens "

class PostgresTokens final : public TokenStore {
 public:
  PostgresTokens(std::shared_ptr<Database> database, const char* schema)
      : database_(std::move(database)), schema_(schema) {}

  absl::Status Add(std::span<const Token> tokens) override {
    BeginWrite();
    // Takes turns with Revoke, which would not see a token that is being added.
    db_.Send("SELECT FROM @.revocations FOR SHARE");
    for (const Token& token : tokens) {
      db_.Send(
          "INSERT INTO @.tokens SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10"
          " WHERE $3 = '' OR EXISTS(SELECT FROM @.tokens WHERE id = $3)",
          token.id, token.hash, token.creator, token.role, token.owner, token.resource,
          token.full_view, token.label, token.create_time, token.expire_time);
    }
    return FinishWrite();
  }

  absl::StatusOr<std::vector<Token>> Find(std::span<const std::string> ids) override {
    if (ids.empty()) return std::vector<Token>();
    Columns wanted;
    for (const std::string& id : ids) wanted.Add(id);
    BeginRead();
    db_.SendRows(SELECT_TOKENS "WHERE id = ANY($1)", wanted);
    return Tokens();
  }

  absl::StatusOr<std::vector<Token>> List(const std::string& owner, Micros now,
                                          const std::string& after, int limit) override {
    BeginRead();
    db_.Send(owner.empty() ? SELECT_TOKENS "WHERE id > $2 AND expire_time > $3 ORDER BY id LIMIT $4"
                           : SELECT_TOKENS
                 "WHERE owner <> '' AND owner = $1 AND id > $2 AND expire_time > $3"
                 " ORDER BY id LIMIT $4",
             owner, after, now, limit);
    return Tokens();
  }

  absl::Status Revoke(const std::string& id) override {
    BeginWrite();
    db_.Send("UPDATE @.revocations SET count = count + 1");
    db_.Send(
        "WITH RECURSIVE revoked(id) AS (VALUES($1) UNION ALL SELECT made.id FROM revoked,"
        "   LATERAL (SELECT id FROM @.tokens WHERE creator = revoked.id AND revoked.id <> ''"
        "     OFFSET 0) made)"
        " DELETE FROM @.tokens WHERE id = ANY(ARRAY(TABLE revoked))",
        id);
    return FinishWrite();
  }

  absl::StatusOr<std::int64_t> CountRevocations() override {
    BeginRead();
    const std::int64_t count = db_.Number("SELECT count FROM @.revocations");
    if (absl::Status status = db_.Finish(); !status.ok()) return status;
    return count;
  }

  absl::Status Purge(Micros time) override {
    BeginWrite();
    // What another daemon is removing is left to it.
    db_.Send(
        "DELETE FROM @.tokens WHERE id = ANY(ARRAY("
        "SELECT id FROM @.tokens WHERE expire_time < $1 FOR UPDATE SKIP LOCKED))",
        time);
    return FinishWrite();
  }

 private:
  void BeginRead() {
    database_->monitor.Open(db_);
    db_.BeginRead(schema_);
  }

  void BeginWrite() {
    database_->monitor.Open(db_);
    db_.BeginWrite(schema_);
  }

  absl::Status FinishWrite() { return database_->monitor.FinishWrite(db_, schema_); }

  // The result of the latest statement, which ends the transaction.
  absl::StatusOr<std::vector<Token>> Tokens() {
    std::vector<Token> tokens;
    Rows rows = db_.Await();
    for (Token token;
         rows.Next(token.id, token.hash, token.creator, token.role, token.owner, token.resource,
                   token.full_view, token.label, token.create_time, token.expire_time);) {
      tokens.push_back(token);
    }
    if (absl::Status status = db_.Finish(); !status.ok()) return status;
    return tokens;
  }

  const std::shared_ptr<Database> database_;
  const char* const schema_;
  Connection db_;
};

}  // namespace

std::unique_ptr<TokenStore> NewTokenStore(std::shared_ptr<Database> database, const char* schema) {
  return std::make_unique<PostgresTokens>(std::move(database), schema);
}

}  // namespace present::store::postgres
