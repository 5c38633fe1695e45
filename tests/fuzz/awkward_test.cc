// Costly input, and input at each stated limit, on a real daemon. `./run bench awkward` has the
// times.
#include "tests/fuzz/awkward.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>

#include "client/cpp/preview.h"
#include "daemon/json/document.h"
#include "daemon/json/text.h"
#include "grpc/health/v1/health.pb.h"
#include "present/v1/admin.pb.h"
#include "present/v1/person.pb.h"
#include "present/v1/session.pb.h"
#include "tests/harness/daemon.h"
#include "tests/harness/http.h"

namespace present::fuzz {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr int kKiB = 1 << 10;
constexpr int kMiB = 1 << 20;
constexpr char kResponse[] = R"({"summary":"S","blocks":[{"type":"markdown","text":"x"}]})";

std::string Letters(int count) { return std::string(count, 'x'); }
std::string Padded(std::string text, int size) { return text.append(size - text.size(), ' '); }
// `start`, letters and `end`: `size` bytes in all.
std::string Filled(const std::string& start, const std::string& end, int size) {
  return start + Letters(size - static_cast<int>(start.size() + end.size())) + end;
}

// A length-delimited field of a serialised message.
std::string Field(int number, const std::string& bytes) {
  std::string field(1, static_cast<char>(number << 3 | 2));
  std::size_t size = bytes.size();
  for (; size >= 0x80; size >>= 7) field.push_back(static_cast<char>(size | 0x80));
  return field.append(1, static_cast<char>(size)).append(bytes);
}

template <class Reply>
Call Plain(const auto& request) {
  return [request](const client::Client& client) {
    const absl::Status status = client.CallOnce<Reply>(request).status();
    return Answer{status.ok(), std::string(status.message())};
  };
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

  Call OverHttp(std::string request) {
    return [this, request = std::move(request)](const client::Client&) {
      harness::HttpReply reply = harness::HttpClient(daemon_.http_address()).Fetch(request);
      return Answer{reply.status == 200, std::move(reply.body)};
    };
  }

  Call Post(const std::string& method, const std::string& type, const std::string& body) {
    return OverHttp(harness::HttpRequest(
        "POST", "/present.v1." + method,
        {{"authorization", "Bearer " + daemon_.token()}, {"content-type", "application/" + type}},
        body));
  }

  // Whether a call of a tool with these arguments leaves a draft of its `text`.
  bool IsDrafted(const std::string& arguments, int earlier_calls = 0) {
    v1::CallStart start;
    start.set_rules_json(R"([{"stageId":"s","toolId":"say","paths":[["text"]]}])");
    start.set_stage_id("s");
    std::atomic<bool> shown = false;
    client::PreviewStream stream(
        client_, start, [&](const v1::DraftUpdate& update) { shown = !update.withdrawn(); });
    v1::ToolPiece piece;
    piece.set_name("other");
    for (; piece.index() < earlier_calls; piece.set_index(piece.index() + 1)) stream.Tool(piece);
    piece.set_name("say");
    piece.set_arguments(arguments);
    EXPECT_TRUE(stream.Tool(piece) && stream.End().ok());
    return shown;
  }

  // The cap counts what is reserved, such as threads' stacks, and not only what is used.
  harness::Daemon daemon_{
      {.program = {"prlimit", harness::kSanitized ? "--data=unlimited" : "--data=1073741824",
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
    ASSERT_TRUE(harness::kSanitized || daemon_.PeakMegabytes() < 200) << daemon_.PeakMegabytes();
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
  // The turn takes 20 bytes, and the field's tag and length five.
  ExpectOtherRefusal(33 * kMiB, "34603008", [](int size) {
    v1::AppendAnalyticsRequest request;
    request.set_turn(kTurn);
    request.set_messages_json(Letters(size - 25));
    return Plain<v1::AppendAnalyticsResponse>(request);
  });
}

TEST_F(Input, KeepsTheLimitsOfHealthChecks) {
  namespace health = grpc::health::v1;
  health::HealthCheckRequest request;
  ExpectOtherRefusal(4 * kKiB, "limit is 4096", [&](int size) {
    request.set_service(Letters(size - 3));
    return Plain<health::HealthCheckResponse>(request);
  });
  request.Clear();
  client::Transport transport({.address = daemon_.address()});
  std::deque<client::Stream> watches;
  for (int count = 1; count <= 1001; ++count) {
    client::Stream& watch = watches.emplace_back(transport, "/grpc.health.v1.Health/Watch");
    health::HealthCheckResponse reply;
    ASSERT_EQ(watch.Write(request) && watch.CloseWrites() && watch.Read(reply), count <= 1000);
  }
  EXPECT_THAT(watches.back().Finish().ToString(), HasSubstr("1000 streams"));
}

TEST_F(Input, KeepsTheLimitsOfHttp) {
  ExpectLimit(32 * kKiB, "over 32 KiB", [&](int size) {
    return OverHttp(
        Filled("GET /healthz HTTP/1.1\r\nHost: localhost\r\nCookie: ", "\r\n\r\n", size));
  });
  for (const auto& [method, limit] : {std::pair("ContentService/Validate", 2 * kMiB),
                                      {"SessionService/ListSessions", 8 * kMiB},
                                      {"SessionService/AppendWork", 33 * kMiB}}) {
    const std::string name = method;
    ExpectOtherRefusal(limit, fmt::format("limit is {}", limit),
                       [&](int size) { return Post(name, "json", Padded("{}", size)); });
  }
  ExpectOtherRefusal(40, "deeper than 40", [&](int depth) {
    return Post("PersonService/Propose", "json", R"({"next":)" + Nested(depth - 1) + "}");
  });
}

TEST_F(Input, KeepsTheLimitsOfValues) {
  ExpectOtherRefusal(100'000, "over 100000 values", [&](int values) {
    return Post("ContentService/Validate", "json",
                R"({"response":{"blocks":[)" + Copies("{}", values - 3, ",") + "]}}");
  });
  ExpectOtherRefusal(100'000, "over 100000 values", [](int values) {
    v1::PublishRequest request;
    while (--values > 0) request.mutable_response()->add_blocks();
    return Plain<v1::PublishResponse>(request);
  });
  // Empty cells, in a row of a result of a step.
  ExpectOtherRefusal(4'194'304, "over 4194304 values", [&](int values) {
    return Post("SessionService/AppendWork", "proto",
                Field(3, Field(4, Field(3, Copies(Field(1, ""), values - 3)))));
  });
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
  ExpectLimit(256, "limit is 256", [](int size) {
    v1::CreateTokenRequest request;
    request.set_role(v1::ROLE_READER);
    request.set_whole_owner(true);
    request.set_label(Letters(size));
    return Plain<v1::CreateTokenResponse>(request);
  });
  ExpectOtherRefusal(kMiB, "limit is 1048576", [](int size) {
    v1::ProposeRequest request;
    request.set_episode("persons/p/episodes/e");
    request.set_lease_token("t");
    request.set_state_json(Padded("1", size));
    request.mutable_next()->set_null_value({});
    return Plain<v1::ProposeResponse>(request);
  });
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

TEST_F(Input, KeepsTheLimitsOfAnImportsLine) {
  const std::string file = harness::ReadFile(harness::SourcePath("tests/archive/format-1.jsonl"));
  std::string renamed = file;
  renamed.replace(file.find("sessions/s"), 10, "sessions/i");
  ExpectLimit(18 * kMiB, "line 1: it is longer than 18 MiB",
              [&](int size) { return Import(Padded("", size) + "\n" + renamed); });
  ExpectOtherRefusal(1'600'000, "over 1600000 values",
                     [](int values) { return Import("[" + Copies("0", values - 1, ",") + "]"); });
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
    EXPECT_EQ(IsDrafted(start + "0}", 255 + over), over == 0);
  }
}

}  // namespace
}  // namespace present::fuzz
