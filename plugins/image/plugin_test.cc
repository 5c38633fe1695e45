#include <gtest/gtest.h>

#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

TEST(Image, RendersAsALinkThatLoadsNothing) {
  EXPECT_EQ(Markdown(R"({"type":"image","url":"https://a.example/i.png","alt":"[Yard]",
                         "caption":"In winter"})"),
            "[\\[Yard\\]](https://a.example/i.png)\n\nIn winter");
}

}  // namespace
}  // namespace present::contract
