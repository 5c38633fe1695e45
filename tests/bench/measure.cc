#include "tests/bench/measure.h"

#include <algorithm>
#include <ctime>
#include <stdexcept>

#include "daemon/json/document.h"
#include "present/v1/content.pb.h"

namespace present::bench {

double Median(Samples samples) {
  std::sort(samples.begin(), samples.end());
  return samples.at(samples.size() / 2);
}

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double Milliseconds(const std::function<void()>& work) {
  const Clock::time_point start = Clock::now();
  work();
  return MillisecondsSince(start);
}

double MedianMilliseconds(int repeats, const std::function<void()>& work) {
  Samples samples(repeats);
  for (double& sample : samples) sample = Milliseconds(work);
  return Median(std::move(samples));
}

double CpuMicroseconds(pid_t pid) {
  clockid_t clock = 0;
  timespec used{};
  Require(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0, "a CPU clock");
  return static_cast<double>(used.tv_sec) * 1e6 + static_cast<double>(used.tv_nsec) / 1e3;
}

std::string OutputOf(const harness::Command& command) {
  const harness::Exit exit = harness::Run(command);
  if (exit.status != 0) throw std::runtime_error(command.argv[0] + " failed: " + exit.err);
  return exit.out;
}

void AddBenchmarkRun(harness::Command command, std::map<std::string, Samples>& samples) {
  command.argv.emplace_back("--benchmark_format=json");
  const json::Document results = Require(json::Document::Parse(OutputOf(command)));
  const std::map<std::string_view, double> microseconds = {{"ns", 1e-3}, {"us", 1}, {"ms", 1e3}};
  for (const json::Value& result : results.root().Find("benchmarks")->children) {
    Require(result.Find("error_occurred") == nullptr, "a benchmark to accept its input");
    std::string_view name = result.Find("name")->text;
    name = name.substr(0, name.find("/real_time"));
    samples[std::string(name)].push_back(std::stod(std::string(result.Find("real_time")->text)) *
                                         microseconds.at(result.Find("time_unit")->text));
  }
}

std::filesystem::path CasePath(std::string_view name) {
  return harness::SourcePath("tests/cases/" + std::string(name) + ".json");
}

std::filesystem::path WriteToolSchema(const std::filesystem::path& folder) {
  const harness::Daemon daemon;
  const auto tool = Require(daemon.Connect().Call<v1::GetToolResponse>(v1::GetToolRequest()));
  harness::WriteFile(folder / "schema.json", tool.schema_json());
  return folder / "schema.json";
}

Server::Server(harness::DaemonOptions options) {
  options.data_dir = folder_.path() / "data";
  options.environment.emplace("PRESENTD_LOG_LEVEL", "info");
  daemon_.emplace(std::move(options));
}

}  // namespace present::bench
