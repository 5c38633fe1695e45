#include "tests/bench/filler.h"

#include <fmt/core.h>

#include <array>
#include <random>

#include "present/v1/session.pb.h"
#include "tests/bench/load.h"
#include "tests/bench/measure.h"

namespace present::bench {
namespace {

constexpr int kLanes = 64;
constexpr int kEntriesPerTurn = 5;
constexpr int kTurnsPerShortSession = 10;
// Every tenth turn goes to the long Session, so it grows with the store.
constexpr int kLongShare = 10;

// Writes whole turns, taking the Sessions in rotation, so that each one's entries lie scattered.
class Filler {
 public:
  explicit Filler(int entries)
      : turns_(entries / kEntriesPerTurn),
        short_sessions_((turns_ - turns_ / kLongShare) / kTurnsPerShortSession) {}

  std::optional<Load::Call> Next(int index) {
    Lane& lane = lanes_[index];
    switch (lane.step++ % kEntriesPerTurn) {
      case 0:
        if (next_turn_ == turns_) return std::nullopt;
        lane.turn = TurnName(next_turn_++);
        start_.set_user_text(Sentence(12));
        return InTurn(lane, start_, lane.started);
      case 1:
        return Text(lane, v1::KIND_THOUGHT);
      case 2:
        publish_.set_call_id("call");
        publish_.set_arguments_json(fmt::format(
            R"({{"summary":"{}","blocks":[{{"type":"metrics","items":[{{"label":"{}","value":"12%"}}]}}]}})",
            Sentence(25), Sentence(2)));
        return InTurn(lane, publish_, lane.published);
      case 3:
        Require(lane.published.accepted(), "each response to be accepted");
        return Text(lane, v1::KIND_ANSWER);
      default:
        end_.set_outcome(v1::OUTCOME_COMPLETED);
        return InTurn(lane, end_, lane.ended);
    }
  }

 private:
  struct Lane {
    int step = 0;
    std::string turn;
    v1::StartTurnResponse started;
    v1::AppendTextResponse appended;
    v1::PublishResponse published;
    v1::EndTurnResponse ended;
  };

  template <class Request>
  static Load::Call InTurn(const Lane& lane, Request& request, client::Message& reply) {
    request.set_turn(lane.turn);
    return {&request, &reply};
  }

  Load::Call Text(Lane& lane, v1::Kind kind) {
    text_.set_request_id(std::to_string(kind));
    text_.set_kind(kind);
    text_.set_text(Sentence(30));
    return InTurn(lane, text_, lane.appended);
  }

  std::string TurnName(int turn) {
    if (turn % kLongShare == 0) return fmt::format("{}/turns/{}", kLongSession, turn);
    return fmt::format("sessions/s{}/turns/{}", short_turns_++ % short_sessions_, turn);
  }

  std::string Sentence(int words) {
    static constexpr std::array kWords = {
        "the",    "of",    "and",   "to",       "in",     "orders",  "revenue",  "quarter",
        "region", "café",  "北京",  "delivery", "margin", "rose",    "fell",     "customers",
        "plan",   "stock", "price", "week",     "cost",   "Leipzig", "supplier", kCommonWord};
    std::string sentence = "So";
    while (--words > 0) sentence.append(" ").append(kWords[random_() % kWords.size()]);
    return sentence;
  }

  const int turns_;
  const int short_sessions_;
  int next_turn_ = 0;
  int short_turns_ = 0;
  std::minstd_rand random_;
  std::array<Lane, kLanes> lanes_;
  v1::StartTurnRequest start_;
  v1::AppendTextRequest text_;
  v1::PublishRequest publish_;
  v1::EndTurnRequest end_;
};

}  // namespace

void Fill(const harness::Daemon& daemon, int entries) {
  Filler filler(entries);
  Load(daemon).Run(kLanes, [&](int lane) { return filler.Next(lane); });
  std::int64_t stored = 0;
  Require(daemon.Connect().ForEachPage<v1::ListSessionsResponse>(
      v1::ListSessionsRequest(), [&](const v1::ListSessionsResponse& page) {
        for (const v1::Session& session : page.sessions()) stored += session.last_sequence();
        return true;
      }));
  Require(stored == entries, "every entry to be stored");
}

}  // namespace present::bench
