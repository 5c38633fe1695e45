// Short ways to call a real daemon.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "present/v1/session.pb.h"
#include "tests/harness/daemon.h"

namespace present::e2e {

using client::Client;
using harness::Daemon;
using testing::HasSubstr;
using testing::Not;

inline constexpr char kTurn[] = "sessions/s/turns/t";
inline constexpr char kMarkdown[] = R"({"type":"markdown","text":"x"})";

// A daemon that has never had so many MiB resident.
MATCHER_P(PeaksBelow, megabytes, "") {
  *result_listener << "whose peak is " << arg.PeakMegabytes();
  return harness::kSanitized || arg.PeakMegabytes() < megabytes;
}

inline absl::Status StartTurn(const Client& client, const std::string& turn = kTurn) {
  v1::StartTurnRequest request;
  request.set_turn(turn);
  return client.Call<v1::StartTurnResponse>(request).status();
}

// A response of one block, whose summary is its call id.
inline v1::PublishRequest Publication(const std::string& id, const std::string& block = kMarkdown,
                                      const std::string& turn = kTurn) {
  v1::PublishRequest request;
  request.set_turn(turn);
  request.set_call_id(id);
  request.set_arguments_json(fmt::format(R"({{"summary":"{}","blocks":[{}]}})", id, block));
  return request;
}

inline std::vector<v1::Entry> Entries(const Client& client,
                                      const std::string& parent = "sessions/s",
                                      v1::View view = v1::VIEW_MAIN) {
  v1::ListEntriesRequest request;
  request.set_parent(parent);
  request.set_view(view);
  std::vector<v1::Entry> entries;
  const absl::Status status =
      client.ForEachPage<v1::ListEntriesResponse>(request, [&](const auto& page) {
        entries.insert(entries.end(), page.entries().begin(), page.entries().end());
        return true;
      });
  EXPECT_TRUE(status.ok()) << status;
  return entries;
}

}  // namespace present::e2e
