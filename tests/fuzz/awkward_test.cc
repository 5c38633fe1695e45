// Costly input, and input at each stated limit, through gRPC. `./run bench awkward` has the times.
#include "tests/fuzz/awkward.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "client/cpp/preview.h"
#include "daemon/json/document.h"
#include "daemon/json/text.h"
#include "tests/harness/daemon.h"

namespace present::fuzz {
namespace {

using testing::HasSubstr;
using testing::Not;

// A sanitizer's own memory is far over any cap.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kCapsMemory = false;
#else
constexpr bool kCapsMemory = true;
#endif

constexpr int kKiB = 1 << 10;
constexpr int kMiB = 1 << 20;
constexpr char kResponse[] = R"({"summary":"S","blocks":[{"type":"markdown","text":"x"}]})";

std::string Letters(int count) { return std::string(count, 'x'); }
std::string Padded(std::string text, int size) { return text.append(size - text.size(), ' '); }
// `start`, letters and `end`: `size` bytes in all.
std::string Filled(const std::string& start, const std::string& end, int size) {
  return start + Letters(size - static_cast<int>(start.size() + end.size())) + end;
}

class Input : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(StartTurn()(client_).accepted); }

  // Input of size `limit` is accepted, and one more is refused with these words.
  void ExpectLimit(int limit, const std::string& words, const std::function<Call(int)>& call) {
    SCOPED_TRACE(words);
    const Answer over = call(limit + 1)(client_);
    EXPECT_FALSE(over.accepted);
    EXPECT_THAT(over.text, HasSubstr(words));
    const Answer at = call(limit)(client_);
    EXPECT_TRUE(at.accepted) << at.text;
  }

  // The same where input at the limit is refused too, for another reason.
  void ExpectOtherRefusal(int limit, const std::string& words,
                          const std::function<Call(int)>& call) {
    EXPECT_THAT(call(limit + 1)(client_).text, HasSubstr(words));
    EXPECT_THAT(call(limit)(client_).text, Not(HasSubstr(words)));
  }

  // Whether a call of a tool with these arguments leaves a draft of its `text`.
  bool IsDrafted(const std::string& arguments) {
    v1::CallStart start;
    start.set_rules_json(R"([{"stageId":"s","toolId":"say","paths":[["text"]]}])");
    start.set_stage_id("s");
    std::atomic<bool> shown = false;
    client::PreviewStream stream(
        client_, start, [&](const v1::DraftUpdate& update) { shown = !update.withdrawn(); });
    v1::ToolPiece piece;
    piece.set_name("say");
    piece.set_arguments(arguments);
    EXPECT_TRUE(stream.Tool(piece) && stream.End().ok());
    return shown;
  }

  // The cap counts what is reserved, such as threads' stacks, and not only what is used.
  harness::Daemon daemon_{
      {.program = {"prlimit", kCapsMemory ? "--data=1073741824" : "--data=unlimited",
                   harness::BuildPath("bin/presentd")}}};
  const client::Client client_ = daemon_.Connect({.attempt_timeout = harness::kPatience});
};

TEST_F(Input, ThatIsAwkwardGetsAShortAnswerInLittleMemory) {
  for (const Awkward& input : AwkwardInputs()) {
    SCOPED_TRACE(input.name);
    const Answer answer = input.call(client_);
    EXPECT_EQ(answer.accepted, input.refusal.empty()) << answer.text;
    EXPECT_THAT(answer.text, HasSubstr(input.refusal));
    EXPECT_TRUE(json::IsUtf8(answer.text));
    // A tool's result lists up to 20 violations.
    const bool is_result = answer.text.starts_with('{');
    EXPECT_LE(answer.text.size(), is_result ? 8 * kKiB : 300);
    EXPECT_TRUE(!is_result || json::Document::Parse(answer.text).ok()) << answer.text;
    ASSERT_TRUE(!kCapsMemory || daemon_.PeakMegabytes() < 200) << daemon_.PeakMegabytes();
  }
}

// tests/cases/contract.jsonl has the limits of the blocks and of the canonical form.
TEST_F(Input, KeepsTheLimitsOfArguments) {
  ExpectLimit(kMiB, "too_large", [](int size) { return Validate(Padded(kResponse, size)); });
  ExpectOtherRefusal(32, "deeper than 32", [](int depth) { return Validate(Nested(depth)); });
  ExpectOtherRefusal(32'768, "over 32768 values",
                     [](int values) { return Validate("[" + Copies("1", values - 1, ",") + "]"); });
  ExpectLimit(2000, "too_long", [](int size) {
    return Validate(R"({"summary":"S","blocks":[{"type":"link","text":"x","url":")" +
                    Filled("https://h.example/", "", size) + "\"}]}");
  });
}

TEST_F(Input, KeepsTheLimitsOfRequests) {
  // The field's tag and length take four bytes.
  ExpectOtherRefusal(2 * kMiB, "limit is 2097152",
                     [](int size) { return Validate(Letters(size - 4)); });
  // The turn and the call's id take 23 bytes, and the field's tag and length five.
  ExpectOtherRefusal(8 * kMiB, "limit is 8388608",
                     [](int size) { return Publish(Letters(size - 28), "c"); });
}

TEST_F(Input, KeepsTheLimitsOfFields) {
  ExpectLimit(128, "1-128",
              [](int size) { return StartTurn("sessions/o/turns/" + Letters(size)); });
  ExpectLimit(256, "1-256", [](int size) { return Publish(kResponse, Letters(size)); });
  ExpectLimit(kMiB, "limit is 1048576", [](int size) { return AppendText(Letters(size)); });
  ExpectLimit(kMiB, "limit is 1048576", [](int size) { return AppendData(Padded("1", size)); });
  ExpectLimit(kKiB, "limit is 1024", [](int size) { return UpdateTitle(Letters(size)); });
  ExpectLimit(kKiB, "limit is 1024", [](int size) { return Search(std::string(size, 'q')); });
  ExpectLimit(4 * kKiB, "limit is 4096", [](int size) { return EndTurn(Letters(size)); });
}

TEST_F(Input, KeepsTheLimitsOfMessages) {
  ExpectLimit(32 * kMiB, "limit of 33554432",
              [](int size) { return AppendAnalytics(Padded("{}", size)); });
  ExpectLimit(10'000, "at most 10000", [](int count) {
    return AppendAnalytics(Copies(R"({"userMessage":{"text":""}})", count));
  });
  // Four values hold the numbers and the text.
  ExpectLimit(2'000'000, "over 2000000 values", [](int count) {
    return AppendAnalytics(R"({"userMessage":{"text":"x"},"a":[)" + Copies("1", count - 4, ",") +
                           "]}");
  });
  ExpectLimit(kMiB, "the text is over", [](int size) {
    return AppendAnalytics(R"({"userMessage":{"text":")" + Letters(size) + "\"}}");
  });
  ExpectLimit(3 * kMiB, "the message is over",
              [](int size) { return AppendAnalytics(Filled(R"({"a":")", "\"}", size)); });
  // These are stored in `{"spec":}` and in `{"sql":""}`.
  ExpectLimit(3 * kMiB - 9, "the chart is over", [](int size) {
    return AppendAnalytics(ChartMessage(Filled(R"({"a":")", "\"}", size)));
  });
  ExpectLimit(512 * kKiB - 10, "the query is over", [](int size) {
    return AppendAnalytics(R"({"systemMessage":{"data":{"generatedSql":")" + Letters(size) +
                           "\"}}}");
  });
}

TEST_F(Input, KeepsTheLimitsOfResults) {
  // It is stored as `["…"]`.
  const auto row = [](int size) { return R"({"a":")" + Letters(size - 4) + "\"}"; };
  ExpectLimit(2000, "1 to 2000 columns", [](int count) {
    return AppendAnalytics(ResultMessage(Copies(R"({"name":"c#"})", count, ","), "{}"));
  });
  ExpectLimit(2 * kMiB, "a row of the result is over",
              [&](int size) { return AppendAnalytics(ResultMessage("", row(size))); });
  // Each row has a comma.
  ExpectLimit(16 * kMiB, "the result is over the limit of 16777216", [&](int size) {
    return AppendAnalytics(
        ResultMessage("", Copies(row(kMiB - 1) + ",", 15) + row(size - 15 * kMiB - 1)));
  });
}

TEST_F(Input, KeepsTheLimitOfAnImportsLine) {
  const std::string file = harness::ReadFile(harness::SourcePath("tests/archive/format-1.jsonl"));
  std::string renamed = file;
  renamed.replace(file.find("sessions/s"), 10, "sessions/i");
  ExpectLimit(18 * kMiB, "line 1: it is longer than 18 MiB",
              [&](int size) { return Import(Padded("", size) + "\n" + renamed); });
}

TEST_F(Input, KeepsTheLimitsOfDeclarations) {
  const auto with_paths = [](const std::string& paths) {
    return fmt::format(R"({{"stages":[],"tools":[{{"id":"t","preview":{{"paths":[{}]}},)"
                       R"("jsonSchema":{{"items":{{"$ref":"#"}}}}}}]}})",
                       paths);
  };
  ExpectLimit(kMiB, "limit is 1048576",
              [&](int size) { return CompileRules(Padded(with_paths("[0]"), size)); });
  ExpectLimit(64, "1 to 64 paths",
              [&](int count) { return CompileRules(with_paths(Copies("[#]", count, ","))); });
  ExpectLimit(32, "1 to 32 keys", [&](int steps) {
    return CompileRules(with_paths("[" + Copies("0", steps, ",") + "]"));
  });
}

TEST_F(Input, KeepsTheLimitsOfDrafts) {
  for (const int over : {0, 1}) {
    const std::string start = R"({"text":"x","notes":)";
    EXPECT_EQ(IsDrafted(Padded(start + "0}", kMiB + over)), over == 0);
    EXPECT_EQ(IsDrafted(start + Nested(31 + over) + "}"), over == 0);
    EXPECT_EQ(IsDrafted(start + "[" + Copies("0", 32'765 + over, ",") + "]}"), over == 0);
    // The change is the text in quotes.
    EXPECT_EQ(IsDrafted(R"({"text":)" + Filled("\"", "\"", 256 * kKiB + over) + "}"), over == 0);
  }
}

}  // namespace
}  // namespace present::fuzz
