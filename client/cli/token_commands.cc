// token create, list, revoke and show.

#include <fmt/core.h>

#include <algorithm>

#include "client/cli/context.h"
#include "client/cli/text.h"
#include "client/cli/transcript.h"
#include "daemon/json/text.h"
#include "present/v1/admin.pb.h"

namespace present::cli {
namespace {

// `session-writer` for ROLE_SESSION_WRITER.
std::string RoleName(int role) {
  std::string name = Words(v1::Role_Name(role), "ROLE_");
  std::ranges::replace(name, ' ', '-');
  return name;
}

std::string Reach(const v1::Token& token) {
  const std::string owner = token.all_owners() ? "all owners" : "owner " + token.owner();
  return token.resource().empty() ? owner : fmt::format("{} of {}", token.resource(), owner);
}

void Draw(Page& page, const std::vector<v1::Token>& tokens) {
  std::vector<Row> rows;
  rows.reserve(tokens.size());
  for (const v1::Token& token : tokens) {
    const bool full = token.role() == v1::ROLE_READER && token.full_view();
    rows.push_back({token.id(), RoleName(token.role()) + (full ? " (full view)" : ""), Reach(token),
                    token.has_expire_time() ? LocalTime(token.expire_time()) : "never",
                    token.label()});
  }
  page.Table({{"Id", true}, {"Role"}, {"Reach"}, {"Expires", true}, {"Label"}}, std::move(rows));
}

}  // namespace

std::vector<std::string> RoleNames() {
  std::vector<std::string> names;
  for (int role = v1::ROLE_READER; role <= v1::Role_MAX; ++role) names.push_back(RoleName(role));
  return names;
}

absl::Status CreateToken(Context& context, const TokenArguments& arguments) {
  v1::CreateTokenRequest request;
  for (int role = v1::ROLE_READER; role <= v1::Role_MAX; ++role) {
    if (RoleName(role) == arguments.role) request.set_role(static_cast<v1::Role>(role));
  }
  if (arguments.resource) {
    request.set_resource(*arguments.resource);
  } else {
    arguments.all_owners ? request.set_all_owners(true) : request.set_whole_owner(true);
  }
  // With --all-owners, this makes the contradiction an error.
  request.set_owner(context.owner());
  request.set_full_view(arguments.full_view);
  if (arguments.seconds) request.mutable_ttl()->set_seconds(*arguments.seconds);
  request.set_label(arguments.label);
  const auto created = context.Call<v1::CreateTokenResponse>(request);
  if (!created.ok()) return created.status();
  if (context.json()) {
    context.PrintJson(*created);
    return absl::OkStatus();
  }
  const v1::Token& token = created->token();
  context.out().Unwrapped(created->secret());
  context.Remark(fmt::format(
      "Created the {} token {} for {}. It {}, and cannot be shown again.", RoleName(token.role()),
      token.id(), Reach(token),
      token.has_expire_time() ? "expires at " + LocalTime(token.expire_time()) : "never expires"));
  return absl::OkStatus();
}

absl::Status ListTokens(Context& context) {
  v1::ListTokensRequest request;
  request.set_owner(context.owner());
  request.set_page_size(kLargestPage);
  std::vector<v1::Token> tokens;
  absl::Status status = context.ForEachPage<v1::ListTokensResponse>(request, [&](const auto& page) {
    tokens.insert(tokens.end(), page.tokens().begin(), page.tokens().end());
    return true;
  });
  if (!status.ok()) return status;
  std::ranges::sort(tokens, {}, [](const v1::Token& token) {
    return std::pair(token.create_time().seconds(), token.create_time().nanos());
  });
  if (context.json()) {
    for (const v1::Token& token : tokens) context.PrintJson(token);
  } else {
    tokens.empty() ? context.Remark("There are no tokens.") : Draw(context.out(), tokens);
  }
  return status;
}

absl::Status RevokeToken(Context& context, const std::string& id_or_token) {
  std::string_view id = json::Trim(id_or_token);
  // Whoever has found a leaked token should not have to look for its id.
  if (const std::size_t start = id.find('_'); start != std::string_view::npos) {
    id = id.substr(start + 1, id.find('_', start + 1) - start - 1);
  }
  v1::RevokeTokenRequest request;
  request.set_id(std::string(id));
  const auto revoked = context.Call<v1::RevokeTokenResponse>(request);
  if (!revoked.ok()) return revoked.status();
  context.json() ? context.PrintJson(*revoked)
                 : context.Remark(fmt::format("Revoked {}, and any tokens that it created.", id));
  return absl::OkStatus();
}

absl::Status ShowCaller(Context& context) {
  const auto caller = context.Call<v1::GetCallerResponse>(v1::GetCallerRequest());
  if (!caller.ok()) return caller.status();
  context.json() ? context.PrintJson(*caller) : Draw(context.out(), {caller->token()});
  return absl::OkStatus();
}

}  // namespace present::cli
