// Where tokens are kept, apart from the logs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/store/records.h"

namespace present::store {

// Every string is printable ASCII, but for `label`, which is any UTF-8.
struct Token {
  std::string id;
  // Of the secret.
  std::string hash;
  // The id of the token that it goes with, or empty. It expires no later than that one.
  std::string creator;
  int role = 0;
  // Empty for all owners.
  std::string owner;
  std::string resource;
  bool full_view = false;
  std::string label;
  Micros create_time = 0;
  // kEnd for never.
  Micros expire_time = kEnd;
};

// For one thread at a time, which it blocks. Several daemons may share what is behind it. A write
// that returns OK is synced, and every daemon's next read sees it.
class TokenStore {
 public:
  virtual ~TokenStore() = default;

  // In one transaction. A token whose creator is gone is left out: it was revoked with it.
  virtual absl::Status Add(std::span<const Token> tokens) = 0;
  // Those of `ids` that exist, expired or not, in any order.
  virtual absl::StatusOr<std::vector<Token>> Find(std::span<const std::string> ids) = 0;
  // The first `limit` tokens that expire after `now`, by id, past `after`. An empty `owner` stands
  // for any.
  virtual absl::StatusOr<std::vector<Token>> List(const std::string& owner, Micros now,
                                                  const std::string& after, int limit) = 0;

  // Removes a token with those that it created, and theirs, and raises the count of revocations in
  // the same transaction.
  virtual absl::Status Revoke(const std::string& id) = 0;
  // Asked several times a second: it is how a daemon learns of another's revocations.
  virtual absl::StatusOr<std::int64_t> CountRevocations() = 0;

  // Removes the tokens that expired before `time`.
  virtual absl::Status Purge(Micros time) = 0;
};

// Opens or creates `file`, a SQLite database in WAL mode. An error names it.
absl::StatusOr<std::unique_ptr<TokenStore>> OpenSqliteTokens(const std::filesystem::path& file);

}  // namespace present::store
