// Previews: in process against @streamparser/json, and through the daemon to watchers.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tests/bench/measure.h"
#include "tests/bench/parts.h"
#include "tests/bench/streams.h"

namespace present::bench {
namespace {

constexpr int kRounds = 3;
constexpr std::array kCases = {"typical", "large"};

void MeasureInProcess(Report& report) {
  std::map<std::string, Samples> ours;
  std::map<std::string, Samples> node;
  harness::Command command{{harness::BuildPath("bin/preview_bench"), "--benchmark_min_time=0.15"}};
  for (const char* name : kCases) command.argv.push_back(CasePath(name));
  for (int round = 0; round < kRounds; ++round) {
    AddBenchmarkRun(command, ours);
    for (const char* name : kCases) {
      node[name].push_back(std::stod(
          OutputOf({{"node", harness::SourcePath("tests/bench/peer/stream.js"), CasePath(name)}})));
    }
  }
  report.Section("A response in pieces of 16 characters, µs", "Node", "presentd");
  for (const std::string name : kCases) {
    report.Compare(name + ".json, parsed", Median(node[name]), Median(ours["Parse/" + name]),
                   Target{Target::kAtLeast, 5});
    report.Compare(name + ".json, to draft updates", Median(node[name]),
                   Median(ours["Draft/" + name]), Target{Target::kAtLeast, 2});
  }
  report.Section("Ten times the input, to draft updates, µs", "long", "short");
  for (const std::string name : {"response", "bubbles"}) {
    report.Compare(name, Median(ours["Draft/" + name + "_long"]),
                   Median(ours["Draft/" + name + "_short"]), Target{Target::kAtMost, 13});
  }
}

}  // namespace

void MeasurePreview(Report& report) {
  MeasureInProcess(report);
  report.Section("From a piece to a watcher, at 50 pieces a second, ms");
  for (const int streams : {100, 500, 1000, 1500}) {
    const Server server;
    Samples delays = DelaysToWatchers(server.daemon(), streams);
    std::ranges::sort(delays);
    report.Figure(fmt::format("{} streams, median", streams), Median(delays));
    report.Figure(fmt::format("{} streams, 99th percentile", streams),
                  delays[delays.size() * 99 / 100]);
  }
}

}  // namespace present::bench
