// present_bench [PART...] measures every part, or those named. It fails if a target is missed.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>
#include <string_view>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "tests/bench/parts.h"

namespace present::bench {
namespace {

struct Part {
  std::string_view name;
  void (*measure)(Report&);
};

constexpr auto kParts = std::to_array<Part>({
    {"validate", MeasureValidation},
    {"awkward", MeasureAwkward},
    {"publish", MeasurePublish},
    {"replay", MeasureReplay},
    {"postgres", MeasurePostgres},
    {"http", MeasureHttp},
    {"scale", MeasureScale},
    {"views", MeasureViews},
    {"preview", MeasurePreview},
    {"sdk", MeasureSdk},
    {"web", MeasureWeb},
    {"access", MeasureAccess},
    {"interfaces", MeasureInterfaces},
});

int Run(const std::vector<std::string_view>& names) {
  std::vector<Part> parts;
  for (const std::string_view name : names) {
    const auto* part = std::find_if(kParts.begin(), kParts.end(),
                                    [&](const Part& known) { return known.name == name; });
    if (part == kParts.end()) {
      fmt::print(stderr, "There is no part named {}; docs/performance.md lists them.\n", name);
      return 2;
    }
    parts.push_back(*part);
  }
  if (parts.empty()) parts.assign(kParts.begin(), kParts.end());

  Report report;
  for (const Part& part : parts) part.measure(report);
  fmt::print("\nTargets missed: {}\n", report.missed());
  return report.missed() == 0 ? 0 : 1;
}

}  // namespace
}  // namespace present::bench

int main(int argc, char** argv) {
  // Debian's Abseil checks every lock for deadlocks, which would slow the load generator.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  try {
    return present::bench::Run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "The benchmark failed: {}\n", error.what());
    return 2;
  }
}
