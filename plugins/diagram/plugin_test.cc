#include <gtest/gtest.h>

#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

TEST(Diagram, RefusesARepeatedIdAndEachUnknownEnd) {
  EXPECT_EQ(Faults(R"({"type":"diagram","nodes":[{"id":"a","label":"A"},{"id":"a","label":"B"}],
                       "edges":[{"from":"x","to":"y"}]})"),
            "/nodes/1/id duplicate_id, /edges/0/from unknown_node, /edges/0/to unknown_node");
}

TEST(Diagram, OffersTheIdsThatExist) {
  EXPECT_EQ(Advice(R"({"type":"diagram","nodes":[{"id":"a","label":"A"},{"id":"b","label":"B"}],
                       "edges":[{"from":"a","to":"B"}]})"),
            R"(No node has the id "B". Add that node, or use an id from nodes: "a", "b".)");
}

TEST(Diagram, RendersEdgesAndThenLoneNodes) {
  EXPECT_EQ(Markdown(R"({"type":"diagram","edges":[{"from":"b","to":"c","label":"feeds"}],"nodes":[
      {"id":"a","label":"A"},{"id":"b","label":"B"},{"id":"c","label":"C"}]})"),
            "- B → C: feeds\n- A");
}

}  // namespace
}  // namespace present::contract
