// Connect and Server-Sent Events.
#include <re2/re2.h>

#include "present/v1/admin.pb.h"
#include "tests/http/fixture.h"

namespace present::e2e {
namespace {

using harness::Envelope;
using testing::AllOf;
using testing::EndsWith;
using testing::StartsWith;

class ConnectTest : public testing::Test {
 protected:
  HttpReply Stream(std::string_view path, std::string_view body, Headers headers = {}) const {
    headers.emplace("content-type", "application/connect+json");
    return Post(daemon_, path, body, std::move(headers));
  }

  // Opens an event stream, and gives its first event.
  std::string Events(HttpClient& http, const std::string& target, Headers headers = {}) const {
    HttpReply reply = http.Fetch(HttpRequest("GET", target, AsAdmin(daemon_, std::move(headers))));
    EXPECT_EQ(reply.headers["content-type"], "text/event-stream") << reply.body;
    return http.ReceiveChunk().value();
  }

  void Publish(const std::string& id) const {
    ASSERT_TRUE(client_.Call<v1::PublishResponse>(Publication(id)).value().accepted());
  }

  bool HasWatchers(int count) const {
    const std::string line = fmt::format("\npresentd_open_streams {}\n", count);
    return harness::Eventually(
        [&] { return Get(daemon_, "/metrics").body.find(line) != std::string::npos; });
  }

  Daemon daemon_;
  const Client client_ = daemon_.Connect();
};

std::string IdOf(const std::string& event) {
  std::string id;
  EXPECT_TRUE(RE2::PartialMatch(event, "^id: (.+)\ndata: ", &id)) << event;
  return id;
}

TEST_F(ConnectTest, TheOfficialClientsPublishAndWatch) {
  const harness::TempDir folder;
  const std::string descriptors = folder.path() / "api.binpb";
  ASSERT_EQ(harness::Run({{"protoc", "-I", harness::SourcePath("proto"), "--include_imports", "-o",
                           descriptors, "present/v1/session.proto", "present/v1/replay.proto",
                           "present/v1/archive.proto"}})
                .err,
            "");
  const harness::Exit exit =
      harness::Run({{"node", harness::SourcePath("tests/http/official_client.mjs"),
                     "http://" + daemon_.http_address(), daemon_.token(), descriptors}});
  EXPECT_EQ(exit.out, "json\nbinary\n") << exit.err;
  EXPECT_EQ(exit.status, 0);
}

TEST_F(ConnectTest, TheManualsCurlCommandsPublishAndWatch) {
  std::string script;
  ASSERT_TRUE(RE2::PartialMatch(harness::ReadFile(harness::SourcePath("docs/http.md")),
                                "(?s)## With curl.*?```sh\n.*?\n\n(.*?)```", &script));
  const harness::Exit exit = harness::Run({{"bash", "-e", "-c", script},
                                           {{"URL", "http://" + daemon_.http_address()},
                                            {"TOKEN", daemon_.token()},
                                            {"no_proxy", "*"}}});
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, AllOf(HasSubstr(R"("accepted":true)"), HasSubstr("KIND_RESPONSE"),
                              EndsWith("event: end\ndata: {}\n\n")));
}

TEST_F(ConnectTest, ErrorsHaveTheProtocolsStatusAndCode) {
  EXPECT_THAT(Post(daemon_, kListSessions, "{}", {{"authorization", ""}}),
              IsError(401, "unauthenticated"));
  EXPECT_THAT(Post(daemon_, "/present.v1.SessionService/GetSession", R"({"name":"sessions/x"})"),
              IsError(404, "not_found"));
  EXPECT_THAT(Post(daemon_, "/present.v1.SessionService/Nothing", "{}"),
              IsError(404, "unimplemented"));
  EXPECT_THAT(Post(daemon_, kPublish, "{\"turn\":\"\xff\"}"), IsError(400, "invalid_argument"));
  for (const auto& [name, value, status, code] : {
           std::tuple("content-type", "text/plain", 415, "invalid_argument"),
           {"content-type", "application/connect+json", 415, "invalid_argument"},
           {"content-type", "application/proto", 400, "invalid_argument"},
           {"content-encoding", "gzip", 501, "unimplemented"},
           {"connect-protocol-version", "2", 400, "invalid_argument"},
           {"connect-timeout-ms", "-1", 400, "invalid_argument"},
           {"connect-timeout-ms", "12345678901", 400, "invalid_argument"},
       }) {
    EXPECT_THAT(Post(daemon_, kListSessions, "{}", {{name, value}}), IsError(status, code))
        << value;
  }
  EXPECT_EQ(Get(daemon_, kListSessions).headers["allow"], "POST");
  EXPECT_EQ(Post(daemon_, kListSessions, "",
                 {{"content-type", "Application/JSON; charset=utf-8"},
                  {"connect-timeout-ms", "9999999999"}})
                .body,
            "{}");
}

TEST_F(ConnectTest, AStreamsErrorIsItsLastMessage) {
  const auto ends_with = [](const HttpReply& reply, const std::string& code) {
    EXPECT_EQ(reply.status, 200);
    EXPECT_THAT(reply.body, AllOf(StartsWith("\x02"), HasSubstr(R"({"error":{"code":")" + code)));
  };
  const std::string request = Envelope(R"({"parent":"sessions/s"})");
  ends_with(Stream(kWatch, request, {{"authorization", "Bearer x"}}), "unauthenticated");
  for (const std::string& body :
       {std::string(), std::string("{}"), request.substr(0, 9), request + request,
        "\x01" + request.substr(1), std::string(R"({"parent":"sessions/s"})")}) {
    ends_with(Stream(kWatch, body), "invalid_argument");
  }
  ends_with(Stream(kWatch, std::string("\0\x7f\0\0\0", 5)), "resource_exhausted");
  ends_with(Stream("/present.v1.ArchiveService/Import", Envelope("{}") + '\0'), "invalid_argument");
  EXPECT_EQ(Post(daemon_, kWatch, "{}").status, 415);
}

TEST_F(ConnectTest, AWatchEndsAtItsTimeoutAndWhenTheDaemonStops) {
  v1::WatchRequest request;
  request.set_parent("sessions/s");
  const auto end_of = [](harness::ConnectCall& call) {
    absl::StatusOr<std::optional<std::string>> next;
    while ((next = call.Next()).ok() && *next) {
    }
    return next.status().code();
  };
  harness::ConnectCall timed(daemon_.http_address(), kWatch, request.SerializeAsString(),
                             AsAdmin(daemon_, {{"connect-timeout-ms", "50"}}));
  EXPECT_EQ(end_of(timed), absl::StatusCode::kDeadlineExceeded);

  harness::ConnectCall open(daemon_.http_address(), kWatch, request.SerializeAsString(),
                            AsAdmin(daemon_));
  ASSERT_TRUE(open.Next().ok());
  HttpClient idle(daemon_.http_address());
  EXPECT_EQ(daemon_.Stop().status, 0);
  EXPECT_EQ(end_of(open), absl::StatusCode::kUnavailable);
}

TEST_F(ConnectTest, AWatcherThatGoesFreesItsPlace) {
  {
    HttpClient http(daemon_.http_address());
    Events(http, "/watch/sessions/s");
    EXPECT_TRUE(HasWatchers(1));
  }
  EXPECT_TRUE(HasWatchers(0));
}

TEST_F(ConnectTest, EventsResumeAfterTheLastEventId) {
  ASSERT_TRUE(StartTurn(client_).ok());
  const std::string target = "/watch/sessions%2Fs/turns/t?after_sequence=0&form=FORM_JSON";
  HttpClient first(daemon_.http_address());
  Events(first, target);
  Publish("one");
  const std::string event = first.ReceiveChunk().value();
  EXPECT_THAT(event, AllOf(HasSubstr(R"("responseJson")"), EndsWith("}\n\n")));
  EXPECT_EQ(IdOf(event), Entries(client_).back().cursor());

  Publish("two");
  v1::EndTurnRequest end;
  end.set_turn(kTurn);
  end.set_outcome(v1::OUTCOME_COMPLETED);
  ASSERT_TRUE(client_.Call<v1::EndTurnResponse>(end).ok());
  HttpClient second(daemon_.http_address());
  const std::string rest = Events(second, target, {{"last-event-id", IdOf(event)}});
  EXPECT_THAT(rest, AllOf(HasSubstr(R"("text":"two")"), Not(HasSubstr(R"("text":"one")"))));
  EXPECT_EQ(second.ReceiveChunk(), "event: end\ndata: {}\n\n");
  EXPECT_EQ(second.ReceiveChunk(), std::nullopt);
  // This is what stops a client that reconnects by itself.
  EXPECT_EQ(
      second.Fetch(HttpRequest("GET", target, AsAdmin(daemon_, {{"last-event-id", IdOf(rest)}})))
          .status,
      204);
}

TEST_F(ConnectTest, EventsThatCannotStartGetAnHttpError) {
  const std::string in_url = "/watch/sessions/s?access_token=" + daemon_.token();
  EXPECT_THAT(Get(daemon_, in_url), IsError(401, "unauthenticated"));
  EXPECT_THAT(Get(daemon_, in_url, AsAdmin(daemon_)), IsError(400, "invalid_argument"));
  EXPECT_THAT(Get(daemon_, "/watch/sessions/s?after_sequence=5", AsAdmin(daemon_)),
              IsError(400, "out_of_range"));
  EXPECT_THAT(Get(daemon_, "/watch/%ff%", AsAdmin(daemon_)), IsError(400, "invalid_argument"));
}

TEST_F(ConnectTest, RevokingATokenEndsItsEvents) {
  v1::CreateTokenRequest create;
  create.set_role(v1::ROLE_READER);
  create.set_resource("sessions/s");
  const auto created = client_.Call<v1::CreateTokenResponse>(create).value();
  HttpClient http(daemon_.http_address());
  Events(http, "/watch/sessions/s", {{"authorization", "Bearer " + created.secret()}});
  v1::RevokeTokenRequest revoke;
  revoke.set_id(created.token().id());
  ASSERT_TRUE(client_.Call<v1::RevokeTokenResponse>(revoke).ok());
  std::string last;
  while (const auto event = http.ReceiveChunk()) last = *event;
  EXPECT_THAT(last, StartsWith("event: end\ndata: {\"error\":{\"code\":\"unauthenticated\""));
}

TEST(RoutingHeaders, TheClientSendsItsOwnerAndTheLogThatACallNames) {
  harness::Process balancer({{"node", "-e", R"js(
    const server = require('node:http2').createServer().on('stream', (stream, headers) => {
      console.error(headers['present-owner'], headers['present-log']);
      stream.respond({'content-type': 'application/grpc', 'grpc-status': 5}, {endStream: true});
    }).listen(0, '127.0.0.1', () => process.stdout.write(`127.0.0.1:${server.address().port}`)))js"}});
  ASSERT_TRUE(harness::Eventually([&] { return !balancer.out().empty(); }));
  const Client client = Client::Connect({.address = balancer.out(), .owner = "acme"}).value();
  v1::WatchRequest watch;
  watch.set_parent("persons/p/episodes/e");
  EXPECT_FALSE(StartTurn(client).ok());
  EXPECT_FALSE(client.Watch(watch, {}).ok());
  EXPECT_FALSE(StartTurn(client, "sessions/two\nlines").ok());
  EXPECT_EQ(balancer.err(), "acme sessions/s\nacme persons/p\nacme undefined\n");
}

TEST(Connect, AHeaderThatIsSentTwiceIsRefused) {
  const Daemon daemon;
  EXPECT_EQ(Post(daemon, kListSessions, "{}", {{"Present-Owner", "ann"}}).status, 200);
  EXPECT_THAT(
      Post(daemon, kListSessions, "{}", {{"Present-Owner", "ann"}, {"present-owner", "bob"}}),
      IsError(400, "invalid_argument"));
  EXPECT_THAT(Post(daemon, kListSessions, "{}", {{"Authorization", "Bearer " + daemon.token()}}),
              IsError(401, "unauthenticated"));
  EXPECT_THAT(Get(daemon, "/watch/sessions/s",
                  AsAdmin(daemon, {{"Present-Owner", "ann"}, {"present-owner", "bob"}})),
              IsError(400, "invalid_argument"));
}

TEST(Connect, OnlyRowsMayBeManyValuesInJsonOrInBinary) {
  const Daemon daemon;
  ASSERT_TRUE(StartTurn(daemon.Connect()).ok());
  const auto repeat = [](const std::string& item, int count) {
    std::string items;
    while (count-- > 0) items += item;
    return items;
  };
  const auto blocks = [&](int count) {
    return R"({"response":{"blocks":[)" + repeat("{},", count) + "{}]}}";
  };
  const std::string validate = "/present.v1.ContentService/Validate";
  const Headers binary{{"content-type", "application/proto"}};
  const std::string too_many = "the request holds over 100000 values";
  const double before = daemon.PeakMegabytes();
  EXPECT_THAT(Post(daemon, validate, blocks(600'000)).body, HasSubstr(too_many));
  EXPECT_THAT(Post(daemon, kPublish, blocks(600'000)).body, HasSubstr(too_many));
  v1::PublishRequest typed = Publication("c");
  for (int i = 0; i < 900'000; ++i) typed.mutable_response()->add_blocks();
  EXPECT_THAT(Post(daemon, kPublish, typed.SerializeAsString(), binary).body, HasSubstr(too_many));
  EXPECT_THAT(daemon, PeaksBelow(before + 64));
  for (const std::string& path : {validate, std::string("/present.v1.ContentService/Render")}) {
    EXPECT_THAT(Post(daemon, path, blocks(800'000)).body, HasSubstr("limit is 2097152"));
  }

  // Somewhat over the contract's limits, the refusal is the contract's.
  EXPECT_THAT(Post(daemon, validate, blocks(40'000)).body, HasSubstr("too_large"));
  EXPECT_THAT(
      Post(daemon, validate, R"({"argumentsJson":"[)" + repeat(R"(\"abc\",)", 180'000) + R"(1]"})")
          .body,
      HasSubstr("too_large"));

  const std::string rows = repeat(R"({"cells":[{"value":"1"}]},)", 60'000) + R"({"cells":[{}]})";
  const std::string append = "/present.v1.SessionService/AppendWork";
  const std::string work = fmt::format(R"({{"turn":"{}","requestId":"r","steps":[{{"result":)"
                                       R"({{"columns":[{{"name":"n"}}],"rows":[{}]}}}}]}})",
                                       kTurn, rows);
  // A worker reads large JSON, and its caller may go or run out of time meanwhile.
  HttpClient(daemon.http_address()).Send(HttpRequest("POST", append, AsAdmin(daemon), work));
  for (const char* timeout : {"5", "20", "80"}) {
    EXPECT_THAT(Post(daemon, append, work, {{"connect-timeout-ms", timeout}}).status,
                testing::AnyOf(200, 504));
  }
  const HttpReply stored = Post(daemon, append, work);
  EXPECT_EQ(stored.status, 200) << stored.body;
}

}  // namespace
}  // namespace present::e2e
