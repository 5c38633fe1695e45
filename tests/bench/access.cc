// The gate: what it costs a call, minting tokens, and one owner's calls during another's flood.

#include <fmt/core.h>

#include <atomic>
#include <future>
#include <thread>

#include "daemon/access/keyring.h"
#include "daemon/run/logs.h"
#include "daemon/server/gate.h"
#include "daemon/server/limits.h"
#include "daemon/server/metrics.h"
#include "daemon/server/quota.h"
#include "daemon/store/sqlite_store.h"
#include "present/v1/admin.pb.h"
#include "present/v1/session.pb.h"
#include "tests/bench/load.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {
namespace {

using namespace std::chrono_literals;

// A call that never has to wait.
struct Inline final : server::Visitor {
  void Post(absl::AnyInvocable<void()>) override { Require(false, "a call that does not wait"); }
  void End(const absl::Status&) override {}
};

void MeasureGate(Report& report) {
  const harness::TempDir folder;
  const auto now = [] {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  };
  const auto logs = Require(store::OpenSqlite(folder.path() / "logs.db", now));
  const auto tokens = Require(store::OpenSqliteTokens(folder.path() / "tokens.db"));
  const run::Stores stores{*logs, *logs};
  const std::string admin(32, 'a');
  access::Keyring keyring(*tokens, admin, now);
  const auto metrics = server::Metrics::Create();
  server::Limits limits({}, *metrics);
  server::Quota quota(0, stores, *metrics);
  const std::vector<server::Method> methods{{.path = "/present.v1.SessionService/Publish",
                                             .rule = access::Rule::kSessionWriters,
                                             .work = server::Work::kAppend,
                                             .unary = [](auto&&...) {}}};
  const auto gate = server::Gate::Create({keyring, limits, quota, *metrics}, methods);

  std::promise<std::string> minted;
  keyring.Mint({.role = v1::ROLE_SESSION_WRITER, .resource = "sessions"},
               [&](absl::StatusOr<std::string> secret, const store::Token&) {
                 keyring.LookUp(Require(secret), [&, secret](auto) { minted.set_value(*secret); });
               });
  for (const auto& [kind, secret] :
       {std::pair("admin.token", admin), {"a writer's token", minted.get_future().get()}}) {
    constexpr int kCalls = 50'000;
    const std::string header = "Bearer " + secret;
    const auto require = [](const absl::Status& status) { Require(status); };
    Inline visitor;
    const double milliseconds = MedianMilliseconds(5, [&] {
      for (int i = 0; i < kCalls; ++i) {
        const std::shared_ptr<server::Pass> pass = gate->Open(methods[0], visitor);
        pass->Admit({header, "tenant"}, require);
        pass->Take(1500, require);
        pass->Finish(absl::OkStatus());
      }
    });
    report.Figure(fmt::format("the gate with {}, µs a call", kind), milliseconds * 1000 / kCalls,
                  Target{Target::kAtMost, 2});
  }
}

// Keeps `lanes` calls in flight while `more` holds, and gives how many it made.
template <class Reply, class Next>
double Flood(const harness::Daemon& daemon, int lanes, const std::function<bool()>& more,
             Next next) {
  std::vector<Reply> replies(lanes);
  int calls = 0;
  Load(daemon).Run(lanes, [&](int lane) -> std::optional<Load::Call> {
    if (!more()) return std::nullopt;
    return Load::Call{&next(++calls), &replies[lane]};
  });
  return calls;
}

void MeasureMinting(Report& report, const harness::Daemon& daemon) {
  v1::CreateTokenRequest request;
  request.set_role(v1::ROLE_READER);
  request.set_resource("sessions/s");
  request.mutable_ttl()->set_seconds(900);
  for (const int lanes : {1, 64}) {
    const Clock::time_point start = Clock::now();
    const double calls = Flood<v1::CreateTokenResponse>(
        daemon, lanes, [&] { return Clock::now() < start + 1s; },
        [&](int) -> const client::Message& { return request; });
    report.Figure(fmt::format("tokens minted a second, {} in flight", lanes),
                  calls * 1000 / MillisecondsSince(start));
  }
}

v1::PublishRequest StartPublishing(const client::Client& client) {
  v1::StartTurnRequest start;
  start.set_turn("sessions/s/turns/1");
  Require(client.Call<v1::StartTurnResponse>(start));
  v1::PublishRequest publish;
  publish.set_turn(start.turn());
  publish.set_arguments_json(harness::ReadFile(CasePath("typical")));
  return publish;
}

// Times `call` for the flooding owner and for another.
template <class Reply, class Next, class Call>
void MeasureFlood(Report& report, std::string_view what, const harness::Daemon& daemon, int lanes,
                  Next next, Call call) {
  const client::Client flooder = daemon.ConnectTcp();
  const client::Client other = daemon.ConnectTcp({.owner = "other"});
  std::atomic<bool> flooding = true;
  auto flood = std::async(std::launch::async, [&] {
    Flood<Reply>(
        daemon, lanes, [&] { return flooding.load(); }, next);
  });
  // Ends the flood after an exception too.
  const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> end(
      &flooding, [](std::atomic<bool>* flag) { *flag = false; });
  std::this_thread::sleep_for(500ms);
  const double of_other = MedianMilliseconds(15, [&] { call(other); });
  const double of_flooder = MedianMilliseconds(3, [&] { call(flooder); });
  flooding = false;
  flood.get();
  report.Compare(what, of_other, of_flooder);
}

}  // namespace

void MeasureAccess(Report& report) {
  report.Section("Access");
  MeasureGate(report);
  const Server server;
  const harness::Daemon& daemon = server.daemon();
  MeasureMinting(report, daemon);

  report.Section("A call during one owner's flood, median ms", "other", "flooder");
  StartPublishing(daemon.Connect({.owner = "other"}));
  const v1::PublishRequest publish = StartPublishing(daemon.Connect());
  MeasureFlood<v1::PublishResponse>(
      report, "Publish, with 4,000 of them in flight", daemon, 4000,
      [request = publish](int call) mutable -> const client::Message& {
        request.set_call_id(std::to_string(call));
        return request;
      },
      [request = publish](const client::Client& client) mutable {
        request.set_call_id(client::NewId());
        Require(client.Call<v1::PublishResponse>(request));
      });
  v1::SearchRequest search;
  search.set_query("a phrase that is nowhere");
  MeasureFlood<v1::SearchResponse>(
      report, "ListSessions, with 64 searches in flight", daemon, 64,
      [&](int) -> const client::Message& { return search; },
      [](const client::Client& client) {
        Require(client.Call<v1::ListSessionsResponse>(v1::ListSessionsRequest()));
      });
}

}  // namespace present::bench
