// Validation in process, against JSON.parse + Ajv + JSON.stringify.

#include <fmt/core.h>

#include <array>
#include <map>

#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {
namespace {

constexpr int kRounds = 5;
constexpr std::array kCases = {"typical", "large"};

// Adds one run of content_bench to the microseconds of each benchmark that matches `filter`.
void RunContentBench(const std::string& filter, std::map<std::string, Samples>& samples) {
  harness::Command command{
      {harness::BuildPath("bin/content_bench"), "--benchmark_filter=" + filter}};
  for (const char* name : kCases) command.argv.push_back(CasePath(name));
  AddBenchmarkRun(command, samples);
}

}  // namespace

void MeasureValidation(Report& report) {
  report.Section("Validation, µs a response", "Node", "presentd");
  const harness::TempDir folder;
  const std::string schema = WriteToolSchema(folder.path());
  std::map<std::string, Samples> ours;
  std::map<std::string, Samples> node;
  for (int round = 0; round < kRounds; ++round) {
    RunContentBench("^Validate/", ours);
    for (const char* name : kCases) {
      node[name].push_back(
          std::stod(OutputOf({{"node", harness::SourcePath("tests/bench/peer/validate.js"), schema,
                               CasePath(name)}})));
    }
  }
  for (const std::string name : kCases) {
    report.Compare(name + ".json", Median(node[name]), Median(ours["Validate/" + name]),
                   Target{Target::kAtLeast, 3});
  }
  RunContentBench("^(Block|Refuse)/", ours);
  report.Section("A response of one block, µs");
  for (const std::string kind : {"schema", "library", "process"}) {
    report.Figure(kind + " plugin", Median(ours["Block/" + kind]));
  }
  report.Section("Input that is costly to refuse, ms");
  for (const auto& [name, samples] : ours) {
    if (name.starts_with("Refuse/")) report.Figure(name, Median(samples) / 1000);
  }
}

}  // namespace present::bench
