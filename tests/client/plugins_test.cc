// plugins list, reload and check, and how a plugin's blocks are shown.

#include "tests/client/presentctl_fixture.h"

namespace present {
namespace {

using testing::ContainsRegex;

class Plugins : public Presentctl {
 protected:
  Plugins() { daemon_.Restart({"--plugin-dir", folder_.path()}); }

  void WriteQuotePlugin(const std::string& example) const {
    harness::WriteFile(plugin_ / "schema.json", R"({
      "x-plugin": {"type": "quote", "version": "2.1"},
      "type": "object", "description": "A quotation.", "required": ["words"],
      "properties": {"words": {"type": "string", "maxLength": 20}},
      "examples": [{"words": ")" + example + R"("}]})");
  }

  const std::filesystem::path plugin_ = folder_.path() / "quote";
};

TEST_F(Plugins, ABlockIsShownByItsMarkdownAfterItsPluginHasGone) {
  WriteQuotePlugin("Less is more");
  EXPECT_THAT(Out({"plugins", "reload"}), ContainsRegex("quote +2.1 +schema +ready"));
  Out({"publish", "--session", "s"}, WithBlock(R"({"type":"quote","words":"Know thyself"})"));
  std::filesystem::remove_all(plugin_);
  EXPECT_THAT(Out({"plugins", "reload"}), Not(HasSubstr("quote")));
  EXPECT_THAT(Out({"replay", kSession}), HasSubstr("Know thyself"));
}

TEST_F(Plugins, AFailedReloadNamesTheFileAndShowsInTheList) {
  harness::WriteFile(plugin_ / "schema.json", "{");
  EXPECT_THAT(Try({"plugins", "reload"}), FailsWith("quote/schema.json"));
  const Exit list = Try({"plugins"});
  EXPECT_THAT(list.out, HasSubstr("table"));
  EXPECT_THAT(list.err, HasSubstr("The latest reload failed"));
}

TEST_F(Plugins, AReloadOutwaitsAProcessThatNeverGreets) {
  harness::WriteFile(plugin_ / "schema.json", R"({
    "x-plugin": {"type": "quote", "version": "1", "command": ["sleep", "600"]},
    "type": "object", "properties": {"words": {"type": "string"}}})");
  EXPECT_THAT(Try({"plugins", "reload"}), FailsWith("flush its output?"));
}

TEST_F(Plugins, CheckRunsTheExamplesWithoutADaemon) {
  daemon_.Stop();
  WriteQuotePlugin("Less is more");
  EXPECT_THAT(Out({"plugins", "check", plugin_}), ContainsRegex("✓ examples/0.*Less is more"));

  WriteQuotePlugin("More words than the limit allows");
  const Exit failed = Try({"plugins", "check", plugin_});
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, ContainsRegex("✗ examples/0.*/words"));
  const json::Document printed = Parsed(Try({"plugins", "check", plugin_, "--json"}).out);
  EXPECT_EQ(printed.root().Find("passed")->text, "false");
}

}  // namespace
}  // namespace present
