#include <gtest/gtest.h>

#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

std::string Embedding(const std::string& embed) {
  return R"({"type":"map","points":[{"label":"P","latitude":1.5,"longitude":-2}],"embed":)" +
         embed + "}";
}

std::string Google(const std::string& url) {
  return Embedding(R"({"provider":"google","url":")" + url + "\"}");
}

TEST(Map, SaysWhyEachUrlIsNotAShareUrl) {
  const std::pair<const char*, const char*> cases[] = {
      {"https://www.google.com/maps", "a page, not an embedded map"},
      {"https://maps.example/maps/embed?pb=!1", "host is not"},
      {"http://www.google.com/maps/embed?pb=!1", "not https"},
      {"https://www.google.com/maps/embed/v1/place?q=Oslo", "Maps Embed API"},
      {"https://www.google.com/maps/embed?pb=!1&key=k", "API key"},
      {"https://www.google.com/maps/embed?pb=!1#", "fragment"},
      {"https://www.google.com/maps/embed?pb=!1&z=2", "one parameter"},
      {"https://www.google.com/maps/embed?pb=%21", "must be !"},
      {"https://www.google.com/maps/embed?pb=!1%C2%85", "control character"},
      {"https://www.google.com/maps/embed?pb=!1%0A", "control character"},
      {"<iframe src='https://www.google.com/maps/embed?pb=!1'>", "is HTML"}};
  for (const auto& [url, reason] : cases) {
    EXPECT_NE(Advice(Google(url)).find(reason), std::string::npos) << Advice(Google(url));
    EXPECT_EQ(Faults(Google(url)).find(','), std::string::npos) << url;
  }
}

TEST(Map, TakesAUrlOnlyForGoogle) {
  EXPECT_EQ(Faults(Google("https://www.google.com/maps/embed?pb=%211%20a+b")), "");
  EXPECT_EQ(Faults(Embedding(R"({"provider":"google"})")), "/embed embed_url");
  EXPECT_EQ(Faults(Embedding(R"({"provider":"openstreetmap","url":"https://a.example"})")),
            "/embed/url embed_url");
}

TEST(Map, RendersEachPointWithALink) {
  EXPECT_EQ(Markdown(Embedding(R"({"provider":"openstreetmap"})")),
            "- **P** [1.5, -2](https://www.openstreetmap.org/?mlat=1.5&mlon=-2)");
}

}  // namespace
}  // namespace present::contract
