#include <gtest/gtest.h>

#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

TEST(Table, RefusesEachRowOfAnotherLength) {
  const char* block =
      R"({"type":"table","columns":["a","b"],"rows":[["1"],["1","2"],["1","2","3"]]})";
  EXPECT_EQ(Faults(block), "/rows/0 row_length, /rows/2 row_length");
  EXPECT_EQ(Advice(block),
            "This row has 1 cell but the table has 2 columns. Give each row one cell for each "
            "column.");
}

TEST(Table, KeepsTextInsideItsCell) {
  EXPECT_EQ(Markdown(R"({"type":"table","columns":["a|b"],"rows":[["x\ny\\"],["<b>"]]})"),
            "| a\\|b |\n| --- |\n| x y\\\\ |\n| \\<b> |");
}

}  // namespace
}  // namespace present::contract
