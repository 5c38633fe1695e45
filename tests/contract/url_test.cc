#include "daemon/contract/url.h"

#include <gtest/gtest.h>
#include <re2/re2.h>

#include <array>
#include <cstdlib>
#include <random>
#include <sstream>

#include "daemon/json/document.h"
#include "tests/contract/harness.h"
#include "tests/harness/process.h"

namespace present::contract {
namespace {

// Whether the contract lets the daemon refuse `input`, which a browser reads as `href`.
bool MayBeRefused(const std::string& input, const std::string& href) {
  static const RE2 not_web("^(?:[^h]|h[^t])|^https?://[^/]*@");
  static const RE2 excused(R"((?i)[\x00-\x20\x7f-\x9f]|^[^?#]*\\)");
  static const RE2 host(R"((?i)^https?://+(?:[^/?#]*@)?([^/?#]*))");
  static const RE2 ipv4(R"(^https?://([0-9.]+)[:/])");
  static const RE2 not_ascii(R"((?i)[^\x00-\x7f]|%[89a-f])");
  std::string written;
  std::string address;
  return RE2::PartialMatch(href, not_web) || RE2::PartialMatch(input, excused) ||
         !RE2::PartialMatch(input, host, &written) || RE2::PartialMatch(written, not_ascii) ||
         (RE2::PartialMatch(href, ipv4, &address) && !written.starts_with(address + ":") &&
          written != address);
}

// `href` is empty if a browser refuses `input`. Returns whether the daemon accepts it.
bool ExpectAsInABrowser(const std::string& input, const std::string& href) {
  const absl::StatusOr<std::string> url = NormalizeUrl(input);
  if (url.ok()) {
    EXPECT_EQ(*url, href) << input;
    EXPECT_EQ(NormalizeUrl(*url).value_or(""), *url);
  } else {
    EXPECT_TRUE(href.empty() || MayBeRefused(input, href)) << input << ": " << url.status();
  }
  return url.ok();
}

TEST(Url, IsStoredAsABrowserWouldGiveIt) {
  const std::pair<const char*, const char*> cases[] = {
      {"HTTP://A.example:0080", "http://a.example/"},
      {"https://faß.example/a/%2E./b/.", "https://xn--fa-hia.example/b/"},
      {"http://[0:0:0:0:0:FFFF:1.2.3.4]:1/", "http://[::ffff:102:304]:1/"},
      {"http://xn--ls8h.example/^{}?'{}#`'", "http://xn--ls8h.example/%5E%7B%7D?%27{}#%60'"},
      {"http://a_b.Bücher.example./", "http://a_b.xn--bcher-kva.example./"}};
  for (const auto& [input, href] : cases) EXPECT_EQ(NormalizeUrl(input).value_or(""), href);
}

TEST(Url, HasNoOtherMeaningThanInTheWebPlatformTests) {
  const char* folder = std::getenv("PRESENT_PUBLIC_DATA");
  if (folder == nullptr) GTEST_SKIP() << "PRESENT_PUBLIC_DATA is not set";
  std::string text = Contents(std::filesystem::path(folder) / "urltestdata.json");
  // The contract refuses half a surrogate pair before it looks at a URL. Browsers read it as
  // U+FFFD.
  RE2::GlobalReplace(&text, R"((?i)(\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..)", R"(\1\\ufffd)");
  const json::Document cases = json::Document::Parse(text).value();
  int accepted = 0;
  for (const json::Value& entry : cases.root().children) {
    if (entry.type != json::Type::kObject) continue;
    const json::Value* href = entry.Find("href");
    if (ExpectAsInABrowser(std::string(entry.Find("input")->text),
                           href == nullptr ? "" : std::string(href->text))) {
      ++accepted;
    }
  }
  EXPECT_GT(accepted, 100);
}

std::string RandomUrl(std::mt19937& random) {
  constexpr auto kHost = std::to_array<std::string_view>(
      {"a",    "B", "example", ".",           ".",       "-",   "_", "1",       "255",   "0x",
       "ü",    "ß", "港",      "。",          "Ａ",      "%41", "%", "xn--tda", ":",     ":80",
       ":443", "@", "[::1]",   "[1:0:0:2::]", "1.2.3.4", "/",   "!", "*",       "\u00ad"});
  // Without ^, which the URL Standard encodes in a path and Node 20 does not.
  constexpr auto kRest = std::to_array<std::string_view>(
      {"/", "/", "/",  ".", "..", "%2e", "%2E", "a", "?", "#", "%",  "%zz", "é",
       "🚀", "'", "\"", "<", "`",  "{",   "|",   "[", "@", ":", "\\", "~",   "&"});
  std::string url = random() % 2 == 0 ? "http://" : "hTTps://";
  for (auto n = 1 + random() % 4; n > 0; --n) url += kHost[random() % kHost.size()];
  url += "/?#"[random() % 6 % 4 % 3];
  for (auto n = random() % 8; n > 0; --n) url += kRest[random() % kRest.size()];
  return url;
}

TEST(Url, AgreesWithNode) {
  if (!harness::IsOnPath("node")) GTEST_SKIP() << "node is not installed";
  std::mt19937 random(5);
  std::string inputs;
  for (int i = 0; i < 20000; ++i) inputs += RandomUrl(random) + "\n";
  const harness::Exit node = harness::Run({.argv = {"node", "-e", R"(
    const href = (url) => { try { return new URL(url).href; } catch { return ""; } };
    console.log(require("fs").readFileSync(0, "utf8").split("\n").map(href).join("\n"));)"},
                                           .input = inputs});
  ASSERT_EQ(node.status, 0) << node.err;

  std::istringstream ours(inputs);
  std::istringstream theirs(node.out);
  int accepted = 0;
  for (std::string input, href; std::getline(ours, input) && std::getline(theirs, href);) {
    // The URL Standard takes an ASCII host as it is; Node 20 still checks its punycode.
    if (href.empty() && input.find("xn--") != std::string::npos) continue;
    if (ExpectAsInABrowser(input, href)) ++accepted;
  }
  EXPECT_GT(accepted, 5000);
}

}  // namespace
}  // namespace present::contract
