#include "daemon/access/service.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/run/arguments.h"
#include "daemon/run/digest.h"
#include "daemon/run/entries.h"

namespace present::access {
namespace {

constexpr store::Micros kHour = 3600 * store::kSecond;
constexpr store::Micros kLongestMintedLife = 24 * kHour;
constexpr store::Micros kLongestLife = 3653 * (24 * kHour);
constexpr std::size_t kMaxLabel = 256;

// Whether `inner` is `outer` or lies in it. An empty resource is everything.
bool Within(std::string_view inner, const std::string& outer) {
  return outer.empty() || inner == outer || inner.starts_with(outer + '/');
}

bool Reaches(const store::Token& wide, const store::Token& narrow) {
  return (wide.owner.empty() || wide.owner == narrow.owner) &&
         Within(narrow.resource, wide.resource);
}

bool IsResource(std::string_view text) {
  const std::optional<run::Name> name = run::Name::Parse(text);
  return name ? name->run.empty() : text == run::kSessions.logs || text == run::kPersons.logs;
}

void CheckOwner(run::Arguments& arguments, const std::string& owner) {
  arguments.Require(owner.empty() || run::IsId(owner), "owner",
                    fmt::format("must be {}", run::kIdRule));
}

void SetReach(run::Arguments& arguments, const Bearer& caller,
              const v1::CreateTokenRequest& request, store::Token& token) {
  arguments.Require(request.has_resource() || request.whole_owner() || request.all_owners(),
                    "reach", "is required: set resource, whole_owner or all_owners");
  arguments.Require(!request.has_resource() || IsResource(request.resource()), "resource",
                    "must be sessions/ID, persons/ID, sessions or persons");
  token.resource = request.has_resource() ? request.resource() : caller.only;
  if (token.role == v1::ROLE_SESSION_WRITER || token.role == v1::ROLE_PERSON_WRITER) {
    const std::string kind(token.role == v1::ROLE_SESSION_WRITER ? run::kSessions.logs
                                                                 : run::kPersons.logs);
    if (token.resource.empty()) token.resource = kind;
    arguments.Require(Within(token.resource, kind), "resource", "must be in " + kind);
  }
  CheckOwner(arguments, request.owner());
  if (request.all_owners()) {
    arguments.Require(request.owner().empty(), "owner", "cannot be set with all_owners");
    return;
  }
  token.owner = request.owner().empty() ? caller.owner : request.owner();
  arguments.Require(!token.owner.empty(), "owner", "is required, or a `present-owner` header");
}

void Describe(const store::Token& token, v1::Token& out) {
  out.set_id(token.id);
  out.set_role(static_cast<v1::Role>(token.role));
  out.set_owner(token.owner);
  out.set_all_owners(token.owner.empty());
  out.set_resource(token.resource);
  out.set_full_view(token.full_view);
  out.set_label(token.label);
  out.set_creator(token.creator);
  if (token.create_time != 0) run::SetTime(token.create_time, out.mutable_create_time());
  if (token.expire_time != store::kEnd) run::SetTime(token.expire_time, out.mutable_expire_time());
}

}  // namespace

void Service::CreateToken(const Bearer& caller, const v1::CreateTokenRequest& request,
                          run::Done<v1::CreateTokenResponse> done) {
  const store::Token& creator = *caller.token;
  const bool by_admin = creator.role == v1::ROLE_ADMIN;
  run::Arguments arguments;
  arguments.Require(v1::Role_IsValid(request.role()) && request.role() != v1::ROLE_UNSPECIFIED,
                    "role",
                    "must be ROLE_READER, ROLE_SESSION_WRITER, ROLE_PERSON_WRITER or ROLE_ADMIN");
  store::Token token{.creator = creator.id,
                     .role = request.role(),
                     .full_view = request.full_view() || request.role() != v1::ROLE_READER,
                     .label = arguments.Text("label", request.label(), kMaxLabel),
                     .create_time = keyring_.Now()};
  SetReach(arguments, caller, request, token);
  if (request.has_ttl()) {
    token.expire_time =
        token.create_time +
        arguments.Duration("ttl", request.ttl(), by_admin ? kLongestLife : kLongestMintedLife);
  } else if (!by_admin) {
    token.expire_time = token.create_time + kHour;
  }
  token.expire_time = std::min(token.expire_time, creator.expire_time);
  if (!arguments.ok()) return done(arguments.status());
  if (!by_admin && token.role != v1::ROLE_READER) {
    return done(absl::PermissionDeniedError("a writer may only mint ROLE_READER"));
  }
  if (!Reaches(creator, token)) {
    return done(absl::PermissionDeniedError("a token cannot reach further than its creator"));
  }
  keyring_.Mint(std::move(token), [done = std::move(done)](absl::StatusOr<std::string> secret,
                                                           const store::Token& stored) {
    if (!secret.ok()) return done(std::move(secret).status());
    v1::CreateTokenResponse reply;
    Describe(stored, *reply.mutable_token());
    reply.set_secret(*std::move(secret));
    done(std::move(reply));
  });
}

void Service::ListTokens(const Bearer& caller, const v1::ListTokensRequest& request,
                         run::Done<v1::ListTokensResponse> done) {
  run::Arguments arguments;
  CheckOwner(arguments, request.owner());
  const int size = arguments.PageSize(request.page_size());
  arguments.Require(request.page_token().empty() || run::FromHex(request.page_token()),
                    "page_token", "is not from this listing");
  if (!arguments.ok()) return done(arguments.status());
  const std::string& own = caller.token->owner;
  if (!own.empty() && !request.owner().empty() && request.owner() != own) {
    return done(v1::ListTokensResponse());
  }
  keyring_.Read([admin = caller.token, owner = own.empty() ? request.owner() : own,
                 after = request.page_token(), size, now = keyring_.Now(),
                 done = std::move(done)](store::TokenStore& store) {
    auto tokens = store.List(owner, now, after, size + 1);
    if (!tokens.ok()) return done(tokens.status());
    v1::ListTokensResponse reply;
    if (std::ssize(*tokens) > size) {
      tokens->pop_back();
      reply.set_next_page_token(tokens->back().id);
    }
    for (const store::Token& token : *tokens) {
      if (Reaches(*admin, token)) Describe(token, *reply.add_tokens());
    }
    done(std::move(reply));
  });
}

void Service::RevokeToken(const Bearer& caller, const v1::RevokeTokenRequest& request,
                          run::Done<v1::RevokeTokenResponse> done) {
  if (!run::FromHex(request.id())) {
    return done(absl::InvalidArgumentError(
        "id must be 16 hexadecimal digits: in a token, those between the underscores"));
  }
  keyring_.Revoke(
      request.id(),
      [revoker = caller.token](const store::Token& token) {
        return revoker->role == v1::ROLE_ADMIN ? Reaches(*revoker, token)
                                               : token.creator == revoker->id;
      },
      [done = std::move(done)](absl::Status status) {
        status.ok() ? done(v1::RevokeTokenResponse()) : done(std::move(status));
      });
}

void Service::GetCaller(const Bearer& caller, const v1::GetCallerRequest& /*request*/,
                        run::Done<v1::GetCallerResponse> done) {
  v1::GetCallerResponse reply;
  Describe(*caller.token, *reply.mutable_token());
  reply.set_owner(caller.owner);
  done(std::move(reply));
}

}  // namespace present::access
