// Limits, metrics, the log and the status of a real daemon.
#include <re2/re2.h>
#include <sys/resource.h>

#include <list>
#include <set>
#include <thread>

#include "present/v1/content.pb.h"
#include "present/v1/person.pb.h"
#include "tests/access/fixture.h"
#include "tests/harness/log_check.h"

namespace present::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;

absl::Status Append(const Client& client, std::size_t bytes) {
  auto request = Json<v1::AppendTextRequest>("{turn: 'sessions/s/turns/t'}");
  request.set_request_id(client::NewId());
  request.set_text(std::string(bytes, 'x'));
  return client.CallOnce<v1::AppendTextResponse>(request).status();
}

// The value of one series, or -1.
double Metric(const Daemon& daemon, const std::string& series) {
  double value = -1;
  RE2::PartialMatch(Get(daemon, "/metrics").body,
                    "\npresentd_" + RE2::QuoteMeta(series) + " (\\S+)\n", &value);
  return value;
}

double Refusals(const Daemon& daemon, const std::string& limit) {
  return Metric(daemon, "limit_refusals_total{limit=\"" + limit + "\"}");
}

harness::Exit Ctl(const Daemon& daemon, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), harness::BuildPath("bin/presentctl"));
  return harness::Run({arguments, {{"PRESENTD_DATA_DIR", daemon.data_dir()}}});
}

TEST(Limits, OnlyTheMethodsThatTakeRowsTakeMoreThan8MiB) {
  Daemon daemon;
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  EXPECT_THAT(Append(client, 8 << 20), Fails(kResourceExhausted, "limit is 8388608"));
  EXPECT_EQ(Refusals(daemon, "request_size"), 1);
  auto bulk = Json<v1::AppendAnalyticsRequest>("{turn: 'sessions/s/turns/t'}");
  const std::string message = R"([{"systemMessage":{"text":{"parts":["x"]}}}])";
  bulk.set_messages_json(message + std::string((32 << 20) - message.size(), ' '));
  EXPECT_EQ(client.Call<v1::AppendAnalyticsResponse>(bulk).status(), absl::OkStatus());
  bulk.mutable_messages_json()->append(1 << 20, ' ');
  EXPECT_EQ(client.Call<v1::AppendAnalyticsResponse>(bulk).status().code(), kResourceExhausted);
}

TEST(Limits, StreamsAreLimitedForEachOwnerAndInAll) {
  Daemon daemon({.flags = {"--max-owner-streams", "2", "--max-streams", "3"}});
  for (const char* owner : {"a", "b"})
    ASSERT_TRUE(StartTurn(daemon.Connect({.owner = owner})).ok());
  std::list<Watch> watches;
  const auto open = [&](const char* owner) {
    return watches.emplace_back(daemon, daemon.token(), owner).began();
  };
  ASSERT_TRUE(open("a").ok() && open("a").ok());
  EXPECT_THAT(open("a"), Fails(kResourceExhausted, "--max-owner-streams"));
  EXPECT_TRUE(open("b").ok());
  EXPECT_THAT(open("b"), Fails(kResourceExhausted, "--max-streams"));
  EXPECT_EQ(Metric(daemon, "watchers"), 3);
  EXPECT_EQ(Refusals(daemon, "owner_streams") + Refusals(daemon, "streams"), 2);
  watches.pop_front();
  EXPECT_TRUE(harness::Eventually([&] { return open("a").ok(); }));
  watches.clear();
  EXPECT_TRUE(harness::Eventually([&] { return Metric(daemon, "open_streams") == 0; }));
}

TEST(Limits, ARateHoldsBackOneOwnerButNotItsRevocations) {
  Daemon daemon({.flags = {"--owner-rate", "2"}});
  const Client flooder = daemon.Connect({.owner = "flooder"});
  const auto leaked = Must(Create(flooder, "{role: 'ROLE_READER', whole_owner: true}"));
  absl::Status status;
  ASSERT_TRUE(harness::Eventually([&] { return !(status = StartTurn(flooder)).ok(); }));
  EXPECT_THAT(status, Fails(kResourceExhausted, "2 calls a second"));
  EXPECT_TRUE(StartTurn(daemon.Connect()).ok());
  for (int i = 0; i < 5; ++i) EXPECT_NE(Revoke(flooder, leaked).code(), kResourceExhausted);
  EXPECT_TRUE(harness::Eventually([&] { return StartTurn(flooder).ok(); }));
}

TEST(Limits, AStorageQuotaStopsNewContentUntilSomethingIsDeleted) {
  Daemon daemon({.flags = {"--owner-storage", "100KB"}});
  const Client full = daemon.Connect({.owner = "full"});
  const Client other = daemon.Connect();
  ASSERT_TRUE(StartTurn(full).ok() && StartTurn(other).ok());
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(Append(full, 20'000).ok());
  EXPECT_THAT(Append(full, 50'000), Fails(kResourceExhausted, "may store 100000 bytes"));
  EXPECT_TRUE(Append(other, 50'000).ok());
  daemon.Restart();
  ASSERT_TRUE(StartTurn(full).ok());
  EXPECT_THAT(Append(full, 50'000), Fails(kResourceExhausted, "--owner-storage"));

  std::string file;
  const auto keep = [&](const v1::ExportResponse& piece) {
    file += piece.jsonl();
    return absl::OkStatus();
  };
  ASSERT_TRUE(full.Export("sessions/s", keep).ok());
  EXPECT_THAT(full.Import("sessions/copy", [&] { return std::exchange(file, ""); }).status(),
              Fails(kResourceExhausted, "--owner-storage"));

  Must(full.Call<v1::EndTurnResponse>(
      Json<v1::EndTurnRequest>("{turn: 'sessions/s/turns/t', outcome: 'OUTCOME_FAILED'}")));
  Must(
      full.Call<v1::DeleteSessionResponse>(Json<v1::DeleteSessionRequest>("{name: 'sessions/s'}")));
  EXPECT_TRUE(
      harness::Eventually([&] { return StartTurn(full).ok() && Append(full, 50'000).ok(); }));
}

TEST(Limits, CallsThatWaitTheirTurnAreAllAnswered) {
  Daemon daemon;
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  {
    std::vector<std::jthread> threads(24);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        EXPECT_TRUE(Append(client, 1 << 20).ok());
        const auto search = Json<v1::SearchRequest>("{query: 'absent', view: 'VIEW_FULL'}");
        EXPECT_TRUE(client.CallOnce<v1::SearchResponse>(search).ok());
      });
    }
  }
  EXPECT_EQ(Metric(daemon, "queued_bytes"), 0);
  EXPECT_EQ(StatusOf(daemon).usage().bytes() >> 20, 24);
}

// One accepted response, one that needs repairs, and two refusals.
void PublishWellAndBadly(const Client& client) {
  ASSERT_TRUE(StartTurn(client).ok());
  for (const char* block :
       {kMarkdown, R"({"type":"Table","columns":["a"],"rows":[[1],[2]]})",
        R"({"type":"markdown","text":"x"},{"type":"chart"})", R"({"type":"made-up-by-a-model"})"}) {
    Must(client.Call<v1::PublishResponse>(Publication(client::NewId(), block)));
  }
  EXPECT_FALSE(StartTurn(client, "not-a-name").ok());
}

TEST(Metrics, CountCallsCommitsAndWhereTheModelGoesWrong) {
  Daemon daemon;
  PublishWellAndBadly(daemon.Connect({.owner = "a-tenant"}));
  for (const auto& [series, value] : std::map<std::string, double>{
           {R"(calls_total{code="OK",method="present.v1.SessionService/Publish"})", 4},
           {R"(calls_total{code="INVALID_ARGUMENT",method="present.v1.SessionService/StartTurn"})",
            1},
           {R"(call_duration_seconds_count{method="present.v1.SessionService/Publish"})", 4},
           {R"(commit_batch_writes_sum{store="sessions"})", 5},
           {R"(commit_duration_seconds_count{store="sessions"})", 5},
           {R"(commit_duration_seconds_count{store="persons"})", 0},
           {R"(responses_total{outcome="accepted"})", 2},
           {R"(responses_total{outcome="refused"})", 2},
           {R"(violations_total{block_type="chart",code="missing_field"})", 1},
           {R"(violations_total{block_type="",code="unknown_type"})", 1},
           {R"(repairs_total{block_type="table",code="made_text"})", 1},
           {R"(plugin_up{type="table"})", 1},
           {"ready", 1}}) {
    EXPECT_EQ(Metric(daemon, series), value) << series;
  }
  const std::string text = Get(daemon, "/metrics").body;
  EXPECT_THAT(text, Not(ContainsRegex("a-tenant|made-up|not-a-name")));

  const std::string docs = harness::ReadFile(harness::SourcePath("docs/observability.md"));
  std::set<std::string> served;
  std::set<std::string> documented;
  std::string name;
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, "# TYPE presentd_(\\w+)", &name);) {
    served.insert(name);
  }
  for (re2::StringPiece rest(docs); RE2::FindAndConsume(&rest, "`presentd_(\\w+)`", &name);) {
    documented.insert(name);
  }
  EXPECT_EQ(served, documented);

  if (!harness::IsOnPath("promtool")) GTEST_SKIP() << "promtool is not installed";
  const harness::Exit checked = harness::Run({{"promtool", "check", "metrics"}, {}, text});
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
}

TEST(Readiness, IsLostWhileTheFilesCannotGrow) {
  Daemon daemon;
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  EXPECT_EQ(Get(daemon, "/readyz").status, 200);
  rlimit size{1 << 20, RLIM_INFINITY};
  ASSERT_EQ(prlimit(daemon.pid(), RLIMIT_FSIZE, &size, nullptr), 0);
  EXPECT_TRUE(harness::Eventually([&] {
    return !Append(client, 1 << 20).ok() && Get(daemon, "/readyz").status == 503 &&
           Metric(daemon, "ready") == 0 && Ctl(daemon, {"status"}).status == 1;
  }));
  EXPECT_EQ(Get(daemon, "/healthz").status, 200);
  EXPECT_GE(Metric(daemon, "commit_failures_total{store=\"sessions\"}"), 1);
  size.rlim_cur = RLIM_INFINITY;
  ASSERT_EQ(prlimit(daemon.pid(), RLIMIT_FSIZE, &size, nullptr), 0);
  EXPECT_TRUE(Append(client, 1 << 20).ok());
  EXPECT_TRUE(harness::Eventually([&] { return Get(daemon, "/readyz").status == 200; }));
}

TEST(Log, CarriesTheTraceparentOfSampledAndRefusedCalls) {
  Daemon daemon({.flags = {"--log-level", "info"}});
  const auto call = [&](const std::string& token, char id, const std::string& flags) {
    const std::string trace = fmt::format("00-{}-00f067aa0ba902b7-{}", std::string(32, id), flags);
    harness::ConnectCall(daemon.http_address(), "/present.v1.AdminService/GetCaller", "",
                         {{"authorization", "Bearer " + token}, {"traceparent", trace}})
        .Next()
        .IgnoreError();
    return HasSubstr("\"traceparent\":\"" + trace + "\"");
  };
  const auto sampled = call(daemon.token(), '1', "01");
  const auto unsampled = call(daemon.token(), '2', "00");
  const auto refused = call("wrong", '3', "00");
  const auto malformed = call("wrong", 'z', "01");
  const bool has_grpcurl = harness::IsOnPath("grpcurl");
  const std::string over_grpc = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
  if (has_grpcurl) {
    harness::Run({{"grpcurl", "-plaintext", "-rpc-header", "traceparent: " + over_grpc,
                   daemon.address(), "present.v1.AdminService/GetCaller"}});
  }
  const std::string log = daemon.Stop().err;
  EXPECT_THAT(log, AllOf(sampled, refused, Not(unsampled), Not(malformed)));
  if (!has_grpcurl) GTEST_SKIP() << "grpcurl is not installed";
  EXPECT_THAT(log, HasSubstr(over_grpc));
}

TEST(Log, TheCheckOfEveryTestsDaemonFindsEachKindOfLeak) {
  Daemon daemon;
  const Client client = daemon.Connect();
  const std::string token =
      Must(Create(client, "{role: 'ROLE_ADMIN', whole_owner: true}")).secret();
  const std::string lease =
      Must(client.Call<v1::StartEpisodeResponse>(Json<v1::StartEpisodeRequest>(
               "{episode: 'persons/p/episodes/e', worker: 'w', input_text: 'my diagnosis'}")))
          .lease_token();
  const std::string log = daemon.Stop().err;
  EXPECT_EQ(harness::FindLeak(log, daemon.data_dir()), "");
  for (const std::string& leak :
       std::vector<std::string>{token, lease, daemon.token(), "my diagnosis", R"({\"a\": 1})"}) {
    const std::string line = R"({"message":"cannot use )" + leak + R"("})";
    EXPECT_EQ(harness::FindLeak(log + line, daemon.data_dir()), line);
  }
}

TEST(Status, FitsOneScreen) {
  Daemon daemon({.flags = {"--disable-type", "map"}});
  PublishWellAndBadly(daemon.Connect());
  const Watch watch(daemon, daemon.token());
  const harness::Exit status = Ctl(daemon, {"status"});
  EXPECT_EQ(status.status, 0) << status.err;
  EXPECT_LE(std::ranges::count(status.out, '\n'), 24);
  for (const char* part :
       {"is ready", "1 Session and 0 Persons of 1 owner", "1 of 50000, with 1 watch",
        "9 ready, map disabled", "1 INVALID_ARGUMENT", "2 accepted, 2 refused",
        "1 missing_field in chart", "1 made_text in table"}) {
    EXPECT_THAT(status.out, HasSubstr(part));
  }
  EXPECT_TRUE(Json<v1::GetStatusResponse>(Ctl(daemon, {"status", "--json"}).out).ready());
}

TEST(Status, OwnersAndStuckRunsPageOverBothStores) {
  Daemon daemon;
  for (const char* turn : {"sessions/s/turns/1", "sessions/s2/turns/1"}) {
    for (const char* owner : {"a", "c"})
      ASSERT_TRUE(StartTurn(daemon.Connect({.owner = owner}), turn).ok());
  }
  for (const char* owner : {"b", "c"}) {
    Must(daemon.Connect({.owner = owner})
             .Call<v1::StartEpisodeResponse>(Json<v1::StartEpisodeRequest>(
                 "{episode: 'persons/p/episodes/e', worker: 'w', lease_duration: '3600s'}")));
  }
  Must(daemon.Connect({.owner = "c"})
           .Call<v1::EndTurnResponse>(Json<v1::EndTurnRequest>(
               "{turn: 'sessions/s/turns/1', outcome: 'OUTCOME_FAILED'}")));
  const Client client = daemon.Connect();
  for (const int size : {1, 2, 100}) {
    std::vector<std::string> seen;
    const auto add_owners = [&](const v1::ListOwnersResponse& page) {
      EXPECT_LE(page.owners_size(), size);
      for (const v1::Owner& owner : page.owners()) {
        seen.push_back(fmt::format("{} {} {}", owner.name(), owner.usage().sessions(),
                                   owner.usage().persons()));
      }
      return true;
    };
    const auto add_runs = [&](const v1::ListStuckRunsResponse& page) {
      EXPECT_LE(page.runs_size(), size);
      for (const auto& stuck : page.runs())
        seen.push_back(stuck.owner() + " " + stuck.run().name());
      return true;
    };
    const std::string page = fmt::format("{{page_size: {}", size);
    EXPECT_TRUE(client
                    .ForEachPage<v1::ListOwnersResponse>(Json<v1::ListOwnersRequest>(page + "}"),
                                                         add_owners)
                    .ok());
    EXPECT_TRUE(client
                    .ForEachPage<v1::ListStuckRunsResponse>(
                        Json<v1::ListStuckRunsRequest>(page + ", silent_for: '0s'}"), add_runs)
                    .ok());
    EXPECT_THAT(seen, ElementsAre("a 2 0", "b 0 1", "c 2 1", "a sessions/s2/turns/1",
                                  "a sessions/s/turns/1", "b persons/p/episodes/e",
                                  "c sessions/s2/turns/1", "c persons/p/episodes/e"));
  }
  for (const char* token : {"a", " ", "a 1.2.3.4.5"}) {
    v1::ListStuckRunsRequest request;
    request.set_page_token(token);
    EXPECT_THAT(client.Call<v1::ListStuckRunsResponse>(request).status(),
                Fails(kInvalidArgument, "page_token"));
  }
  EXPECT_THAT(Ctl(daemon, {"owners"}).out, ContainsRegex("c[^a-z0-9]+2[^0-9]+1"));
  EXPECT_THAT(Ctl(daemon, {"stuck"}).err, HasSubstr("No run is stuck"));
  EXPECT_TRUE(harness::Eventually([&] {
    return Ctl(daemon, {"stuck", "--silent-for", "1s"}).out.find("persons/p") != std::string::npos;
  }));
}

}  // namespace
}  // namespace present::e2e
