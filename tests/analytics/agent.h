// A data agent's messages, and a turn to put them in.
#pragma once

#include "daemon/json/writer.h"
#include "tests/rig/rig.h"

namespace present::rig {

inline constexpr char kTurn[] = "sessions/s/turns/t";

inline std::string System(std::string_view members) {
  return fmt::format(R"({{"systemMessage":{{{}}}}})", members);
}
inline std::string Says(std::string_view type, std::string_view parts) {
  return System(fmt::format(R"("text":{{"textType":"{}","parts":[{}]}})", type, parts));
}
inline std::string Asks(std::string_view name, std::string_view question = "") {
  return System(
      fmt::format(R"("data":{{"query":{{"name":"{}","question":"{}"}}}})", name, question));
}
inline std::string Sql(std::string_view sql) {
  return System(fmt::format(R"("data":{{"generatedSql":"{}"}})", sql));
}
inline std::string Finds(std::string_view name, std::string_view rows = R"({"n":1})",
                         std::string_view more = "") {
  return System(
      fmt::format(R"("data":{{"result":{{"name":"{}","data":[{}]{}}}}})", name, rows, more));
}
inline std::string Draws(std::string_view spec) {
  return System(fmt::format(R"("chart":{{"result":{{"vegaConfig":{}}}}})", spec));
}
inline std::string Errs(std::string_view text) {
  return System(fmt::format(R"("error":{{"text":"{}"}})", text));
}

inline std::string JsonOf(const json::Value& value) {
  std::string text;
  json::AppendValue(text, value);
  return text;
}

class AgentTest : public testing::Test, protected Rig {
 protected:
  AgentTest() { Do(&Sessions::StartTurn, "turn: '{}' user_text: 'How much?'", kTurn); }

  absl::StatusOr<v1::AppendAnalyticsResponse> Send(std::string messages, std::string turn = kTurn,
                                                   std::string id = "") {
    v1::AppendAnalyticsRequest request;
    request.set_turn(std::move(turn));
    request.set_request_id(id.empty() ? std::to_string(++calls_) : std::move(id));
    request.set_messages_json(std::move(messages));
    return Await<v1::AppendAnalyticsResponse>(
        [&](auto done) { Get<Sessions>().AppendAnalytics(caller, request, done); });
  }

  // The entry that the last of `messages` made.
  v1::Entry Stored(std::string messages) {
    const std::int64_t sequence = Send(std::move(messages)).value().sequence();
    return Entries(kTurn, fmt::format("view: VIEW_FULL after_sequence: {}", sequence - 1)).at(0);
  }

  std::string Refusal(std::string messages) {
    const auto reply = Send(std::move(messages));
    EXPECT_THAT(reply, Fails(kInvalidArgument));
    return std::string(reply.status().message());
  }

  // Without the run's start.
  std::vector<v1::Entry> Shown(bool full, const std::string& turn = kTurn, int page_size = 100) {
    auto entries = Entries(
        turn, fmt::format("view: {} page_size: {}", full ? "VIEW_FULL" : "VIEW_MAIN", page_size));
    entries.erase(entries.begin());
    return entries;
  }

 private:
  int calls_ = 0;
};

}  // namespace present::rig
