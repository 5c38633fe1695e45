// The HTTP port itself: connections, limits, hosts, origins and the viewer's files.
#include <deque>

#include "present/v1/admin.pb.h"
#include "tests/http/fixture.h"

namespace present::e2e {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;

// The head of a call whose body is still to come.
std::string HeadOf(const Daemon& daemon, Headers headers) {
  return HttpRequest("POST", kListSessions, AsAdmin(daemon, std::move(headers)));
}

TEST(Port, ServesProbesWithoutATokenAndIsNotShared) {
  const Daemon daemon;
  for (const char* path : {"/healthz", "/readyz?verbose"})
    EXPECT_EQ(Get(daemon, path).body, "ok\n");
  EXPECT_THAT(Get(daemon, "/metrics").body, HasSubstr("presentd_ready 1"));
  EXPECT_THAT(RefusalOf({"--http-listen", daemon.http_address()}),
              HasSubstr("cannot listen on " + daemon.http_address()));
}

TEST(Port, OneConnectionTakesRequestsInEveryFraming) {
  const Daemon daemon;
  HttpClient http(daemon.http_address());
  const std::string call = HttpRequest("POST", kListSessions, AsAdmin(daemon), "{}");
  http.Send(call + HttpRequest("POST", kListSessions, {}, "refused") + call);
  for (const int status : {200, 415, 200}) EXPECT_EQ(http.Receive().status, status);

  for (const char c : HeadOf(daemon, {{"transfer-encoding", "chunked"}}) +
                          "1;x=y\r\n{\r\n1\r\n}\r\n0\r\nx-trailer: 1\r\n\r\n") {
    http.Send({&c, 1});
  }
  EXPECT_EQ(http.Receive().body, "{}");

  const std::string large = std::string(3 << 20, ' ') + "{}";
  EXPECT_EQ(http.Fetch(HeadOf(daemon, {{"content-length", std::to_string(large.size())},
                                       {"expect", "100-continue"}}))
                .status,
            100);
  EXPECT_EQ(http.Fetch(large).body, "{}");

  http.Send(HttpRequest("HEAD", "/healthz", {{"connection", "close"}}));
  EXPECT_THAT(http.ReceiveRest(),
              AllOf(HasSubstr("Content-Length: 3\r\n"), testing::EndsWith("\r\n\r\n")));
}

TEST(Port, AnHttp10ProxyGetsAStreamWithoutChunks) {
  const Daemon daemon;
  ASSERT_TRUE(StartTurn(daemon.Connect()).ok());
  std::string request = HttpRequest("POST", "/present.v1.ArchiveService/Export",
                                    AsAdmin(daemon, {{"content-type", "application/connect+json"}}),
                                    harness::Envelope(R"({"name":"sessions/s"})"));
  HttpClient http(daemon.http_address());
  EXPECT_FALSE(http.Fetch(request.replace(request.find("HTTP/1.1"), 8, "HTTP/1.0"))
                   .headers.contains("transfer-encoding"));
  EXPECT_THAT(http.ReceiveRest(), testing::EndsWith(std::string("\x02\0\0\0\x02{}", 7)));
}

TEST(Port, WhatIsNotOneClearRequestEndsItsConnection) {
  const Daemon daemon;
  const std::string chunked = HeadOf(daemon, {{"transfer-encoding", "chunked"}});
  for (const std::string& request : {
           std::string("hello\r\n\r\n"),
           std::string("GET /healthz HTTP/1.1\r\n\r\n"),
           std::string("GET /healthz HTTP/1.1\r\nHost: localhost\r\nHost: localhost\r\n\r\n"),
           HeadOf(daemon, {{"content-length", "2"}, {"transfer-encoding", "chunked"}}),
           HeadOf(daemon, {{"transfer-encoding", "gzip"}}),
           chunked + "zz\r\n",
           chunked + "1;" + std::string(100'000, 'x'),
       }) {
    HttpClient http(daemon.http_address());
    EXPECT_THAT(http.Fetch(request), IsError(400, "invalid_argument")) << request.substr(0, 300);
    EXPECT_EQ(http.ReceiveRest(), "");
  }
}

TEST(Port, AnOversizedOrUnauthorisedRequestIsRefusedUnread) {
  const Daemon daemon;
  EXPECT_THAT(Fetch(daemon, HeadOf(daemon, {{"content-length", "99999999999"}})),
              IsError(429, "resource_exhausted"));
  EXPECT_THAT(Fetch(daemon, HeadOf(daemon, {{"content-length", "9"}, {"authorization", ""}})),
              IsError(401, "unauthenticated"));
  EXPECT_THAT(Get(daemon, "/healthz", {{"cookie", std::string(40'000, 'x')}}),
              IsError(431, "resource_exhausted"));
  // A client that sends it all before it reads still gets the answer.
  EXPECT_THAT(Fetch(daemon, HeadOf(daemon, {{"transfer-encoding", "chunked"}}) + "fffffff\r\n" +
                                std::string(12 << 20, ' ')),
              IsError(429, "resource_exhausted"));
}

TEST(Port, UnfinishedUploadsAreBoundedForEachOwner) {
  const Daemon daemon;
  const std::string body(8 << 20, ' ');
  const std::string head = HeadOf(daemon, {{"content-length", std::to_string(body.size())}});
  const auto upload = [&](const char* owner) {
    return Post(daemon, kListSessions, body.substr(0, 1 << 20), {{"present-owner", owner}}).status;
  };
  std::deque<HttpClient> stalled;
  for (int i = 0; i < 16; ++i) {
    stalled.emplace_back(daemon.http_address()).Send(head + body.substr(1));
  }
  EXPECT_TRUE(harness::Eventually([&] {
    if (upload("default") == 429) return true;
    // That one may have taken the place of one that was still arriving.
    stalled.emplace_back(daemon.http_address()).Send(head + body.substr(1));
    return false;
  }));
  EXPECT_EQ(upload("other"), 200);
  EXPECT_EQ(Post(daemon, kListSessions, "{}").status, 200);
  stalled.clear();
  EXPECT_TRUE(harness::Eventually([&] { return upload("default") == 200; }));
}

TEST(Port, SlowClientsTimeOutButAQuietWatchDoesNot) {
  const Daemon daemon({.flags = {"--http-timeout", "700ms"}});
  const std::string events = HttpRequest("GET", "/watch/sessions/s", AsAdmin(daemon));
  const std::string start_of_body = HeadOf(daemon, {{"content-length", "2"}}) + "{";
  HttpClient watch(daemon.http_address());
  ASSERT_EQ(watch.Fetch(events).status, 200);
  ASSERT_TRUE(watch.ReceiveChunk());
  HttpClient body(daemon.http_address());
  body.Send(start_of_body);
  HttpClient head(daemon.http_address());
  head.Send("GET /hea");
  HttpClient silent(daemon.http_address());
  HttpClient idle(daemon.http_address());
  EXPECT_EQ(idle.Fetch(HttpRequest("GET", "/healthz")).status, 200);

  EXPECT_THAT(body.Receive(), IsError(504, "deadline_exceeded"));
  EXPECT_THAT(head.Receive(), IsError(408, "deadline_exceeded"));
  EXPECT_EQ(silent.ReceiveRest() + idle.ReceiveRest(), "");
  ASSERT_TRUE(StartTurn(daemon.Connect()).ok());
  EXPECT_THAT(watch.ReceiveChunk().value(), HasSubstr("data: {"));
}

TEST(Port, SilentConnectionsGiveWayToNewOnesAndToWatches) {
  const Daemon daemon({.flags = {"--http-timeout", "1h"},
                       .program = {"prlimit", "--nofile=200", harness::BuildPath("bin/presentd")}});
  HttpClient watch(daemon.http_address());
  ASSERT_EQ(watch.Fetch(HttpRequest("GET", "/watch/sessions/s", AsAdmin(daemon))).status, 200);
  ASSERT_TRUE(watch.ReceiveChunk());
  std::deque<HttpClient> silent;
  for (int i = 0; i < 300; ++i) silent.emplace_back(daemon.http_address());
  EXPECT_EQ(Get(daemon, "/healthz").status, 200);
  EXPECT_EQ(silent.front().ReceiveRest(), "");
  ASSERT_TRUE(StartTurn(daemon.Connect()).ok());
  EXPECT_THAT(watch.ReceiveChunk().value(), HasSubstr("data: {"));
}

TEST(Port, OnlyOurHostsAreServed) {
  const Daemon daemon(
      {.flags = {"--allow-host", "Inner.test", "--public-url", "https://chat.test/present"}});
  for (const char* host :
       {"localhost:1", "127.0.0.1", "[::1]:7451", "inner.TEST:80", "chat.test"}) {
    EXPECT_EQ(Get(daemon, "/healthz", {{"host", host}}).status, 200) << host;
  }
  for (const char* host : {"other.test", "localhost.other.test", "127.0.0.1.other.test",
                           "192.0.2.1", "x.chat.test", ""}) {
    EXPECT_THAT(Post(daemon, kListSessions, "{}", {{"host", host}}),
                IsError(403, "permission_denied"))
        << host;
  }
  EXPECT_EQ(daemon.Connect().Call<v1::GetStatusResponse>(v1::GetStatusRequest())->viewer_url(),
            "https://chat.test/present/");
}

TEST(Port, OnlyListedOriginsCrossOver) {
  const Daemon daemon({.flags = {"--allow-origin", "HTTPS://App.test:443/,http://localhost:5173"}});
  const Headers listed = {{"origin", "https://app.test"}};
  HttpReply preflight = Fetch(daemon, HttpRequest("OPTIONS", kPublish, listed));
  EXPECT_EQ(preflight.status, 204);
  EXPECT_THAT(preflight.headers["access-control-allow-headers"],
              AllOf(HasSubstr("authorization"), HasSubstr("present-owner"),
                    HasSubstr("present-log"), HasSubstr("last-event-id")));
  for (HttpReply reply :
       {preflight, Post(daemon, kListSessions, "{}", listed), Post(daemon, kPublish, "x", listed),
        Get(daemon, "/watch/sessions/s", AsAdmin(daemon, listed)), Get(daemon, "/a.js", listed)}) {
    EXPECT_EQ(reply.headers["access-control-allow-origin"], "https://app.test");
  }
  for (const char* origin :
       {"http://app.test", "https://app.test.other.test", "null", "http://localhost:5174"}) {
    HttpReply reply = Post(daemon, kListSessions, "{}", {{"origin", origin}});
    EXPECT_THAT(reply, IsError(403, "permission_denied")) << origin;
    EXPECT_FALSE(reply.headers.contains("access-control-allow-origin"));
  }
  EXPECT_EQ(Post(daemon, kListSessions, "{}", {{"origin", "http://localhost"}}).status, 200);
  for (const char* origin : {"*", "app.test", "https://*.test", "https://app.test/page"}) {
    EXPECT_THAT(RefusalOf({"--allow-origin", origin}), HasSubstr("--allow-origin must be like"));
  }
}

TEST(Port, ServesTheViewerFromBesideTheBinaryAndNothingElse) {
  const harness::TempDir root;
  const fs::path viewer = root.path() / "share/presentd/viewer";
  harness::WriteFile(viewer / "index.html", "<p>");
  harness::WriteFile(viewer / "chunks/a-1.js", "1");
  harness::WriteFile(viewer / "../secret.js", "2");
  fs::create_directory(root.path() / "bin");
  fs::copy(harness::BuildPath("bin/presentd"), root.path() / "bin");
  Daemon daemon({.environment = {{"PRESENTD_BUILT_IN_PLUGIN_DIR",
                                  harness::BuildPath("lib/presentd/plugins")}},
                 .program = {root.path() / "bin/presentd"}});
  HttpReply page = Get(daemon, "/?x");
  EXPECT_EQ(page.body, "<p>");
  EXPECT_THAT(page.headers["content-security-policy"],
              AllOf(HasSubstr("script-src 'self';"), Not(HasSubstr("unsafe"))));
  HttpReply chunk = Get(daemon, "/chunks/a-1.js");
  EXPECT_THAT(chunk.headers["content-type"], HasSubstr("text/javascript"));
  const Headers cached = {{"if-none-match", chunk.headers["etag"]}};
  EXPECT_EQ(Get(daemon, "/chunks/a-1.js", cached).status, 304);
  harness::WriteFile(viewer / "chunks/a-1.js", "12");
  EXPECT_EQ(Get(daemon, "/chunks/a-1.js", cached).body, "12");
  for (const std::string& path :
       {std::string("/../secret.js"), std::string("/%2e%2e/secret.js"), std::string("/chunks"),
        "/" + (viewer.parent_path() / "secret.js").string()}) {
    EXPECT_EQ(Get(daemon, path).status, 404) << path;
  }

  EXPECT_EQ(Get(daemon, "/config.json").body, R"({"imageHosts":null})");
  daemon.Restart({"--image-hosts", "*.cdn.test, bücher.test:8443"});
  EXPECT_EQ(Get(daemon, "/config.json").body,
            R"({"imageHosts":["*.cdn.test","bücher.test:8443"]})");
}

}  // namespace
}  // namespace present::e2e
