#include "daemon/run/sweep.h"

#include <latch>

#include "daemon/run/logs.h"
#include "daemon/store/wait.h"

namespace present::run {
namespace {

// About this many runs end, or entries go, in one transaction.
constexpr std::int64_t kStep = 2000;

// The furthest sequence up to which `log` is made of whole runs that ended before `cutoff`.
std::int64_t TrimPoint(store::Snapshot& snapshot, const store::Log& log, store::Micros cutoff) {
  std::int64_t point = log.trimmed;
  std::int64_t reach = log.trimmed;
  bool all_old = true;
  snapshot.ScanRunsByStart(log.id, 0, [&](const store::Run& run) {
    if (run.first > reach) point = reach;
    reach = std::max(reach, run.last);
    all_old =
        run.status != store::Run::kOpen && run.update_time < cutoff && point - log.trimmed < kStep;
    return all_old;
  });
  return all_old ? reach : point;
}

// Starts a write for each item, so that they share commits, and waits for them all.
template <class Item, class Start>
absl::Status WriteAll(const std::vector<Item>& items, Start start) {
  std::latch written(std::ssize(items));
  std::vector<absl::Status> results(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    start(items[i], [&, i](absl::Status status) {
      results[i] = std::move(status);
      written.count_down();
    });
  }
  written.wait();
  absl::Status status;
  for (const absl::Status& result : results) status.Update(result);
  return status;
}

template <class Read>
absl::Status Scan(store::Store& store, Read read) {
  return store::ReadAndWait(store, [&](store::Snapshot& snapshot) {
    read(snapshot);
    return absl::OkStatus();
  });
}

}  // namespace

absl::Status EndLapsedRuns(store::Store& store, const Family& family) {
  for (;;) {
    std::vector<Name> due;
    absl::Status status = Scan(store, [&](store::Snapshot& snapshot) {
      snapshot.ScanDueRuns(snapshot.Now(), [&](const store::Log& log, const store::Run& run) {
        due.push_back({&family, log.key, run.name});
        return std::ssize(due) < kStep;
      });
    });
    // Any step ends a lapsed run, and leaves alone one that was renewed meanwhile.
    status.Update(WriteAll(due, [&](const Name& name, auto done) {
      Apply(
          store, name, {}, [](Step&) { return Result{}; },
          [done](absl::StatusOr<Result> result) { done(result.status()); });
    }));
    if (!status.ok() || std::ssize(due) < kStep) return status;
  }
}

absl::Status TrimOldRuns(store::Store& store,
                         const std::function<store::Micros(store::Micros)>& cutoff_at,
                         std::stop_token stop) {
  for (store::LogId after = 0; !stop.stop_requested();) {
    std::vector<std::pair<store::LogId, std::int64_t>> trims;
    std::int64_t entries = 0;
    absl::Status status = Scan(store, [&](store::Snapshot& snapshot) {
      const store::Micros cutoff = cutoff_at(snapshot.Now());
      snapshot.ScanStaleLogs(cutoff, after, [&](const store::Log& log) {
        const std::int64_t point = TrimPoint(snapshot, log, cutoff);
        if (point > log.trimmed) trims.emplace_back(log.id, point);
        entries += point - log.trimmed;
        // The last log may have more to trim.
        after = log.id - 1;
        return entries < kStep;
      });
    });
    status.Update(WriteAll(
        trims, [&](const auto& trim, auto done) { store.Trim(trim.first, trim.second, done); }));
    if (!status.ok() || entries < kStep) return status;
  }
  return absl::OkStatus();
}

}  // namespace present::run
