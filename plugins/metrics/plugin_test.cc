#include <gtest/gtest.h>

#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

TEST(Metrics, RenderAsAList) {
  EXPECT_EQ(Markdown(R"({"type":"metrics","items":[
      {"label":"Rent","value":"€4,200","detail":"a month"},{"label":"1. place","value":3.10}]})"),
            "- Rent: **€4,200** — a month\n- 1\\. place: **3.10**");
}

}  // namespace
}  // namespace present::contract
