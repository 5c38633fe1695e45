// preview, and the drafts of demo and watch.

#include "client/cpp/preview.h"

#include <map>

#include "tests/client/presentctl_fixture.h"

namespace present {
namespace {

constexpr char kDeclarations[] = R"({
  "stages": [{"id": "respond", "toolIds": ["reply"], "preview": "tools"}],
  "tools": [{"id": "reply", "preview": {"paths": [["answer"]]},
             "jsonSchema": {"type": "object", "properties": {"answer": {"type": "string"}}}}]})";

v1::CallStart TextStart(const std::string& run) {
  v1::CallStart start;
  start.set_rules_json(R"([{"stageId":"s"}])");
  start.set_stage_id("s");
  start.set_run(run);
  return start;
}

TEST_F(Presentctl, PreviewPrintsTheLastDraftOfAResponseTextOrDeclaredTool) {
  EXPECT_EQ(Out({"preview"}, WithBlock(R"({"type":"table","columns":["a","b"],"rows":[[1,2]]},
                                          {"type":"link","url":"https://a.example","text":"L"})")),
            "In short\n\n[table]\na · b\n1 · 2\n\n[link]\nL\n");
  EXPECT_EQ(Out({"preview", "--text"}, "\ufeffHi \x1b[2J"), "Hi \\u001b[2J\n");
  const std::string file = folder_.path() / "declarations.json";
  harness::WriteFile(file, kDeclarations);
  EXPECT_EQ(Out({"preview", "--declarations", file, "--stage", "respond", "--tool", "reply"},
                R"({"notes":"Hidden","answer":"Shown"})"),
            "Shown\n");
  EXPECT_THAT(Out({"preview", "--text", "--json"}, "Hi"), HasSubstr(R"({\"bubbles\":[\"Hi\"]})"));
}

TEST_F(Presentctl, PreviewFailsIfThereIsNoDraftOrNoTurn) {
  EXPECT_THAT(Try({"preview"}, R"({"summary":"Cut of)"), FailsWith("there is no draft"));
  EXPECT_THAT(Try({"preview", "--text", "--turn", kTurn}, "Hi"), FailsWith(kTurn));
}

TEST_F(Presentctl, PreviewCanStoreTheAnswerInTheDraftsPlace) {
  engine_.Start(kTurn);
  Out({"preview", "--text", "--turn", kTurn, "--publish", "--call-id", "a"}, "Hi");
  Out({"preview", "--turn", kTurn, "--publish", "--call-id", "b"},
      WithBlock(R"({"type":"markdown","text":"Fine"})"));
  EXPECT_THAT(Out({"replay", kTurn, "--json"}),
              AllOf(HasSubstr(R"("draftId":"a")"), HasSubstr(R"("draftId":"b")")));
  EXPECT_THAT(Try({"preview", "--turn", kTurn, "--publish"}, "{"), FailsWith("refused"));
}

TEST_F(Presentctl, PreviewsLeaveTheStoresFilesUnchanged) {
  engine_.Start(kTurn);
  // So that no checkpoint is due.
  daemon_.Restart();
  const auto files = [&] {
    std::map<std::string, std::size_t> hashes;
    for (const auto& file : std::filesystem::directory_iterator(daemon_.data_dir())) {
      if (file.path().extension() != ".db" && file.path().extension() != ".db-wal") continue;
      hashes[file.path().filename()] = std::hash<std::string>()(harness::ReadFile(file));
    }
    return hashes;
  };
  const auto before = files();
  for (const char* name : {"tests/cases/typical.json", "tests/cases/large.json"}) {
    Out({"preview", "--turn", kTurn, harness::SourcePath(name)});
  }
  EXPECT_EQ(files(), before);
  engine_.Say(kTurn, "Stored");
  EXPECT_NE(files(), before);
}

TEST_F(Presentctl, TheDemoStreamsItsAnswerBeforeItIsPublished) {
  v1::WatchRequest request;
  request.set_parent("sessions/demo");
  std::optional<harness::Process> demo;
  std::string drafted;
  std::string stored;
  const auto on_message = [&](const v1::WatchResponse& message) {
    if (!demo) demo.emplace(CommandFor({"demo", "--seconds", "1"}));
    for (const v1::Entry& entry : message.entries()) stored += entry.draft_id();
    for (const v1::DraftUpdate& update : message.drafts()) {
      EXPECT_FALSE(update.withdrawn());
      drafted = update.id();
    }
    return stored.empty();
  };
  ASSERT_EQ(daemon_.Connect().Watch(request, {.on_message = on_message}), absl::OkStatus());
  EXPECT_EQ(drafted, stored);
  EXPECT_EQ(demo->Wait().status, 0);
}

TEST_F(Presentctl, OnATerminalWatchDrawsADraftAndErasesIt) {
  engine_.Start(kTurn);
  harness::Command command = CommandFor({});
  // `script` gives the command a terminal.
  command.argv = {"script", "-qec",
                  "stty rows 24 cols 80; '" + command.argv[0] + "' watch " + kTurn, "/dev/null"};
  harness::Process watch(command);
  client::PreviewStream stream(daemon_.Connect(), TextStart(kTurn));
  stream.Text("Being written");
  ASSERT_TRUE(
      harness::Eventually([&] { return watch.out().find("┆ Being") != std::string::npos; }));
  engine_.End(kTurn);
  const std::string out = watch.Wait().out;
  EXPECT_THAT(out.substr(out.rfind("Being")),
              AllOf(HasSubstr("\x1b[1A\x1b[J"), HasSubstr("completed")));
}

TEST_F(Presentctl, ADaemonStopsThoughAPreviewIsOpenAndTheStreamSaysSo) {
  engine_.Start(kTurn);
  client::PreviewStream stream(daemon_.Connect(), TextStart(kTurn));
  stream.Text("Hi");
  EXPECT_EQ(stream.End(), absl::OkStatus());
  EXPECT_EQ(daemon_.Stop().status, 0);
  stream.Start(TextStart(kTurn));
  EXPECT_FALSE(stream.End().ok());
}

}  // namespace
}  // namespace present
