// The load of the parts that measure Publish.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "present/v1/session.pb.h"
#include "tests/bench/load.h"
#include "tests/bench/measure.h"

namespace present::bench {

inline constexpr int kInFlight = 64;

// Publishes to open turns of many Sessions, in an order that is random but the same for each
// server.
class Publisher {
 public:
  explicit Publisher(const harness::Daemon& daemon) : load_(daemon) {
    const client::Client client = daemon.ConnectTcp();
    for (int session = 0; session < kSessions; ++session) {
      v1::StartTurnRequest start;
      start.set_turn(turns_.emplace_back(fmt::format("sessions/s{}/turns/1", session)));
      start.set_user_text("How did the quarter go?");
      Require(client.Call<v1::StartTurnResponse>(start));
    }
  }

  std::int64_t calls() const { return calls_; }
  // The milliseconds that each call of the latest Run took.
  const Samples& latencies() const { return latencies_; }

  void Use(std::string_view name) {
    v1::PublishRequest content;
    content.set_arguments_json(harness::ReadFile(CasePath(name)));
    content_ = content.SerializeAsString();
  }

  // Each lane makes one call, and more until `duration` is over. Gives the calls a second.
  double Run(int lanes, std::chrono::seconds duration) {
    struct Lane {
      int session = -1;
      Clock::time_point sent;
      v1::PublishResponse reply;
    };
    std::vector<Lane> state(lanes);
    latencies_.clear();
    const Clock::time_point start = Clock::now();
    load_.Run(lanes, [&](int index) -> std::optional<Load::Call> {
      Lane& lane = state[index];
      if (lane.session >= 0) {
        latencies_.push_back(MillisecondsSince(lane.sent));
        Require(lane.reply.accepted() && !lane.reply.duplicate(), "a new entry for each call");
        last_sequences_[lane.session] =
            std::max(last_sequences_[lane.session], lane.reply.sequence());
        if (Clock::now() >= start + duration) return std::nullopt;
      }
      lane.session = static_cast<int>(random_() % kSessions);
      request_.set_turn(turns_[lane.session]);
      // Providers' call ids are random, so they do not arrive in an index's order.
      request_.set_call_id(fmt::format("call_{:016x}", random_()));
      ++calls_;
      lane.sent = Clock::now();
      return Load::Call{&request_, &lane.reply, content_};
    });
    const double elapsed = MillisecondsSince(start);
    Require(std::reduce(last_sequences_.begin(), last_sequences_.end()) == kSessions + calls_,
            "sequences with no gap and no repeat");
    return static_cast<double>(latencies_.size()) * 1000 / elapsed;
  }

 private:
  static constexpr int kSessions = 1000;

  Load load_;
  std::vector<std::string> turns_;
  std::vector<std::int64_t> last_sequences_ = std::vector<std::int64_t>(kSessions, 1);
  std::mt19937_64 random_;
  v1::PublishRequest request_;
  std::string content_;
  std::int64_t calls_ = 0;
  Samples latencies_;
};

}  // namespace present::bench
