// Durable Publish over gRPC, against the Node service, a bare INSERT and its own floors.

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "present/v1/content.pb.h"
#include "tests/bench/fresh_database.h"
#include "tests/bench/parts.h"
#include "tests/bench/publisher.h"

namespace present::bench {
namespace {

using std::chrono::seconds;

constexpr int kRounds = 3;
constexpr int kPausedCalls = 5;

void Append(Samples& all, const Samples& more) { all.insert(all.end(), more.begin(), more.end()); }

double Percentile99(Samples samples) {
  std::ranges::sort(samples);
  return samples.at(samples.size() * 99 / 100);
}

struct Side {
  void MeasureOnce() {
    const Server server(options);
    Publisher publisher(server.daemon());
    publisher.Use("typical");
    // Lets Node's compiler, and both sides' caches, warm up.
    publisher.Run(kInFlight, seconds(2));
    const pid_t pid = server.daemon().pid();
    const std::int64_t calls_before = publisher.calls();
    const double server_before = CpuMicroseconds(pid);
    const double generator_before = CpuMicroseconds(getpid());
    concurrent.push_back(publisher.Run(kInFlight, seconds(4)));
    Append(concurrent_ms, publisher.latencies());
    const auto calls = static_cast<double>(publisher.calls() - calls_before);
    server_cpu.push_back((CpuMicroseconds(pid) - server_before) / calls);
    generator_cpu.push_back((CpuMicroseconds(getpid()) - generator_before) / calls);
    memory.push_back(server.daemon().PeakMegabytes());
    serial.push_back(publisher.Run(1, seconds(2)));
    Append(serial_ms, publisher.latencies());
    for (int i = 0; i < kPausedCalls; ++i) {
      std::this_thread::sleep_for(seconds(1));
      paused.push_back(1000 / publisher.Run(1, seconds(0)));
    }
    publisher.Use("large");
    large.push_back(publisher.Run(kInFlight, seconds(2)));
  }

  harness::DaemonOptions options;
  Samples concurrent, server_cpu, generator_cpu, memory, serial, paused, large;
  Samples concurrent_ms, serial_ms;
};

// The same bytes, a commit each, with no validation, sequence or retry.
double BareInserts() {
  const harness::Postgres postgres(harness::Postgres::Disk::kSynced);
  const FreshDatabase database(postgres);
  harness::Sql(
      database.url(),
      "CREATE TABLE entries(id bigserial PRIMARY KEY, body text) WITH (toast_tuple_target = 8160)");
  const std::string report = OutputOf(
      {.argv = {harness::Postgres::Program("pgbench"), "--no-vacuum", "--protocol=prepared",
                "--file=-", fmt::format("--client={}", kInFlight), "--time=4",
                "--define=body=" + harness::ReadFile(CasePath("typical")), database.url()},
       .input = "INSERT INTO entries(body) VALUES(:body);"});
  double rate = 0;
  Require(RE2::PartialMatch(report, R"(tps = ([\d.]+))", &rate), "a rate from pgbench");
  return rate;
}

// Calls a second with no store: gRPC, the gate and validation, and a reply as long as the request.
double Validations(int lanes) {
  const Server server;
  v1::ValidateRequest request;
  request.set_arguments_json(harness::ReadFile(CasePath("typical")));
  const std::string content = request.SerializeAsString();
  request.Clear();
  std::vector<std::optional<v1::ValidateResponse>> replies(lanes);
  double calls = 0;
  const Clock::time_point start = Clock::now();
  Load(server.daemon()).Run(lanes, [&](int lane) -> std::optional<Load::Call> {
    Require(!replies[lane] || replies[lane]->accepted(), "the response to be accepted");
    if (Clock::now() >= start + seconds(2)) return std::nullopt;
    ++calls;
    return Load::Call{&request, &replies[lane].emplace(), content};
  });
  return calls * 1000 / MillisecondsSince(start);
}

// The least that the disk takes: one block, written in place and synced.
double SyncMilliseconds() {
  const harness::TempDir folder(harness::BuildPath(""));
  const int file = open((folder.path() / "block").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  const std::string block(4096, 'x');
  const double median = MedianMilliseconds(1001, [&] {
    Require(pwrite(file, block.data(), block.size(), 0) > 0 && fdatasync(file) == 0, "a sync");
  });
  close(file);
  return median;
}

}  // namespace

void MeasurePublish(Report& report) {
  report.Section("Durable Publish over 1,000 Sessions", "presentd", "Node");
  const harness::TempDir folder;
  Side ours;
  Side node{{.flags = {"--schema", WriteToolSchema(folder.path())},
             .program = {"node", harness::SourcePath("tests/bench/peer/service.js")}}};
  Samples bare, unstored, unstored_serial;
  for (int round = 0; round < kRounds; ++round) {
    ours.MeasureOnce();
    node.MeasureOnce();
    bare.push_back(BareInserts());
    unstored.push_back(Validations(kInFlight));
    unstored_serial.push_back(Validations(1));
  }
  const auto compare = [&](const char* what, Samples Side::*samples, std::optional<Target> target) {
    report.Compare(what, Median(ours.*samples), Median(node.*samples), target);
  };
  const auto latency = [&](Samples Side::*samples) {
    compare("  median ms", samples, {});
    report.Compare("  99th percentile ms", Percentile99(ours.*samples),
                   Percentile99(node.*samples));
  };
  compare("typical.json, 64 in flight, calls/s", &Side::concurrent, {{Target::kAtLeast, 4}});
  latency(&Side::concurrent_ms);
  compare("  the server's CPU, µs a call", &Side::server_cpu, {});
  compare("  the load generator's CPU, µs a call", &Side::generator_cpu, {});
  compare("  peak memory, MiB", &Side::memory, {{Target::kAtMost, 0.5}});
  compare("typical.json, one at a time, calls/s", &Side::serial, {{Target::kAtLeast, 1.5}});
  latency(&Side::serial_ms);
  compare("large.json, 64 in flight, calls/s", &Side::large, {});
  compare("calls a second apart, median ms", &Side::paused, {});
  report.Figure("calls a second apart, presentd's worst ms", std::ranges::max(ours.paused),
                Target{Target::kAtMost, 10});
  report.Figure("calls a second apart, Node's worst ms", std::ranges::max(node.paused));

  report.Section("Against a bare INSERT from pgbench", "presentd", "PostgreSQL");
  report.Compare("64 in flight, a second", Median(ours.concurrent), Median(bare),
                 {{Target::kAtLeast, 2}});

  report.Section("Publish's floors");
  report.Figure("Validate, which stores nothing, 64 in flight, calls/s", Median(unstored));
  report.Figure("the same, one at a time, ms", 1000 / Median(unstored_serial));
  report.Figure("the disk's sync of one block, ms", SyncMilliseconds());
}

}  // namespace present::bench
