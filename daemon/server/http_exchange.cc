#include "daemon/server/http_exchange.h"

#include <fmt/core.h>

#include <array>

#include "absl/strings/match.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"

namespace present::server {
namespace {

struct Code {
  std::string_view name;
  int http_status;
};

// In the order of absl::StatusCode.
constexpr std::array<Code, 17> kCodes = {{{"unknown", 500},
                                          {"canceled", 499},
                                          {"unknown", 500},
                                          {"invalid_argument", 400},
                                          {"deadline_exceeded", 504},
                                          {"not_found", 404},
                                          {"already_exists", 409},
                                          {"permission_denied", 403},
                                          {"resource_exhausted", 429},
                                          {"failed_precondition", 400},
                                          {"aborted", 409},
                                          {"out_of_range", 400},
                                          {"unimplemented", 501},
                                          {"internal", 500},
                                          {"unavailable", 503},
                                          {"data_loss", 500},
                                          {"unauthenticated", 401}}};

const Code& CodeOf(const absl::Status& status) {
  return kCodes.at(static_cast<std::size_t>(status.code()));
}

std::string ErrorJson(const absl::Status& status) {
  std::string message(json::Head({status.message().data(), status.message().size()}, 1500));
  // It may quote a header or a URL, which need not be text.
  if (!json::IsUtf8(message)) std::erase_if(message, [](char c) { return (c & 0x80) != 0; });
  return json::ObjectWriter()
      .String("code", CodeOf(status).name)
      .String("message", message)
      .Finish();
}

}  // namespace

std::string_view HttpRequest::Header(std::string_view name) const {
  std::optional<std::string_view> found;
  for (const auto& [key, value] : headers) {
    if (!absl::EqualsIgnoreCase({key.data(), key.size()}, {name.data(), name.size()})) continue;
    if (found) return ",";
    found = value;
  }
  return found.value_or("");
}

HttpResponse& HttpResponse::With(std::string_view name, std::string_view value) {
  headers.append(name).append(": ").append(value).append("\r\n");
  return *this;
}

std::string EndOfStreamJson(const absl::Status& status) {
  return status.ok() ? "{}" : json::ObjectWriter().Raw("error", ErrorJson(status)).Finish();
}

HttpResponse ErrorResponse(const absl::Status& status, int http_status) {
  HttpResponse response{.status = http_status != 0 ? http_status : CodeOf(status).http_status,
                        .body = ErrorJson(status)};
  if (absl::IsUnauthenticated(status)) response.With("WWW-Authenticate", "Bearer");
  return response.With("Content-Type", "application/json");
}

HttpResponse WrongMethod(std::string_view allowed) {
  return ErrorResponse(absl::UnimplementedError(fmt::format("this path takes {}", allowed)), 405)
      .With("Allow", allowed);
}

}  // namespace present::server
