#include <gtest/gtest.h>

#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

TEST(MarkdownBlock, RendersAsItWasWritten) {
  EXPECT_EQ(Markdown(R"({"type":"markdown","title":"T","text":"- **a**\n- `b`"})"),
            "## T\n\n- **a**\n- `b`");
}

TEST(MarkdownBlock, IsHeldToTheSafetyRules) {
  EXPECT_EQ(Faults(R"j({"type":"markdown","text":"![a](b) <script>"})j"),
            "/text markdown_image, /text markdown_html");
}

}  // namespace
}  // namespace present::contract
