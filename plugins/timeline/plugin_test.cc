#include <gtest/gtest.h>

#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

TEST(Timeline, RendersOneLineForEachEvent) {
  EXPECT_EQ(Markdown(R"({"type":"timeline","items":[
      {"label":"May","title":"Sign","text":"a\n- b"},{"label":"June","title":"Move","text":"c"}]})"),
            "- May: **Sign** — a - b\n- June: **Move** — c");
}

}  // namespace
}  // namespace present::contract
