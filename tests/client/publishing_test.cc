// validate, publish, demo and tool, and how presentctl finds its daemon.

#include "tests/client/presentctl_fixture.h"

namespace present {
namespace {

std::string Good() { return WithBlock(R"({"type":"markdown","text":"Fine"})"); }

std::string Bad() {
  return WithBlock(R"({"type":"tabel"},{"type":"link","url":"ftp://a","text":"a"})");
}

TEST_F(Presentctl, WithNoDaemonItSaysHowToStartOne) {
  daemon_.Stop();
  EXPECT_THAT(Try({"list"}), AllOf(FailsWith("no daemon answers"), FailsWith("./run")));
}

TEST_F(Presentctl, OverTcpItNeedsTheTokenToBeGiven) {
  EXPECT_THAT(Try({"--address", daemon_.address(), "list"}), FailsWith("--token-file"));
  const std::string file = folder_.path() / "token";
  harness::WriteFile(file, "\uFEFF" + daemon_.token() + "\r\n");
  EXPECT_THAT(Out({"plugins", "--address", daemon_.address(), "--token-file", file}),
              HasSubstr("markdown"));
}

TEST_F(Presentctl, ADataDirFlagWinsOverAnAddressInTheEnvironment) {
  harness::Command command = CommandFor({"list"});
  command.environment["PRESENTD_ADDRESS"] = daemon_.address();
  EXPECT_THAT(harness::Run(command), FailsWith("--token-file"));
  command.argv.insert(command.argv.end(), {"--data-dir", daemon_.data_dir()});
  EXPECT_EQ(harness::Run(command).status, 0);
}

TEST_F(Presentctl, AMistakeInTheArgumentsHasItsOwnExitCode) {
  EXPECT_EQ(Try({}).status, 2);
  EXPECT_EQ(Try({"replay"}).status, 2);
  EXPECT_EQ(Try({"search", "caf\xE9"}).status, 2);
  EXPECT_EQ(Try({"publish", "--call-id", "1"}).status, 2);
}

TEST_F(Presentctl, ValidateReportsRepairsAndStoresNothing) {
  EXPECT_THAT(Out({"validate"}, WithBlock(R"({"type":"Markdown","text":"a"})")),
              AllOf(HasSubstr("repaired /blocks/0/type"), HasSubstr("Accepted")));
  EXPECT_EQ(Out({"list"}), "");
}

TEST_F(Presentctl, ARefusalListsEachViolationAndFails) {
  const Exit drawn = Try({"validate"}, Bad());
  EXPECT_THAT(drawn, FailsWith("refused, with 2 violations"));
  EXPECT_THAT(drawn.out, AllOf(HasSubstr("/blocks/0/type"), HasSubstr("/blocks/1/url")));

  const Exit printed = Try({"validate", "--json"}, Bad());
  EXPECT_EQ(printed.status, 1);
  EXPECT_THAT(printed.out, HasSubstr(R"("accepted":false)"));
  EXPECT_EQ(Parsed(printed.out).root().Find("violations")->children.size(), 2);
}

TEST_F(Presentctl, InputThatCannotBeReadIsNamedWithItsCause) {
  EXPECT_THAT(Try({"validate"}, "{\n\"summary\":\"caf\xE9\"}"),
              FailsWith("line 2: the text is not UTF-8"));
  EXPECT_THAT(Try({"publish", folder_.path() / "absent.json"}), FailsWith("absent.json: No such"));
  EXPECT_THAT(Try({"publish", folder_.path()}), FailsWith("Is a directory"));
  EXPECT_THAT(Try({"publish"}, std::string(9 << 20, ' ')), FailsWith("too large"));
}

TEST_F(Presentctl, PublishWithNoTurnOpensOneAndCompletesIt) {
  const json::Document reply = Parsed(Out({"publish", "--json", "--user-text", "Why?"}, Good()));
  EXPECT_THAT(Out({"replay", std::string(reply.root().Find("turn")->text)}),
              AllOf(HasSubstr("> Why?"), HasSubstr("Fine"), HasSubstr("✓ completed")));
}

TEST_F(Presentctl, ARefusedPublishLeavesNoTurnBehind) {
  EXPECT_THAT(Try({"publish"}, Bad()), FailsWith("refused"));
  EXPECT_EQ(Out({"list"}), "");
}

TEST_F(Presentctl, PublishToAGivenTurnLeavesItOpenAndCanBeRepeated) {
  engine_.Start(kTurn);
  EXPECT_THAT(Try({"publish", "--turn", kTurn, "--call-id", "c"}, Bad()), FailsWith("refused"));
  EXPECT_THAT(Out({"publish", "--turn", kTurn, "--call-id", "c"}, Good()),
              HasSubstr("Published as entry 2"));
  EXPECT_THAT(Out({"publish", "--turn", kTurn, "--call-id", "c"}, Good()),
              HasSubstr("Already there as entry 2"));
  EXPECT_THAT(Out({"list", "--open"}), HasSubstr(kTurn));
}

TEST_F(Presentctl, TheDemoHoldsEveryBuiltInTypeAndNeedsNoRepair) {
  EXPECT_THAT(Out({"demo"}), AllOf(HasSubstr("✓ completed"), Not(HasSubstr("repaired"))));
  const std::string stored = Out({"replay", "sessions/demo", "--json"});
  const json::Document plugins = Parsed(Out({"plugins", "list", "--json"}));
  const auto types = plugins.root().Find("plugins")->children;
  EXPECT_EQ(types.size(), 10);
  for (const json::Value& plugin : types) {
    EXPECT_THAT(stored, HasSubstr("{\"type\":\"" + std::string(plugin.Find("type")->text) + '"'));
  }
}

TEST_F(Presentctl, ToolGivesEachProvidersEnvelope) {
  const auto keys = [](const json::Value& object) {
    std::string all;
    for (const json::Value& member : object.children) all.append(member.key).append(" ");
    return all;
  };
  const auto tool = [&](const char* provider) { return Parsed(Out({"tool", "--for", provider})); };
  EXPECT_EQ(keys(tool("json-schema").root()), "name description inputSchema ");
  EXPECT_EQ(keys(tool("openai").root()), "type name description strict parameters ");
  EXPECT_EQ(keys(*tool("openai-chat").root().Find("function")),
            "name description strict parameters ");
  EXPECT_EQ(keys(tool("Anthropic").root()), "name description input_schema ");
  EXPECT_EQ(keys(tool("gemini").root().Find("functionDeclarations")->children[0]),
            "name description parameters ");
  EXPECT_THAT(Out({"tool", "--for", "gemini"}), Not(HasSubstr("additionalProperties")));
}

TEST_F(Presentctl, ToolOffersASubsetOfTypes) {
  EXPECT_THAT(Out({"tool", "--types", "table, chart"}),
              AllOf(HasSubstr("\"series\""), HasSubstr("\"rows\""), Not(HasSubstr("latitude"))));
  EXPECT_THAT(Try({"tool", "--types", "tabel"}), FailsWith("tabel"));
}

}  // namespace
}  // namespace present
