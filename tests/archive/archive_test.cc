#include "absl/strings/str_replace.h"
#include "tests/rig/rig.h"

namespace present::rig {
namespace {

using testing::HasSubstr;

std::string Edited(const std::string& file, const std::string& from, const std::string& to) {
  const std::size_t at = file.find(from);
  EXPECT_NE(at, std::string::npos) << from;
  return std::string(file).replace(at, from.size(), to);
}

std::string Dump(const std::vector<v1::Entry>& entries) {
  std::string dump;
  for (const v1::Entry& entry : entries) dump += entry.DebugString();
  return dump;
}

class ArchiveTest : public testing::Test, protected Rig {
 protected:
  // One of everything, in 17 lines.
  std::string ExportOfASession() {
    Exchange("sessions/s/turns/1", "Hello\n\"there\"", std::string("北京\0🚀", 11));
    Do(&Sessions::StartTurn, "{} replaces: 'sessions/s/turns/1' abandon_after {{ seconds: 90 }}",
       turn_);
    Do(&Sessions::Publish, "{}", publish_);
    Do(&Sessions::AppendData, "{} request_id: 'd' text: 't' data_json: '[ 3.10 ]' view: VIEW_FULL",
       turn_);
    Do(&Sessions::AppendText, "{} request_id: 'd ' text: 'hm' kind: KIND_THOUGHT", turn_);
    return Export("sessions/s").value();
  }

  const std::string turn_ = "turn: 'sessions/s/turns/2'";
  const std::string publish_ =
      turn_ + " call_id: 'c' arguments_json: " +
      Quote(
          R"({"summary":"Sum.","blocks":[{"type":"Link","url":"https://a.example","text":"A"}]})");
  Rig other_;
};

TEST_F(ArchiveTest, ASessionRoundTripsToTheSameBytesCursorsAndReceipts) {
  const std::string file = ExportOfASession();
  EXPECT_EQ(other_.Import(file, "", 7).value().entry_count(), 7);
  other_.Restart();
  EXPECT_EQ(other_.Export("sessions/s").value(), file);
  EXPECT_EQ(Dump(other_.Entries("sessions/s", "view: VIEW_FULL")),
            Dump(Entries("sessions/s", "view: VIEW_FULL")));
  EXPECT_EQ(other_.Do(&Sessions::ListTurns, "parent: 'sessions/s'").DebugString(),
            Do(&Sessions::ListTurns, "parent: 'sessions/s'").DebugString());
  const auto retry = other_.Do(&Sessions::Publish, "{}", publish_);
  EXPECT_TRUE(retry.duplicate());
  EXPECT_EQ(retry.repairs_size(), 1);
  EXPECT_EQ(other_.Do(&Sessions::EndTurn, "{} outcome: OUTCOME_COMPLETED", turn_).sequence(), 8);
}

TEST_F(ArchiveTest, ATrimmedPersonRoundTripsWithItsStateAndLease) {
  Do(&Persons::Propose, "{} request_id: 'r' state_json: '{{ \"a\": 1 }}' next {{ null_value: 0 }}",
     Lease("persons/p/episodes/old"));
  const std::string cursor = Entries("persons/p").back().cursor();
  Advance(20 * kSecond);
  Trim(run::kPersons, kSecond);
  const std::string empty = Export("persons/p").value();
  const std::string lease = Lease("persons/p/episodes/open", "request_id: 'start'");
  const std::string file = Export("persons/p").value();

  ASSERT_TRUE(other_.Import(file).ok());
  EXPECT_EQ(other_.Export("persons/p").value(), file);
  EXPECT_EQ(other_.Do(&Persons::GetPerson, "name: 'persons/p'").person().state_json(),
            "{ \"a\": 1 }");
  EXPECT_EQ(other_.Entries("persons/p", "after_cursor: '" + cursor + "'").size(), 1);
  EXPECT_TRUE(other_.Try(&Persons::RenewLease, "{}", lease).ok());
  other_.Do(&Persons::DeletePerson, "name: 'persons/p'");
  ASSERT_TRUE(other_.Import(empty).ok());
  EXPECT_EQ(other_.Export("persons/p").value(), empty);
}

TEST_F(ArchiveTest, ALargeExportIsAsItWasWhenItBegan) {
  Do(&Sessions::StartTurn, "{}", turn_);
  Do(&Sessions::AppendText, "{} request_id: 'long' text: {}", turn_,
     Quote(std::string(1 << 20, '\1')));
  for (int i = 0; i < 6000; ++i) {
    v1::AppendTextRequest request;
    ParseText(fmt::format("{} request_id: '{:200}' text: '港'", turn_, i), request);
    Get<Sessions>().AppendText(caller, request, [](auto) {});
  }
  Exchange("sessions/s/turns/3", "q", "a");
  const std::string before = Export("sessions/s").value();

  v1::ExportRequest request;
  request.set_name("sessions/s");
  const auto next = [](auto& source) {
    return Await<std::optional<v1::ExportResponse>>([&](auto done) { source->Next(done); });
  };
  auto whole = Get<archive::Service>().Export(caller, request).value();
  auto cut_short = Get<archive::Service>().Export(caller, request).value();
  std::string during = next(whole).value()->jsonl();
  auto piece = next(cut_short);
  Do(&Sessions::Publish, "{}", publish_);
  Do(&Sessions::EndTurn, "{} outcome: OUTCOME_COMPLETED", turn_);
  Exchange("sessions/s/turns/4", "q", "a");
  while (const auto more = next(whole).value()) during += more->jsonl();
  EXPECT_TRUE(during == before);
  ASSERT_TRUE(other_.Import(before).ok());
  EXPECT_TRUE(other_.Export("sessions/s").value() == before);

  Do(&Sessions::DeleteSession, "name: 'sessions/s'");
  while (piece.ok() && *piece) piece = next(cut_short);
  EXPECT_THAT(piece, Fails(kAborted));
}

TEST_F(ArchiveTest, AFileAsAnEditorSavesItImports) {
  const std::string file = ExportOfASession();
  std::string saved =
      "\xEF\xBB\xBF" +
      absl::StrReplaceAll(file, {{"\n", " \r\n\r\n\t"}, {"\":", "\": "}, {"15T", "15 "}});
  saved.resize(saved.rfind('}') + 1);
  ASSERT_TRUE(other_.Import(saved).ok());
  EXPECT_EQ(other_.Export("sessions/s").value(), file);
}

TEST_F(ArchiveTest, ABrokenFileIsRefusedWithItsLineAndLeavesNothing) {
  const std::string file = ExportOfASession();
  const std::vector<std::array<std::string, 3>> cases{
      {R"("format":1)", R"("format":2)", "line 1: format must be the number 1"},
      {"sessions/s", "sessions/.s", "line 1: name"},
      {R"("sequence":2)", R"("sequence":3)", "line 3: sequence is 3, and should be 2"},
      {R"("kind":"answer")", R"("kind":"answer",)", "line 3: malformed JSON at column "},
      {R"("kind":"answer")", R"("kind":"answr")", "line 3: kind"},
      {R"("kind":"answer")", R"("kind":"answer","txet":"x")",
       R"(line 3: the field "txet" is unknown)"},
      {R"("kind":"answer")", R"("kind":"answer","text":"x")",
       R"(line 3: the field "text" is repeated)"},
      {R"("kind":"answer")", R"("kind":"answer","reason":"x")", "line 3: it has a field"},
      {R"("kind":"answer")", R"("kind":"run_started")", "line 3: the run 1 has already started"},
      {R"("completed")", R"("done")", "line 4: outcome"},
      {R"("replaces":"1")", R"("replaces":"2")", "line 5: replaces"},
      {R"("sequence":5,"run":"2")", R"("sequence":5,"run":"1")", "line 6: the run 1 has ended"},
      {"https://a.example/", "javascript:x()",
       "line 6: the response is refused at \"/blocks/0/url\""},
      {"[ 3.10 ]", "[ 3.10", "line 7: data_json"},
      {R"("update_time":"2027)", R"("update_time":"2207)",
       "line 1: update_time is more than a day"},
      {R"("time":"2027)", R"("time":"2028)", "line 2: time is more than a day"},
      {R"("kind":"answer")", R"("kind":"answer","full_view_only":true)", "line 3: it has a field"},
      {"90000000", "9000000000000000", "line 12: keep_for_micros"},
      {R"("id":"d ")", R"("id":"d")", "line 16: the receipt is repeated"},
      {R"("entries":7)", R"("entries":8)", "line 17: the end record counts"},
      {R"({"record":"end")", R"({"record":"run")", "line 17: "},
  };
  for (const auto& [from, to, error] : cases) {
    EXPECT_THAT(other_.Import(Edited(file, from, to), "", 300).status().ToString(),
                HasSubstr("INVALID_ARGUMENT: " + error));
  }
  EXPECT_THAT(other_.Import(file.substr(0, file.rfind('{'))).status().ToString(),
              HasSubstr("line 16: the file ends here"));
  EXPECT_THAT(other_.Import(file + file).status().ToString(), HasSubstr("line 18: there is more"));
  EXPECT_THAT(other_.Import("\n").status().ToString(), HasSubstr("empty"));
  EXPECT_EQ(other_.Do(&Sessions::ListSessions).sessions_size(), 0);
  EXPECT_EQ(other_.Do(&Sessions::ListTurns).turns_size(), 0);
  EXPECT_EQ(other_.Do(&Replay::Search, "query: 'Hello'").hits_size(), 0);
}

TEST_F(ArchiveTest, ALongResultIsReadInPiecesAndCheckedAsAWhole) {
  Do(&Sessions::StartTurn, "{}", turn_);
  std::string rows;
  for (int i = 0; i < 3000; ++i) {
    rows += fmt::format(R"(rows {{ cells {{ value: '{}],["rows":{{\\' formatted: '{:40}' }} }})", i,
                        "");
  }
  Do(&Sessions::AppendWork,
     "{} request_id: 'r' steps {{ result {{ columns {{ name: 'rows' }} {} }} }}", turn_, rows);
  const std::string file = Export("sessions/s").value();
  for (const std::string& saved : {file, Edited(file, R"("rows":[[)", R"("rows" : [ [)"),
                                   Edited(file, R"("rows":[[)", R"("r\u006fws":[[)")}) {
    Rig empty;
    ASSERT_EQ(empty.Import(saved).status(), absl::OkStatus());
    EXPECT_TRUE(empty.Export("sessions/s").value() == file);
  }
  const std::vector<std::array<std::string, 3>> cases{
      {"]]]}}", "]],]}}", "the rows after row"},
      {R"(,[["2999)", R"([["2999)", "the rows after row"},
      {R"(,[["2999)", R"(,[7,["2999)", "a cell must be"},
      {"]]]}}", "]]}}}", "malformed JSON"},
      {R"("row_count":3000)", R"("row_count":2999)", "row_count"},
      {R"("kind":"result","work":{)", R"("kind":"query","work":{"sql":"x",)", "only a result"}};
  for (const auto& [from, to, error] : cases) {
    EXPECT_THAT(other_.Import(Edited(file, from, to)).status().ToString(), HasSubstr(error));
  }
}

TEST_F(ArchiveTest, AResponseOfAnUnknownVersionOrTypeIsKeptAndReplaysWithItsSummary) {
  const std::string file = ExportOfASession();
  for (const std::string& future : {Edited(file, R"("version":1)", R"("version":2,"extra":[1.50])"),
                                    Edited(file, R"("type":"link")", R"("type":"hologram")")}) {
    Rig empty;
    ASSERT_TRUE(empty.Import(future).ok());
    const std::size_t start = future.find(R"("response":)");
    EXPECT_THAT(empty.Export("sessions/s").value(),
                HasSubstr(future.substr(start, future.find("}]}", start) - start)));
    const v1::Entry entry = empty.Entries("sessions/s").back();
    EXPECT_EQ(entry.text(), "Sum.");
    EXPECT_EQ(entry.response().summary(), "Sum.");
  }
}

// Holds the format, and the digests behind stored cursors and receipts, to what has been released.
TEST_F(ArchiveTest, AnArchiveOfFormatOneKeepsItsBytesCursorsAndReceipts) {
  const std::string file = harness::ReadFile(harness::SourcePath("tests/archive/format-1.jsonl"));
  ASSERT_TRUE(Import(file).ok());
  EXPECT_EQ(Export("sessions/s").value(), file);
  std::vector<std::string> cursors;
  for (const v1::Entry& entry : Entries("sessions/s")) cursors.push_back(entry.cursor());
  EXPECT_THAT(cursors, testing::ElementsAre("1-b9fc8908012c117a", "2-a59ab7d58c5332c4",
                                            "3-e6a1d9843a84a108", "4-dde8cec2b2593b75"));
  const char* turn = "turn: 'sessions/s/turns/1'";
  EXPECT_TRUE(Do(&Sessions::StartTurn, "{} user_text: 'Hello'", turn).duplicate());
  EXPECT_TRUE(
      Do(&Sessions::Publish, "{} call_id: 'c' arguments_json: {}", turn, Quote(Answer("Hi.")))
          .duplicate());
  EXPECT_TRUE(Do(&Sessions::AppendText, "{} request_id: 'r' text: 'More.'", turn).duplicate());
}

TEST_F(ArchiveTest, ANameInUseIsKeptAndAnotherCanBeGiven) {
  const std::string file = ExportOfASession();
  EXPECT_THAT(Import(file), Fails(kAlreadyExists));
  EXPECT_THAT(Import(file, "persons/s"), Fails(kInvalidArgument));
  EXPECT_EQ(Import(file, "sessions/copy").value().name(), "sessions/copy");
  EXPECT_EQ(Texts("sessions/copy"), Texts("sessions/s"));
  EXPECT_THAT(Export("sessions/none"), Fails(kNotFound));
}

}  // namespace
}  // namespace present::rig
