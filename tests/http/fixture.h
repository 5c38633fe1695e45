// A real daemon, and short ways to reach its HTTP port.
#pragma once

#include "tests/e2e/calls.h"
#include "tests/harness/http.h"

namespace present::e2e {

using harness::Headers;
using harness::HttpClient;
using harness::HttpReply;
using harness::HttpRequest;

inline constexpr char kPublish[] = "/present.v1.SessionService/Publish";
inline constexpr char kListSessions[] = "/present.v1.SessionService/ListSessions";
inline constexpr char kWatch[] = "/present.v1.ReplayService/Watch";

// Adds the admin's token and a type of JSON, unless `headers` has its own.
inline Headers AsAdmin(const Daemon& daemon, Headers headers = {}) {
  headers.emplace("authorization", "Bearer " + daemon.token());
  headers.emplace("content-type", "application/json");
  return headers;
}

inline HttpReply Fetch(const Daemon& daemon, std::string_view request) {
  return HttpClient(daemon.http_address()).Fetch(request);
}

inline HttpReply Get(const Daemon& daemon, std::string_view target, Headers headers = {}) {
  return Fetch(daemon, HttpRequest("GET", target, std::move(headers)));
}

inline HttpReply Post(const Daemon& daemon, std::string_view path, std::string_view body,
                      Headers headers = {}) {
  return Fetch(daemon, HttpRequest("POST", path, AsAdmin(daemon, std::move(headers)), body));
}

// The standard error of a daemon that will not start.
inline std::string RefusalOf(std::vector<std::string> flags) {
  try {
    const Daemon daemon({.flags = std::move(flags)});
    return "it started";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

// A Connect error with this HTTP status and code.
MATCHER_P2(IsError, status, code, "") {
  *result_listener << arg.status << " " << arg.body;
  return arg.status == status &&
         arg.body.find(fmt::format(R"("code":"{}")", code)) != arg.body.npos;
}

}  // namespace present::e2e
