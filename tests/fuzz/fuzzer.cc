// libFuzzer's entry. PRESENT_FUZZ_TARGET names the target.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.h"

namespace present::fuzz {
namespace {

const Target& ChosenTarget() {
  const char* name = std::getenv("PRESENT_FUZZ_TARGET");
  const auto* target =
      std::ranges::find(kTargets, std::string_view(name != nullptr ? name : ""), &Target::name);
  Check(target != kTargets.end(), "PRESENT_FUZZ_TARGET names a folder of tests/fuzz/corpus");
  return *target;
}

}  // namespace
}  // namespace present::fuzz

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  // libFuzzer must know the plugins' counters before it starts.
  present::fuzz::Plugins();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const present::fuzz::Target& target = present::fuzz::ChosenTarget();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
