// Publish on PostgreSQL, against the Node service, and the delay between daemons.

#include <semaphore>
#include <sstream>
#include <thread>

#include "tests/bench/fresh_database.h"
#include "tests/bench/parts.h"
#include "tests/bench/publisher.h"

namespace present::bench {
namespace {

using harness::Postgres;
using harness::Sql;
using std::chrono::seconds;

constexpr int kRounds = 3;
constexpr seconds kWarmUp{1}, kDuration{3};

// What the server has used so far.
struct Costs {
  explicit Costs(const std::string& url) {
    std::istringstream pids(Sql(url,
                                "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
                                " AND backend_type <> 'autovacuum worker'"));
    for (pid_t pid = 0; pids >> pid;) cpu[pid] = CpuMicroseconds(pid);
    wal = std::stod(Sql(url, "SELECT pg_current_wal_lsn() - '0/0'"));
    disk = std::stod(Sql(url, "SELECT pg_database_size(current_database())"));
  }

  double CpuSince(Costs before) const {
    double total = 0;
    for (const auto& [pid, used] : cpu) total += used - before.cpu[pid];
    return total;
  }

  std::map<pid_t, double> cpu;
  double wal = 0;
  double disk = 0;
};

struct Side {
  void MeasureOnce(const Postgres& postgres) {
    const FreshDatabase database(postgres);
    const Server server(database.For(options));
    Publisher publisher(server.daemon());
    publisher.Use("typical");
    publisher.Run(kInFlight, kWarmUp);
    const std::int64_t calls_before = publisher.calls();
    const double server_before = CpuMicroseconds(server.daemon().pid());
    const Costs before(database.url());
    concurrent.push_back(publisher.Run(kInFlight, kDuration));
    const Costs after(database.url());
    const auto calls = static_cast<double>(publisher.calls() - calls_before);
    server_cpu.push_back((CpuMicroseconds(server.daemon().pid()) - server_before) / calls);
    database_cpu.push_back(after.CpuSince(before) / calls);
    wal.push_back((after.wal - before.wal) / calls);
    disk.push_back((after.disk - before.disk) / calls);
    serial.push_back(publisher.Run(1, seconds(1)));
  }

  harness::DaemonOptions options;
  Samples concurrent, server_cpu, database_cpu, wal, disk, serial;
};

// Milliseconds from the start of each Publish until a watcher has its entry, in rising order.
Samples Delays(const harness::Daemon& writing, const harness::Daemon& watched,
               const std::string& session) {
  const client::Client writer = writing.ConnectTcp(), reader = watched.ConnectTcp();
  v1::StartTurnRequest start;
  start.set_turn(session + "/turns/1");
  Require(writer.Call<v1::StartTurnResponse>(start));
  std::counting_semaphore<> arrived(0);
  Clock::time_point arrival;
  const std::jthread watcher([&](std::stop_token stop) {
    v1::WatchRequest request;
    request.set_parent(session);
    const auto note = [&](const v1::WatchResponse& message) {
      if (message.entries().empty()) return true;
      arrival = Clock::now();
      arrived.release();
      return true;
    };
    reader.Watch(request, {note, nullptr, stop}).IgnoreError();
  });
  const auto await = [&] { Require(arrived.try_acquire_for(harness::kPatience), "an entry"); };
  await();
  v1::PublishRequest request;
  request.set_turn(start.turn());
  request.set_arguments_json(harness::ReadFile(CasePath("typical")));
  Samples delays;
  for (int i = 0; i < 500; ++i) {
    request.set_call_id(std::to_string(i));
    const Clock::time_point sent = Clock::now();
    Require(writer.Call<v1::PublishResponse>(request));
    await();
    delays.push_back(std::chrono::duration<double, std::milli>(arrival - sent).count());
  }
  std::ranges::sort(delays);
  return delays;
}

}  // namespace

void MeasurePostgres(Report& report) {
  report.Section("Publish on PostgreSQL over 1,000 Sessions", "presentd", "Node");
  const Postgres postgres(Postgres::Disk::kSynced);
  const harness::TempDir folder;
  Side ours;
  Side node{{.flags = {"--schema", WriteToolSchema(folder.path())},
             .program = {"node", harness::SourcePath("tests/bench/peer/service.js")}}};
  for (int round = 0; round < kRounds; ++round) {
    ours.MeasureOnce(postgres);
    node.MeasureOnce(postgres);
  }
  const auto compare = [&](const char* what, Samples Side::*samples, std::optional<Target> target) {
    report.Compare(what, Median(ours.*samples), Median(node.*samples), target);
  };
  compare("typical.json, 64 in flight, calls/s", &Side::concurrent, {{Target::kAtLeast, 2}});
  compare("  the server's CPU, µs a call", &Side::server_cpu, {});
  compare("  PostgreSQL's CPU, µs a call", &Side::database_cpu, {});
  compare("  write-ahead log, bytes a call", &Side::wal, {});
  compare("  tables and indexes, bytes a call", &Side::disk, {});
  compare("typical.json, one at a time, calls/s", &Side::serial, {});

  report.Section("From a Publish to a watcher, by its daemon", "another", "the same");
  const FreshDatabase database(postgres);
  const Server one(database.For({})), other(database.For({}));
  const Samples across = Delays(one.daemon(), other.daemon(), "sessions/across");
  const Samples within = Delays(one.daemon(), one.daemon(), "sessions/within");
  report.Compare("median ms", Median(across), Median(within));
  report.Compare("99th percentile ms", across[across.size() * 99 / 100],
                 within[within.size() * 99 / 100]);
}

}  // namespace present::bench
