// The tokens, as the daemon uses them.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "daemon/store/store.h"
#include "daemon/store/token_store.h"
#include "daemon/store/workers.h"

namespace present::access {

// Keeps the tokens that are in use in memory, and does all that needs their store on one thread,
// where it calls back. Look-ups that arrive together share a query, and new tokens a sync.
// Thread-safe.
class Keyring {
 public:
  // A token that is malformed, unknown, expired or revoked is UNAUTHENTICATED.
  using Recognition = absl::StatusOr<std::shared_ptr<const store::Token>>;

  Keyring(store::TokenStore& store, std::string admin_secret, store::Clock clock);

  store::Micros Now() const { return clock_(); }

  // Gives nothing if the store must be asked, with LookUp.
  std::optional<Recognition> Recognise(std::string_view secret) const;
  void LookUp(std::string secret, absl::AnyInvocable<void(Recognition)> done);
  // Whether a token that was recognised, and has been held since, is still good.
  absl::Status Check(const store::Token& token) const;

  // Gives `token` its id and hash, and stores it.
  void Mint(store::Token token,
            absl::AnyInvocable<void(absl::StatusOr<std::string> secret, const store::Token&)> done);
  // NOT_FOUND unless there is such a token, and `may` allows it.
  void Revoke(std::string id, absl::AnyInvocable<bool(const store::Token&)> may,
              store::Store::Done done);
  void Read(absl::AnyInvocable<void(store::TokenStore&)> read);

  // Is called once revocations have taken effect, and before Revoke is done.
  void Listen(std::function<void()> listener);
  // Learns of other daemons' revocations. Blocks.
  absl::Status Refresh();
  // Removes expired tokens from the store. Blocks.
  absl::Status Purge(store::Micros now);

 private:
  struct Question {
    std::string secret;
    absl::AnyInvocable<void(Recognition)> done;
  };

  void AnswerQuestions();
  void StoreNewTokens();
  absl::Status ApplyRevocations();
  void ForgetUnused();

  store::TokenStore& store_;
  const std::string admin_secret_;
  const store::Clock clock_;
  const std::shared_ptr<const store::Token> operator_;
  // Only the thread uses these.
  std::int64_t revocations_ = -1;
  std::size_t forget_at_ = 0;

  mutable std::mutex mutex_;
  // By id. A token that anyone holds stays here until it is revoked.
  std::unordered_map<std::string, std::shared_ptr<const store::Token>> known_;
  std::vector<Question> questions_;
  std::vector<store::Token> new_tokens_;
  std::vector<absl::AnyInvocable<void(const absl::Status&, const store::Token&)>> on_stored_;

  std::mutex listener_mutex_;
  std::function<void()> listener_;

  store::Workers thread_{1};
};

}  // namespace present::access
