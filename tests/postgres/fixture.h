// Real daemons on one database.
#pragma once

#include <mutex>
#include <thread>

#include "grpc/health/v1/health.pb.h"
#include "present/v1/admin.pb.h"
#include "present/v1/person.pb.h"
#include "tests/e2e/calls.h"
#include "tests/harness/postgres.h"

namespace present::e2e {

using harness::Eventually;
using harness::Postgres;
using harness::Sql;

// On a server that the tests share, and so may not disturb.
inline Postgres& SharedServer() {
  static Postgres server;
  return server;
}

inline harness::DaemonOptions On(const std::string& url) {
  return {.environment = {{"PRESENTD_DATABASE", url}}};
}

inline bool IsReady(const Client& client) {
  using grpc::health::v1::HealthCheckResponse;
  const auto reply = client.CallOnce<HealthCheckResponse>(grpc::health::v1::HealthCheckRequest());
  return reply.value().status() == HealthCheckResponse::SERVING;
}

inline v1::CreateTokenResponse NewToken(const Client& client, v1::Role role) {
  v1::CreateTokenRequest request;
  request.set_role(role);
  request.set_whole_owner(true);
  return client.Call<v1::CreateTokenResponse>(request).value();
}

// One stream of ReplayService.Watch, which unlike a client's watch is never resumed.
class OneWatch {
 public:
  // Waits for the first message.
  explicit OneWatch(const client::Options& options, const std::string& parent = "sessions/s")
      : transport_(options) {
    v1::WatchRequest request;
    request.set_parent(parent);
    v1::WatchResponse first;
    EXPECT_TRUE(stream_.Write(request) && stream_.CloseWrites() && stream_.Read(first));
  }

  // The texts of the next entries, or the status that ends the stream.
  std::string Next() {
    std::string texts;
    for (v1::WatchResponse message; texts.empty();) {
      if (!stream_.Read(message)) return stream_.Finish().ToString();
      for (const v1::Entry& entry : message.entries()) texts += entry.text();
    }
    return texts;
  }

 private:
  client::Transport transport_;
  client::Stream stream_{transport_, "/present.v1.ReplayService/Watch"};
};

}  // namespace present::e2e
