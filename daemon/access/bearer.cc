#include "daemon/access/bearer.h"

#include <fmt/core.h>

#include "daemon/run/names.h"
#include "daemon/store/token_store.h"
#include "present/v1/token.pb.h"

namespace present::access {
namespace {

// Whom the method is for, if that is not this token.
const char* Refusal(const store::Token& token, Rule rule) {
  const bool admin = token.role == v1::ROLE_ADMIN;
  const bool sessions = admin || token.role == v1::ROLE_SESSION_WRITER;
  const bool persons = admin || token.role == v1::ROLE_PERSON_WRITER;
  switch (rule) {
    case Rule::kPublic:
    case Rule::kAnyToken:
    case Rule::kReaders:
      return nullptr;
    case Rule::kSessionWriters:
      return sessions ? nullptr : "a Session writer or an admin";
    case Rule::kPersonWriters:
      return persons ? nullptr : "a Person writer or an admin";
    case Rule::kWriters:
    case Rule::kAnyWriter:
      return sessions || persons ? nullptr : "a writer or an admin";
    case Rule::kAdmins:
      return admin ? nullptr : "an admin";
    case Rule::kOperators:
      break;
  }
  return admin && token.owner.empty() ? nullptr : "an admin of all owners";
}

}  // namespace

bool Bearer::is_reader() const { return token->role == v1::ROLE_READER; }

std::shared_ptr<const store::Token> OperatorToken() {
  return std::make_shared<store::Token>(store::Token{.role = v1::ROLE_ADMIN, .full_view = true});
}

absl::StatusOr<Bearer> Authorise(std::shared_ptr<const store::Token> token, Rule rule,
                                 std::string_view owner) {
  if (const char* needed = Refusal(*token, rule)) {
    return absl::PermissionDeniedError(fmt::format("this method needs the token of {}", needed));
  }
  if (owner.empty()) {
    owner = token->owner;
  } else if (!run::IsId(owner)) {
    return absl::InvalidArgumentError(
        fmt::format("present-owner must be sent once, and be {}", run::kIdRule));
  } else if (!token->owner.empty() && token->owner != owner) {
    return absl::PermissionDeniedError("the token reaches only the owner " + token->owner);
  }
  if (owner.empty() && token->role == v1::ROLE_ADMIN) owner = run::kDefaultOwner;
  // A backend that forgot the header would mix its tenants' data.
  if (owner.empty() && rule != Rule::kAnyToken && rule != Rule::kAnyWriter) {
    return absl::InvalidArgumentError(
        "the token reaches all owners, so the call must name one in a `present-owner` header");
  }
  return Bearer{{std::string(owner), token->resource, token->full_view}, std::move(token)};
}

}  // namespace present::access
