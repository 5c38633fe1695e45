// What the parts share: timing, checks and inputs.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/harness/daemon.h"
#include "tests/harness/require.h"

namespace present::bench {

using Clock = std::chrono::steady_clock;
using Samples = std::vector<double>;

double Median(Samples samples);
double MillisecondsSince(Clock::time_point start);
double Milliseconds(const std::function<void()>& work);
double MedianMilliseconds(int repeats, const std::function<void()>& work);
// What a process has used so far.
double CpuMicroseconds(pid_t pid);

// A figure counts only if the work behind it was done.
using harness::Require;
// The standard output of a program that succeeds.
std::string OutputOf(const harness::Command& command);
// Runs a Google Benchmark program, and adds the microseconds of each of its benchmarks.
void AddBenchmarkRun(harness::Command command, std::map<std::string, Samples>& samples);

// tests/cases/NAME.json.
std::filesystem::path CasePath(std::string_view name);
// Writes presentd's tool schema into `folder`, for the Node peer.
std::filesystem::path WriteToolSchema(const std::filesystem::path& folder);

// A server whose data is in the build folder: /tmp may be in memory, where a sync is free.
class Server {
 public:
  explicit Server(harness::DaemonOptions options = {});
  const harness::Daemon& daemon() const { return *daemon_; }
  harness::Daemon& daemon() { return *daemon_; }

 private:
  harness::TempDir folder_{harness::BuildPath("")};
  std::optional<harness::Daemon> daemon_;
};

}  // namespace present::bench
