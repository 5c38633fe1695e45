// presentctl analytics and csv.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/json/document.h"
#include "daemon/json/writer.h"
#include "tests/client/presentctl_fixture.h"

namespace present {
namespace {

constexpr char kStream[] = R"([{"userMessage":{"text":"Best month?"}},
{"systemMessage":{"text":{"textType":"THOUGHT","parts":["Planning","One query."]}}},
{"systemMessage":{"data":{"generatedSql":"SELECT month"}}},
{"systemMessage":{"data":{"result":{"name":"sales","data":[{"month":"五月\u001b[2J","n":-5}],
  "formattedData":[{"n":"-$5.00"}]}}}},
{"systemMessage":{"chart":{"result":{"vegaConfig":{"title":"Trend","data":{"values":[{"y":77}]}}}}}},
{"systemMessage":{"text":{"parts":["May."]}}}])";

TEST_F(Presentctl, AnalyticsShowsTheAnswerAndReplayTheWorkOnRequest) {
  const auto answer =
      AllOf(HasSubstr("> Best month?"), HasSubstr("SELECT month"), HasSubstr("五月\\u001b[2J"),
            HasSubstr("-$5.00"), HasSubstr("Chart: Trend"), HasSubstr("77"), HasSubstr("May."),
            HasSubstr("✓ completed"));
  EXPECT_THAT(Out({"analytics", "--session", "s"}, kStream),
              AllOf(answer, HasSubstr("… Planning"), Not(HasSubstr("One query."))));
  EXPECT_THAT(Out({"replay", kSession}), AllOf(answer, Not(HasSubstr("Planning"))));
  const std::string full = Out({"replay", kSession, "--full"});
  EXPECT_THAT(full, AllOf(answer, HasSubstr("One query.")));
  EXPECT_EQ(full.find("SELECT month"), full.rfind("SELECT month"));
  EXPECT_EQ(full.find("Best month?"), full.rfind("Best month?"));
  EXPECT_THAT(Out({"search", "one query", "--full"}), HasSubstr("One query."));
}

TEST_F(Presentctl, AnalyticsShowsEachMessageOfAPipeAsItArrives) {
  const std::string path = folder_.path() / "pipe";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  harness::Process process(CommandFor({"analytics", path}));
  const int pipe = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const auto send = [&](std::string_view text) {
    ASSERT_EQ(write(pipe, text.data(), text.size()), text.size());
  };
  send(R"([{"systemMessage":{"text":{"parts":["First"]}}},{"userMessage":{"text":")"
       "\xe4\xba");
  EXPECT_TRUE(
      harness::Eventually([&] { return process.out().find("First") != std::string::npos; }));
  send("\x94\"}}]");
  close(pipe);
  const Exit exit = process.Wait();
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, HasSubstr("> 五"));
}

TEST_F(Presentctl, AStreamThatBreaksOffOrEndsInAnErrorFailsItsTurn) {
  const Exit broken =
      Try({"analytics"}, "{\"systemMessage\":{\"text\":{\"parts\":[\"Kept\"]}}}\n{\"a\":}");
  EXPECT_THAT(broken, FailsWith("message 2, which starts on line 2: "));
  EXPECT_THAT(broken.err, Not(HasSubstr("message 1")));
  EXPECT_THAT(broken.out, AllOf(HasSubstr("Kept"), HasSubstr("✗ failed")));
  const Exit failed = Try({"analytics"}, R"({"systemMessage":{"error":{"text":"No access"}}})");
  EXPECT_THAT(failed, FailsWith("last step was an error"));
  EXPECT_THAT(failed.out, AllOf(HasSubstr("No access"), HasSubstr("✗ failed")));
}

TEST_F(Presentctl, BytesThatAreNoCharacterAreShownAsSuch) {
  // An overlong escape, a surrogate, a code past the last, and a character that is cut short.
  for (const std::string bytes : {"\xc0\x9b", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe5\x8c"}) {
    std::string shown = "é😀";
    for (std::size_t i = 0; i < bytes.size(); ++i) shown += "\uFFFD";
    EXPECT_THAT(Try({"analytics", "é😀" + bytes + "北"}), FailsWith(shown + "北"));
  }
}

TEST_F(Presentctl, CsvMakesFormulasHarmlessAndLeavesNumbers) {
  // The viewer's CSV is held to the same cases.
  const json::Document cases =
      json::Document::Parse(harness::ReadFile(harness::SourcePath("tests/cases/csv.json"))).value();
  std::string rows = R"({"=a":12345678901234567890,"b":-5.10})";
  std::string expected = "\"'=a\",b\r\n12345678901234567890,-5.10\r\n";
  for (const json::Value& one : cases.root().children) {
    json::AppendValue(rows += R"(,{"b":1,"=a":)", *one.Find("value"));
    rows += '}';
    expected.append(one.TextAt("field")).append(",1\r\n");
  }
  Out({"analytics", "--session", "s"}, R"({"systemMessage":{"data":{"result":{"data":[)" + rows +
                                           R"(],"formattedData":[{"b":"-$5.10"}]}}}})");
  EXPECT_EQ(Out({"csv", kSession, "2"}), expected);
  EXPECT_THAT(Out({"csv", kSession, "2", "--formatted"}), HasSubstr(",-$5.10\r\n"));
  EXPECT_THAT(Try({"csv", kSession, "1"}), FailsWith("no result at sequence 1"));
}

}  // namespace
}  // namespace present
