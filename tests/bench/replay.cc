// Replay, fan-out and idle watchers over gRPC, against the Node service.

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <deque>
#include <thread>

#include "present/v1/session.pb.h"
#include "tests/bench/load.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"
#include "tests/bench/replay_load.h"
#include "tests/harness/http.h"

namespace present::bench {
namespace {

constexpr char kSession[] = "sessions/s";
constexpr char kTurn[] = "sessions/s/turns/1";
constexpr int kResponses = 10'000;
constexpr int kWatchers = 1000;
constexpr int kIdleWatchers = 10'000;

// A server with one open turn.
class Side {
 public:
  explicit Side(harness::DaemonOptions options = {}) : server_(std::move(options)) {
    v1::StartTurnRequest start;
    start.set_turn(kTurn);
    Require(daemon().ConnectTcp().Call<v1::StartTurnResponse>(start));
    publish_.set_turn(kTurn);
    publish_.set_arguments_json(harness::ReadFile(CasePath("typical")));
  }

  const harness::Daemon& daemon() const { return server_.daemon(); }
  std::int64_t head() const { return head_; }

  const v1::PublishRequest& NextPublish() {
    publish_.set_call_id(fmt::format("call_{}", ++head_));
    return publish_;
  }

  void Fill() {
    std::vector<v1::PublishResponse> replies(64);
    Load(daemon()).Run(static_cast<int>(replies.size()), [&](int lane) {
      return head_ > kResponses ? std::nullopt
                                : std::optional(Load::Call{&NextPublish(), &replies[lane]});
    });
  }

  // Parses one entry in full, and gives what its response takes on the wire.
  std::int64_t CheckedResponseBytes(v1::Form form) const {
    v1::ListEntriesRequest request;
    request.set_parent(kSession);
    request.set_form(form);
    request.set_page_size(2);
    const auto page = Require(daemon().ConnectTcp().Call<v1::ListEntriesResponse>(request));
    Require(page.entries_size() == 2, "a page of two");
    const v1::Entry& entry = page.entries(1);
    Require(entry.run() == kTurn && entry.has_time() && !entry.cursor().empty() &&
                !entry.text().empty() &&
                (entry.response().summary() == entry.text() ||
                 entry.response_json().find(entry.text()) != std::string::npos),
            "an entry with its response");
    return static_cast<std::int64_t>(entry.has_response() ? entry.response().ByteSizeLong()
                                                          : entry.response_json().size());
  }

 private:
  Server server_;
  v1::PublishRequest publish_;
  std::int64_t head_ = 1;
};

v1::WatchRequest WatchAfter(std::int64_t sequence, v1::Form form = v1::FORM_JSON) {
  v1::WatchRequest request;
  request.set_parent(kSession);
  request.set_form(form);
  request.set_after_sequence(sequence);
  return request;
}

// Times some work, and what it costs both processes.
struct Costs {
  void Add(const Side& side, const std::function<void()>& work) {
    const double server_before = CpuMicroseconds(side.daemon().pid());
    const double generator_before = CpuMicroseconds(getpid());
    milliseconds.push_back(Milliseconds(work));
    generator_cpu.push_back(CpuMicroseconds(getpid()) - generator_before);
    server_cpu.push_back(CpuMicroseconds(side.daemon().pid()) - server_before);
  }

  Samples milliseconds, server_cpu, generator_cpu;
};

void CompareCpu(Report& report, const Costs& first, const Costs& second, int count,
                std::string_view unit) {
  report.Compare(fmt::format("  the server's CPU, µs {}", unit), Median(first.server_cpu) / count,
                 Median(second.server_cpu) / count);
  report.Compare(fmt::format("  the load generator's CPU, µs {}", unit),
                 Median(first.generator_cpu) / count, Median(second.generator_cpu) / count);
}

// The whole Session, once in each way.
struct Replays {
  void Add(const Side& side, v1::Form form) {
    const std::int64_t bytes = kResponses * side.CheckedResponseBytes(form);
    Readers readers(side.daemon(), 1);
    v1::ListEntriesRequest request;
    request.set_parent(kSession);
    request.set_form(form);
    request.set_page_size(1000);
    listed.Add(side, [&] {
      const Tally tally = readers.List(request);
      Require(tally.sequence == side.head() && tally.response_bytes >= bytes, "every response");
    });
    watched.Add(side, [&] { readers.AddWatchers(WatchAfter(0, form), 1); });
    Require(readers.response_bytes() >= bytes, "every response before the bookmark");
  }

  Costs listed, watched;
};

double Rate(const Costs& costs) { return kResponses * 1000 / Median(costs.milliseconds); }

void MeasureLongSession(Report& report, Side& ours, Side& node) {
  ours.Fill();
  node.Fill();
  Replays json, typed, peer;
  for (int round = 0; round < 7; ++round) {
    json.Add(ours, v1::FORM_JSON);
    typed.Add(ours, v1::FORM_TYPED);
    peer.Add(node, v1::FORM_JSON);
  }
  const auto compare = [&](const Replays& first, const Replays& second, Target target) {
    report.Compare("ListEntries, entries/s", Rate(first.listed), Rate(second.listed), target);
    CompareCpu(report, first.listed, second.listed, kResponses, "an entry");
    report.Compare("Watch, entries/s", Rate(first.watched), Rate(second.watched), target);
  };
  report.Section("Replay of 10,000 × typical.json in JSON form", "presentd", "Node");
  compare(json, peer, {Target::kAtLeast, 3});
  report.Section("The same, by form", "JSON", "typed");
  compare(json, typed, {Target::kAtMost, 2});
}

// From the start of a Publish until the last watcher has its entry.
class FanOut {
 public:
  FanOut(Side& side, int connections) : side_(side), readers_(side.daemon(), connections) {
    readers_.AddWatchers(WatchAfter(side.head()), kWatchers);
  }

  void Publish(int times) {
    const std::int64_t bytes = side_.CheckedResponseBytes(v1::FORM_JSON) * kWatchers * times;
    const std::int64_t bytes_before = readers_.response_bytes();
    for (int i = 0; i < times; ++i) {
      costs.Add(side_, [&] { readers_.Publish(side_.NextPublish()); });
      // Lets the server finish with this one.
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    Require(readers_.response_bytes() - bytes_before >= bytes, "every response at every watcher");
  }

  Costs costs;

 private:
  Side& side_;
  Readers readers_;
};

void MeasureFanOut(Report& report, Side& ours, Side& node) {
  report.Section("One Publish to the last of 1,000 watchers", "Node", "presentd");
  for (const int connections : {1, kWatchers}) {
    FanOut first(node, connections);
    FanOut second(ours, connections);
    for (int round = 0; round < 5; ++round) {
      first.Publish(8);
      second.Publish(8);
    }
    report.Compare(connections == 1 ? "on one connection, ms" : "each on its own connection, ms",
                   Median(first.costs.milliseconds), Median(second.costs.milliseconds),
                   Target{Target::kAtLeast, 2});
    CompareCpu(report, first.costs, second.costs, kWatchers, "a watcher");
  }
  report.Figure("  the floor: a bare send of the response on each, ms",
                BareFanOutMilliseconds(kWatchers, ours.CheckedResponseBytes(v1::FORM_JSON)));
}

double KilobytesEach(const Side& side, double megabytes_before) {
  return (side.daemon().PeakMegabytes() - megabytes_before) * (1 << 20) / 1000 / kIdleWatchers;
}

void MeasureIdleWatchers(Report& report) {
  constexpr Target kTarget{Target::kAtMost, 50};
  report.Section("Memory for each of 10,000 idle watchers, each of another Session, KB");
  for (const int connections : {100, kIdleWatchers}) {
    const Side side;
    const double before = side.daemon().PeakMegabytes();
    Readers readers(side.daemon(), connections);
    for (int i = 0; i < kIdleWatchers; ++i) {
      v1::WatchRequest request;
      request.set_parent(fmt::format("sessions/{}", i));
      readers.AddWatchers(request, 1);
    }
    report.Figure(connections == 100 ? "gRPC, 100 on a connection" : "gRPC, each on its own",
                  KilobytesEach(side, before), kTarget);
  }
  const Side side;
  const double before = side.daemon().PeakMegabytes();
  const harness::Headers headers{{"Authorization", "Bearer " + side.daemon().token()}};
  std::deque<harness::HttpClient> clients;
  for (int i = 0; i < kIdleWatchers; ++i) {
    harness::HttpClient& client = clients.emplace_back(side.daemon().http_address());
    const std::string target = fmt::format("/watch/sessions/{}", i);
    Require(client.Fetch(harness::HttpRequest("GET", target, headers)).status == 200 &&
                client.ReceiveChunk().value_or("").find("bookmark") != std::string::npos,
            "a stream of events");
  }
  report.Figure("Server-Sent Events", KilobytesEach(side, before), kTarget);
}

}  // namespace

void MeasureReplay(Report& report) {
  // Each watcher may have a connection.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const harness::TempDir folder;
  Side ours;
  Side node({.flags = {"--schema", WriteToolSchema(folder.path())},
             .program = {"node", harness::SourcePath("tests/bench/peer/service.js")}});
  MeasureLongSession(report, ours, node);
  MeasureFanOut(report, ours, node);
  MeasureIdleWatchers(report);
}

}  // namespace present::bench
