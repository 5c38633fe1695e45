#include <gtest/gtest.h>

#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

TEST(Cards, RenderAsSectionsWithTheirImagesAsLinks) {
  EXPECT_EQ(Markdown(R"({"type":"cards","items":[
      {"title":"A","text":"one\n# two","label":"Best","url":"https://a.example/",
       "image":{"url":"https://a.example/i.png","alt":"Logo"}},
      {"title":"B","text":"*three*"}]})"),
            "### A\n\n**Best**\n\none  \n\\# two\n\n[Logo](https://a.example/i.png)\n\n"
            "[https://a.example/](https://a.example/)\n\n### B\n\n\\*three\\*");
}

}  // namespace
}  // namespace present::contract
