// open.

#include <fmt/core.h>

#include "absl/strings/str_replace.h"
#include "client/cli/context.h"
#include "client/cli/transcript.h"
#include "daemon/json/writer.h"
#include "present/v1/admin.pb.h"

namespace present::cli {
namespace {

constexpr std::int64_t kDefaultSeconds = std::int64_t{12} * 3600;

// The Session or Person that a name is, or is a run of.
std::string LogOf(const std::string& name) {
  return name.substr(0, name.find('/', name.find('/') + 1));
}

}  // namespace

absl::Status Open(Context& context, const OpenArguments& arguments) {
  const auto status = context.Call<v1::GetStatusResponse>(v1::GetStatusRequest());
  if (!status.ok()) return status.status();
  v1::CreateTokenRequest request;
  request.set_role(v1::ROLE_READER);
  if (arguments.name.empty()) {
    request.set_whole_owner(true);
  } else {
    request.set_resource(LogOf(arguments.name));
  }
  request.set_full_view(!arguments.main_only);
  request.mutable_ttl()->set_seconds(arguments.seconds.value_or(kDefaultSeconds));
  request.set_label("presentctl open");
  const auto created = context.Call<v1::CreateTokenResponse>(request);
  if (!created.ok()) return created.status();

  // A browser sends no fragment to any server. Of a name's characters, only `|` ends a link.
  const std::string link =
      fmt::format("{}#/{}?token={}", status->viewer_url(),
                  absl::StrReplaceAll(arguments.name, {{"|", "%7C"}}), created->secret());
  if (context.json()) {
    std::string quoted;
    json::AppendString(quoted, link);
    context.PrintJson(created->token(), "url", quoted);
    return absl::OkStatus();
  }
  context.out().Unwrapped(link);
  context.Remark(fmt::format(
      "Anyone with this link can read {} until {}.",
      arguments.name.empty() ? "every Session and Person of this owner" : request.resource(),
      LocalTime(created->token().expire_time())));
  return absl::OkStatus();
}

}  // namespace present::cli
