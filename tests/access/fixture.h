// Tokens, and calls that are made with them.
#pragma once

#include <google/protobuf/util/json_util.h>

#include "present/v1/admin.pb.h"
#include "tests/e2e/calls.h"
#include "tests/harness/http.h"

namespace present::e2e {

template <class Message>
Message Json(const std::string& json) {
  Message message;
  const auto status = google::protobuf::util::JsonStringToMessage(json, &message);
  if (!status.ok()) throw std::runtime_error(status.ToString() + " in " + json);
  return message;
}

template <class Value>
Value Must(absl::StatusOr<Value> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

inline absl::StatusOr<v1::CreateTokenResponse> Create(const Client& client,
                                                      const std::string& json) {
  return client.CallOnce<v1::CreateTokenResponse>(Json<v1::CreateTokenRequest>(json));
}

inline absl::Status Revoke(const Client& client, const v1::CreateTokenResponse& created) {
  v1::RevokeTokenRequest request;
  request.set_id(created.token().id());
  return client.CallOnce<v1::RevokeTokenResponse>(request).status();
}

inline Client With(const Daemon& daemon, const v1::CreateTokenResponse& created,
                   const std::string& owner = "") {
  return Must(
      Client::Connect({.address = daemon.address(), .token = created.secret(), .owner = owner}));
}

inline absl::StatusOr<v1::GetCallerResponse> WhoIs(const Client& client) {
  return client.CallOnce<v1::GetCallerResponse>(v1::GetCallerRequest());
}

inline v1::GetStatusResponse StatusOf(const Daemon& daemon) {
  return Must(daemon.Connect().Call<v1::GetStatusResponse>(v1::GetStatusRequest()));
}

inline harness::HttpReply Get(const Daemon& daemon, const std::string& path) {
  return harness::HttpClient(daemon.http_address()).Fetch(harness::HttpRequest("GET", path));
}

// A watch of `sessions/s` over gRPC.
class Watch {
 public:
  Watch(const Daemon& daemon, const std::string& token, const std::string& owner = "")
      : transport_({.address = daemon.address(), .token = token, .owner = owner}) {
    stream_.Write(Json<v1::WatchRequest>("{parent: 'sessions/s'}"));
    stream_.CloseWrites();
    if (v1::WatchResponse first; !stream_.Read(first)) began_ = stream_.Finish();
  }

  const absl::Status& began() const { return began_; }

  // Waits for its end. `entries` counts those after its first message.
  absl::Status End() {
    for (v1::WatchResponse message; stream_.Read(message);) entries += message.entries_size();
    return stream_.Finish();
  }

  int entries = 0;

 private:
  client::Transport transport_;
  client::Stream stream_{transport_, "/present.v1.ReplayService/Watch"};
  absl::Status began_;
};

// NOLINTNEXTLINE: the macro's members are public.
MATCHER_P2(Fails, code, text, "") {
  *result_listener << "which is " << arg;
  return arg.code() == code && arg.ToString().find(text) != std::string::npos;
}

using enum absl::StatusCode;

}  // namespace present::e2e
