// Reads from a store of a million entries, against the same reads from one of 10,000.

#include <fmt/core.h>

#include <array>
#include <random>

#include "present/v1/session.pb.h"
#include "tests/bench/load.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {
namespace {

constexpr int kLanes = 64;
constexpr int kEntriesPerTurn = 5;
constexpr int kTurnsPerShortSession = 10;
// Every tenth turn goes to the long Session, so it grows with the store.
constexpr int kLongShare = 10;
constexpr char kLongSession[] = "sessions/long";
constexpr char kShortSession[] = "sessions/s7";
constexpr char kCommonWord[] = "forecast";
constexpr char kAbsentWord[] = "zeppelin";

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

struct Store {
  explicit Store(int entries) {
    Filler filler(entries);
    fill_ms = Milliseconds(
        [&] { Load(server.daemon()).Run(kLanes, [&](int lane) { return filler.Next(lane); }); });
    std::int64_t stored = 0;
    Require(client.ForEachPage<v1::ListSessionsResponse>(
        v1::ListSessionsRequest(), [&](const v1::ListSessionsResponse& page) {
          for (const v1::Session& session : page.sessions()) stored += session.last_sequence();
          return true;
        }));
    Require(stored == entries, "every entry to be stored");
  }

  Server server;
  client::Client client = server.daemon().Connect();
  double fill_ms = 0;
};

void OpenLastPage(const client::Client& client) {
  v1::ListEntriesRequest request;
  request.set_parent(kLongSession);
  request.set_newest_first(true);
  Require(Require(client.Call<v1::ListEntriesResponse>(request)).entries_size() == 100,
          "a full page of entries");
}

void ListSessions(const client::Client& client) {
  const auto page = Require(client.Call<v1::ListSessionsResponse>(v1::ListSessionsRequest()));
  Require(page.sessions_size() == 100, "a full page of Sessions");
}

void ListTurns(const client::Client& client) {
  v1::ListTurnsRequest request;
  request.set_parent(kLongSession);
  Require(Require(client.Call<v1::ListTurnsResponse>(request)).turns_size() == 100,
          "a full page of turns");
}

void FindFirstHits(const client::Client& client) {
  v1::SearchRequest request;
  request.set_parent(kLongSession);
  request.set_query(kCommonWord);
  Require(Require(client.Call<v1::SearchResponse>(request)).hits_size() == 20,
          "a full page of hits");
}

using Read = std::function<void(const client::Client&)>;

// A word that is nowhere makes the search read every entry, through every page.
Read SearchThrough(const char* parent) {
  return [parent](const client::Client& client) {
    v1::SearchRequest request;
    request.set_parent(parent);
    request.set_query(kAbsentWord);
    Require(client.ForEachPage<v1::SearchResponse>(request, [](const v1::SearchResponse& page) {
      Require(page.hits().empty(), "no hit");
      return true;
    }));
  };
}

}  // namespace

void MeasureScale(Report& report) {
  report.Section("Reads by the size of the store, ms", "1,000,000", "10,000");
  const Store large(1'000'000);
  const Store small(10'000);
  const auto compare = [&](const char* what, const Read& read, int repeats,
                           std::optional<Target> target) {
    Samples on_large;
    Samples on_small;
    for (int i = 0; i < repeats; ++i) {
      on_large.push_back(Milliseconds([&] { read(large.client); }));
      on_small.push_back(Milliseconds([&] { read(small.client); }));
    }
    report.Compare(what, Median(on_large), Median(on_small), target);
  };
  constexpr Target kTwice{Target::kAtMost, 2};
  compare("last page of the long Session", OpenLastPage, 301, kTwice);
  compare("list Sessions", ListSessions, 301, kTwice);
  compare("list the long Session's turns", ListTurns, 301, kTwice);
  compare("search the long Session, first 20 hits", FindFirstHits, 301, kTwice);
  compare("search all of a Session of 50 entries", SearchThrough(kShortSession), 301, kTwice);
  compare("search all of the long Session", SearchThrough(kLongSession), 5, {});
  compare("search all of the store", SearchThrough(""), 3, {});
  report.Compare("filling it through the API", large.fill_ms, small.fill_ms);
}

}  // namespace present::bench
