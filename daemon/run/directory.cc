#include "daemon/run/directory.h"

namespace present::run {
namespace {

// A page of runs with the longest reasons still fits a client's 4 MiB.
constexpr std::size_t kPageBytes = 1 << 20;

void DescribeRun(const Name& log, const store::Run& run, v1::Run& out) {
  auto state = Stored<State>(run.state);
  out.set_name(log.WithRun(run.name));
  out.set_status(StatusOf(run));
  out.set_reason(std::move(state.reason));
  out.set_first_sequence(run.first);
  out.set_last_sequence(run.last);
  SetTime(run.start_time, out.mutable_start_time());
  SetTime(run.update_time, out.mutable_update_time());
  if (run.deadline != 0) SetTime(run.deadline, out.mutable_expire_time());
  if (!state.replaces.empty()) out.set_replaces(log.WithRun(state.replaces));
  out.set_worker(std::move(state.worker));
}

}  // namespace

std::string ListLogs(store::Snapshot& snapshot, const Name& all, const Page& page,
                     absl::FunctionRef<void(const store::Log&)> add) {
  if (!all.log.name.empty()) {
    if (const std::optional<store::Log> log = snapshot.FindLog(all.log)) add(*log);
    return "";
  }
  Resume at = page.resume().value_or(Resume{store::kEnd, store::kEnd});
  std::string token;
  int count = 0;
  snapshot.ScanLogs(all.log.owner, {at[0], at[1]}, [&](const store::Log& log) {
    if (count++ == page.size()) {
      token = page.Token(at);
      return false;
    }
    add(log);
    at = {log.update_time, log.id};
    return true;
  });
  return token;
}

absl::Status GetRun(store::Snapshot& snapshot, const Name& name, v1::Run& out) {
  const std::optional<store::Log> log = snapshot.FindLog(name.log);
  const std::optional<store::Run> run = log ? snapshot.FindRun(log->id, name.run) : std::nullopt;
  if (!run) return name.NotFound();
  DescribeRun(name, *run, out);
  return absl::OkStatus();
}

absl::Status RunListing::Read(store::Snapshot& snapshot,
                              google::protobuf::RepeatedPtrField<v1::Run>& runs,
                              std::string& next_page_token) const {
  Resume at = page.resume().value_or(Resume{store::kEnd, store::kEnd, store::kEnd, store::kEnd});
  std::size_t bytes = 0;
  const auto add = [&](const store::Log& log, const store::Run& run) {
    if (runs.size() == page.size() || bytes > kPageBytes) {
      next_page_token = page.Token(at);
      return false;
    }
    DescribeRun({parent.family, log.key}, run, *runs.Add());
    bytes += run.state.size();
    at = {run.update_time, log.id, run.first, run.last};
    return true;
  };
  if (parent.log.name.empty()) {
    snapshot.ScanOpenRuns(parent.log.owner, {at[0], at[1]}, at[2], add);
    return absl::OkStatus();
  }
  const std::optional<store::Log> log = snapshot.FindLog(parent.log);
  if (!log) return of_all ? absl::OkStatus() : parent.NotFound();
  snapshot.ScanRunsByActivity(log->id, at[3], open_only,
                              [&](const store::Run& run) { return add(*log, run); });
  return absl::OkStatus();
}

}  // namespace present::run
