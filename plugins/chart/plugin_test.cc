#include <gtest/gtest.h>

#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

TEST(Chart, RefusesASeriesOfAnotherLengthBesideItsOtherFaults) {
  EXPECT_EQ(Faults(R"({"type":"chart","style":"pie","labels":["a","b"],
                       "series":[{"label":"s","values":[null]}]})"),
            "/style not_allowed, /series/0/values/0 wrong_type, /series/0/values series_length");
}

TEST(Chart, RendersAsItsData) {
  EXPECT_EQ(Markdown(R"({"type":"chart","style":"bar","unit":"t","labels":["Q1","Q2"],"series":[
      {"label":"N","values":[1.50,-2]},{"label":"S","values":[1e3,0]}]})"),
            "|  | N (t) | S (t) |\n| --- | --- | --- |\n| Q1 | 1.5 | 1000 |\n| Q2 | -2 | 0 |");
}

}  // namespace
}  // namespace present::contract
