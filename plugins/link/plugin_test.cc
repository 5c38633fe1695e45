#include <gtest/gtest.h>

#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

TEST(Link, KeepsItsUrlInsideTheLink) {
  EXPECT_EQ(Markdown(R"j({"type":"link","url":"https://a.example/x)?a=1&copy;&b","text":"t"})j"),
            R"j([t](https://a.example/x\)?a=1\&copy;&b))j");
}

}  // namespace
}  // namespace present::contract
