// Validation in process, against JSON.parse + Ajv + JSON.stringify.

#include <fmt/core.h>

#include <map>
#include <sstream>

#include "tests/bench/inputs.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {
namespace {

// The microseconds of each benchmark or input, by its name.
using Times = std::map<std::string, Samples>;

void RunContentBench(const std::string& filter, int milliseconds, Times& times) {
  AddBenchmarkRun({{harness::BuildPath("bin/content_bench"), "--benchmark_filter=" + filter,
                    fmt::format("--benchmark_min_time={}", milliseconds / 1000.0),
                    CasePath("typical"), CasePath("large")}},
                  times);
}

// The peer makes no repair: it refuses such a response at the first fault, and writes nothing.
bool PeerAccepts(const Input& input) {
  return input.accepted && !input.name.starts_with("repairs");
}

// Where the peer leaves out most of the work, the ratio has no target.
std::string LeftOut(const Input& input) {
  if (!PeerAccepts(input)) return " (Node stops at one fault)";
  if (input.name.starts_with("urls")) return " (Node parses no URL)";
  return input.name.starts_with("parsed-markdown") ? " (Node parses none)" : "";
}

class Peer {
 public:
  void Run(const std::vector<Input>& inputs, int milliseconds, Times& times) const {
    harness::Command command{{"node", harness::SourcePath("tests/bench/peer/validate.js"), schema_,
                              std::to_string(milliseconds)}};
    for (const Input& input : inputs) {
      harness::WriteFile(command.argv.emplace_back(folder_.path() / input.name), input.arguments);
    }
    std::istringstream lines(OutputOf(command));
    for (const Input& input : inputs) {
      bool accepted = false;
      Require(
          lines >> times[input.name].emplace_back() >> accepted && accepted == PeerAccepts(input),
          "the peer's verdict on " + input.name);
    }
  }

 private:
  const harness::TempDir folder_;
  const std::string schema_ = WriteToolSchema(folder_.path());
};

void MeasureCases(const Peer& peer, Report& report) {
  const std::map<std::string, double> targets = {{"typical", 4}, {"large", 6}};
  Times ours;
  Times node;
  for (int round = 0; round < 5; ++round) {
    RunContentBench("^Validate/", 200, ours);
    for (const auto& [name, target] : targets) {
      peer.Run({{name, harness::ReadFile(CasePath(name))}}, 300, node);
    }
  }
  report.Section("Validation, µs a response", "Node", "presentd");
  for (const auto& [name, target] : targets) {
    report.Compare(name + ".json", Median(node[name]), Median(ours["Validate/" + name]),
                   Target{Target::kAtLeast, target});
  }
}

void MeasureGenerated(const Peer& peer, Report& report) {
  const std::vector<Input> inputs = GeneratedInputs();
  Times ours;
  Times node;
  for (int round = 0; round < 3; ++round) {
    RunContentBench("^Generated/", 30, ours);
    peer.Run(inputs, 40, node);
  }
  report.Section("Other shapes, µs a response", "Node", "presentd");
  for (const Input& input : inputs) {
    const std::string less = LeftOut(input);
    report.Compare(input.name + less, Median(node[input.name]),
                   Median(ours["Generated/" + input.name]),
                   less.empty() ? std::optional(Target{Target::kAtLeast, 2}) : std::nullopt);
  }
}

}  // namespace

void MeasureValidation(Report& report) {
  const Peer peer;
  MeasureCases(peer, report);
  MeasureGenerated(peer, report);

  Times ours;
  RunContentBench("^(Block|Refuse)/", 100, ours);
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
