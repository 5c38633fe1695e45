// Input that is made to be costly, against large.json, through gRPC.

#include "tests/fuzz/awkward.h"

#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {

void MeasureAwkward(Report& report) {
  constexpr int kRounds = 7;
  const Server server;
  const client::Client client = server.daemon().ConnectTcp();
  Require(fuzz::StartTurn()(client).accepted, "an open turn");
  const std::string large = harness::ReadFile(CasePath("large"));
  const fuzz::Call validate = fuzz::Validate(large);
  const fuzz::Call publish = fuzz::Publish(large);
  const auto time = [&](const fuzz::Call& call, bool is_accepted) {
    return Milliseconds([&] { Require(call(client).accepted == is_accepted, "the right answer"); });
  };

  report.Section("Awkward input, ms a call", "awkward", "large");
  for (const fuzz::Awkward& input : fuzz::AwkwardInputs()) {
    Samples awkward;
    Samples ordinary;
    for (int round = 0; round < kRounds; ++round) {
      awkward.push_back(time(input.call, input.refusal.empty()));
      // The first call after another kind finds cold caches, which would flatter the ratio.
      for (int i = 0; i < 5; ++i) ordinary.push_back(time(input.writes ? publish : validate, true));
    }
    report.Compare(input.name, Median(awkward), Median(ordinary), Target{Target::kAtMost, 50});
  }
  report.Figure("Peak memory, MiB", server.daemon().PeakMegabytes());
}

}  // namespace present::bench
