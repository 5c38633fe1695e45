#include "daemon/access/keyring.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <array>
#include <unordered_set>
#include <utility>

#include "absl/strings/escaping.h"
#include "daemon/access/bearer.h"
#include "daemon/run/digest.h"
#include "daemon/store/wait.h"

namespace present::access {
namespace {

// A secret is the prefix, the token's id, an underscore and 128 random bits.
constexpr std::string_view kPrefix = "prt_";
constexpr std::size_t kIdSize = 16;
constexpr std::size_t kSecretSize = kPrefix.size() + kIdSize + 1 + 32;

constexpr std::size_t kMaxUnusedTokens = 20'000;
// For so long, a token's bearer is told that it has expired, and not just that it is unknown.
constexpr store::Micros kKeepExpired = 600 * store::kSecond;

std::string IdOf(std::string_view secret) {
  return std::string(secret.substr(kPrefix.size(), kIdSize));
}

// A secret is random, so a slow hash would add nothing.
std::string HashOf(std::string_view secret) {
  // EVP_sha256() would be looked up again at each use.
  static const EVP_MD* const kSha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::array<unsigned char, 32> hash{};
  if (EVP_Digest(secret.data(), secret.size(), hash.data(), nullptr, kSha256, nullptr) != 1) {
    std::abort();
  }
  return absl::BytesToHexString({reinterpret_cast<const char*>(hash.data()), hash.size()});
}

bool Same(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

absl::Status Unknown() {
  return absl::UnauthenticatedError("the token is unknown, or has expired or been revoked");
}

absl::Status Expired() { return absl::UnauthenticatedError("the token has expired"); }

}  // namespace

Keyring::Keyring(store::TokenStore& store, std::string admin_secret, store::Clock clock)
    : store_(store),
      admin_secret_(std::move(admin_secret)),
      clock_(std::move(clock)),
      operator_(OperatorToken()) {}

std::optional<Keyring::Recognition> Keyring::Recognise(std::string_view secret) const {
  if (Same(secret, admin_secret_)) return operator_;
  if (secret.size() != kSecretSize || !secret.starts_with(kPrefix) ||
      !run::FromHex(secret.substr(kPrefix.size(), kIdSize))) {
    return Unknown();
  }
  std::shared_ptr<const store::Token> token;
  {
    std::lock_guard lock(mutex_);
    const auto found = known_.find(IdOf(secret));
    if (found == known_.end()) return std::nullopt;
    token = found->second;
  }
  if (!Same(token->hash, HashOf(secret))) return Unknown();
  if (token->expire_time <= clock_()) return Expired();
  return token;
}

void Keyring::LookUp(std::string secret, absl::AnyInvocable<void(Recognition)> done) {
  std::lock_guard lock(mutex_);
  questions_.push_back({std::move(secret), std::move(done)});
  if (questions_.size() == 1) thread_.Post([this](std::size_t) { AnswerQuestions(); });
}

void Keyring::AnswerQuestions() {
  std::vector<Question> questions;
  {
    std::lock_guard lock(mutex_);
    questions.swap(questions_);
    if (known_.size() >= forget_at_) ForgetUnused();
  }
  std::unordered_set<std::string> ids;
  for (const Question& question : questions) ids.insert(IdOf(question.secret));
  const auto found = store_.Find(std::vector(ids.begin(), ids.end()));
  if (found.ok()) {
    std::lock_guard lock(mutex_);
    for (const store::Token& token : *found) {
      known_.try_emplace(token.id, std::make_shared<store::Token>(token));
    }
  }
  for (auto& [secret, done] : questions) {
    done(found.ok() ? Recognise(secret).value_or(Unknown()) : found.status());
  }
}

void Keyring::ForgetUnused() {
  std::erase_if(known_, [](const auto& entry) { return entry.second.use_count() == 1; });
  forget_at_ = known_.size() + kMaxUnusedTokens;
}

absl::Status Keyring::Check(const store::Token& token) const {
  if (token.id.empty()) return absl::OkStatus();
  if (token.expire_time <= clock_()) return Expired();
  std::lock_guard lock(mutex_);
  return known_.contains(token.id) ? absl::OkStatus()
                                   : absl::UnauthenticatedError("the token has been revoked");
}

void Keyring::Mint(
    store::Token token,
    absl::AnyInvocable<void(absl::StatusOr<std::string>, const store::Token&)> done) {
  const absl::StatusOr<std::string> id = run::NewSecret();
  const absl::StatusOr<std::string> random = run::NewSecret();
  if (!id.ok() || !random.ok()) return done((id.ok() ? random : id).status(), token);
  token.id = id->substr(0, kIdSize);
  std::string secret = std::string(kPrefix) + token.id + '_' + *random;
  token.hash = HashOf(secret);
  std::lock_guard lock(mutex_);
  new_tokens_.push_back(std::move(token));
  on_stored_.emplace_back([secret = std::move(secret), done = std::move(done)](
                              const absl::Status& status, const store::Token& stored) mutable {
    status.ok() ? done(std::move(secret), stored) : done(status, stored);
  });
  if (new_tokens_.size() == 1) thread_.Post([this](std::size_t) { StoreNewTokens(); });
}

void Keyring::StoreNewTokens() {
  std::unique_lock lock(mutex_);
  const std::vector<store::Token> tokens = std::exchange(new_tokens_, {});
  auto on_stored = std::exchange(on_stored_, {});
  lock.unlock();
  const absl::Status status = store_.Add(tokens);
  for (std::size_t i = 0; i < tokens.size(); ++i) on_stored[i](status, tokens[i]);
}

void Keyring::Revoke(std::string id, absl::AnyInvocable<bool(const store::Token&)> may,
                     store::Store::Done done) {
  thread_.Post([this, id = std::move(id), may = std::move(may),
                done = std::move(done)](std::size_t) mutable {
    const auto found = store_.Find({&id, 1});
    if (!found.ok()) return done(found.status());
    if (found->empty() || !may(found->front())) {
      return done(absl::NotFoundError("there is no token with the id " + id));
    }
    const absl::Status status = store_.Revoke(id);
    done(status.ok() ? ApplyRevocations() : status);
  });
}

absl::Status Keyring::ApplyRevocations() {
  const absl::StatusOr<std::int64_t> count = store_.CountRevocations();
  if (!count.ok() || *count == revocations_) return count.status();
  std::vector<std::string> held;
  {
    std::lock_guard lock(mutex_);
    ForgetUnused();
    for (const auto& [id, token] : known_) held.push_back(id);
  }
  const auto found = store_.Find(held);
  if (!found.ok()) return found.status();
  std::unordered_set<std::string_view> alive;
  for (const store::Token& token : *found) alive.insert(token.id);
  {
    std::lock_guard lock(mutex_);
    std::erase_if(known_, [&](const auto& entry) { return !alive.contains(entry.first); });
  }
  revocations_ = *count;
  std::lock_guard lock(listener_mutex_);
  if (listener_) listener_();
  return absl::OkStatus();
}

void Keyring::Read(absl::AnyInvocable<void(store::TokenStore&)> read) {
  thread_.Post([this, read = std::move(read)](std::size_t) mutable { read(store_); });
}

void Keyring::Listen(std::function<void()> listener) {
  std::lock_guard lock(listener_mutex_);
  listener_ = std::move(listener);
}

absl::Status Keyring::Refresh() {
  return store::Wait([this](store::Store::Done done) {
    thread_.Post([this, done = std::move(done)](std::size_t) mutable { done(ApplyRevocations()); });
  });
}

absl::Status Keyring::Purge(store::Micros now) {
  return store::Wait([&](store::Store::Done done) {
    thread_.Post([this, now, done = std::move(done)](std::size_t) mutable {
      done(store_.Purge(now - kKeepExpired));
    });
  });
}

}  // namespace present::access
