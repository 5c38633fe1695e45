// Who may do what.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "daemon/run/caller.h"

namespace present::store {
struct Token;
}

namespace present::access {

// Who may call a method. An admin may do whatever the other roles may.
enum class Rule {
  // Needs no token.
  kPublic,
  // Any role. The method touches no owner's data.
  kAnyToken,
  // Any role.
  kReaders,
  kSessionWriters,
  kPersonWriters,
  // Either writer.
  kWriters,
  // Either writer. The method touches no owner's data, or finds the owner itself.
  kAnyWriter,
  kAdmins,
  // Admins of all owners.
  kOperators,
};

// A caller, with the token that it came with.
struct Bearer : run::Caller {
  bool is_reader() const;

  // Not set for a public method.
  std::shared_ptr<const store::Token> token;
};

// What the socket and admin.token grant.
std::shared_ptr<const store::Token> OperatorToken();

// Holds a live token against a method's rule and the call's `present-owner` header, which may be
// empty. So may the bearer's owner be, if the rule needs none.
absl::StatusOr<Bearer> Authorise(std::shared_ptr<const store::Token> token, Rule rule,
                                 std::string_view owner);

}  // namespace present::access
