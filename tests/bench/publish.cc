// Durable Publish over gRPC, against the Node service.

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "tests/bench/parts.h"
#include "tests/bench/publisher.h"

namespace present::bench {
namespace {

using std::chrono::seconds;

constexpr int kRounds = 3;
constexpr int kPausedCalls = 5;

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
