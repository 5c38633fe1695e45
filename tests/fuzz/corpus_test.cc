#include <gtest/gtest.h>

#include <set>

#include "tests/contract/harness.h"
#include "tests/fuzz/targets.h"

namespace present::fuzz {
namespace {

class Corpus : public testing::TestWithParam<Target> {};

TEST_P(Corpus, KeepsThePropertiesAndHasInputsOfBothOutcomes) {
  std::set<bool> outcomes;
  const auto folder = contract::SourceFile("tests/fuzz/corpus") / GetParam().name;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    EXPECT_NO_THROW(outcomes.insert(GetParam().run(contract::Contents(file)))) << file;
  }
  EXPECT_EQ(outcomes, (std::set{false, true}));
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Corpus, testing::ValuesIn(kTargets),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace present::fuzz
