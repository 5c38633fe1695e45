// Durable Publish over gRPC, against the Node service.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <numeric>
#include <random>
#include <thread>

#include "present/v1/session.pb.h"
#include "tests/bench/load.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {
namespace {

using std::chrono::seconds;

constexpr int kRounds = 3;
constexpr int kSessions = 1000;
constexpr int kInFlight = 64;
constexpr int kPausedCalls = 5;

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

  void Use(std::string_view name) {
    v1::PublishRequest content;
    content.set_arguments_json(harness::ReadFile(CasePath(name)));
    content_ = content.SerializeAsString();
  }

  // Each lane makes one call, and more until `duration` is over. Gives the calls a second.
  double Run(int lanes, seconds duration) {
    struct Lane {
      int session = -1;
      v1::PublishResponse reply;
    };
    std::vector<Lane> state(lanes);
    const std::int64_t calls_before = calls_;
    const Clock::time_point start = Clock::now();
    load_.Run(lanes, [&](int index) -> std::optional<Load::Call> {
      Lane& lane = state[index];
      if (lane.session >= 0) {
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
      return Load::Call{&request_, &lane.reply, content_};
    });
    const double elapsed = MillisecondsSince(start);
    Require(std::reduce(last_sequences_.begin(), last_sequences_.end()) == kSessions + calls_,
            "sequences with no gap and no repeat");
    return static_cast<double>(calls_ - calls_before) * 1000 / elapsed;
  }

 private:
  Load load_;
  std::vector<std::string> turns_;
  std::vector<std::int64_t> last_sequences_ = std::vector<std::int64_t>(kSessions, 1);
  std::mt19937_64 random_;
  v1::PublishRequest request_;
  std::string content_;
  std::int64_t calls_ = 0;
};

double CpuMicroseconds(pid_t pid) {
  clockid_t clock = 0;
  timespec used{};
  Require(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0, "a CPU clock");
  return static_cast<double>(used.tv_sec) * 1e6 + static_cast<double>(used.tv_nsec) / 1e3;
}

struct Side {
  void MeasureOnce() {
    const Server server(options);
    Publisher publisher(server.daemon());
    publisher.Use("typical");
    // Lets Node's compiler, and both sides' caches, warm up.
    publisher.Run(kInFlight, seconds(2));
    const pid_t pid = server.daemon().pid();
    const std::int64_t calls_before = publisher.calls();
    const double server_before = CpuMicroseconds(pid);
    const double generator_before = CpuMicroseconds(getpid());
    concurrent.push_back(publisher.Run(kInFlight, seconds(4)));
    const auto calls = static_cast<double>(publisher.calls() - calls_before);
    server_cpu.push_back((CpuMicroseconds(pid) - server_before) / calls);
    generator_cpu.push_back((CpuMicroseconds(getpid()) - generator_before) / calls);
    memory.push_back(server.daemon().PeakMegabytes());
    serial.push_back(publisher.Run(1, seconds(2)));
    for (int i = 0; i < kPausedCalls; ++i) {
      std::this_thread::sleep_for(seconds(1));
      paused.push_back(1000 / publisher.Run(1, seconds(0)));
    }
    publisher.Use("large");
    large.push_back(publisher.Run(kInFlight, seconds(2)));
  }

  harness::DaemonOptions options;
  Samples concurrent, server_cpu, generator_cpu, memory, serial, paused, large;
};

double Worst(const Samples& samples) { return *std::max_element(samples.begin(), samples.end()); }

}  // namespace

void MeasurePublish(Report& report) {
  report.Section("Durable Publish over 1,000 Sessions", "presentd", "Node");
  const harness::TempDir folder;
  Side ours;
  Side node{{.flags = {"--schema", WriteToolSchema(folder.path())},
             .program = {"node", harness::SourcePath("tests/bench/peer/service.js")}}};
  for (int round = 0; round < kRounds; ++round) {
    ours.MeasureOnce();
    node.MeasureOnce();
  }
  const auto compare = [&](const char* what, Samples Side::*samples, std::optional<Target> target) {
    report.Compare(what, Median(ours.*samples), Median(node.*samples), target);
  };
  compare("typical.json, 64 in flight, calls/s", &Side::concurrent, {{Target::kAtLeast, 2.5}});
  compare("  the server's CPU, µs a call", &Side::server_cpu, {});
  compare("  the load generator's CPU, µs a call", &Side::generator_cpu, {});
  compare("  peak memory, MiB", &Side::memory, {{Target::kAtMost, 0.5}});
  compare("typical.json, one at a time, calls/s", &Side::serial, {});
  compare("large.json, 64 in flight, calls/s", &Side::large, {});
  compare("calls a second apart, median ms", &Side::paused, {});
  report.Figure("calls a second apart, presentd's worst ms", Worst(ours.paused),
                Target{Target::kAtMost, 10});
  report.Figure("calls a second apart, Node's worst ms", Worst(node.paused));
}

}  // namespace present::bench
