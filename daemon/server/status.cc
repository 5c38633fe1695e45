#include "daemon/server/status.h"

#include <map>

#include "daemon/run/directory.h"
#include "daemon/server/health.h"
#include "daemon/server/limits.h"
#include "daemon/server/metrics.h"
#include "daemon/store/wait.h"

namespace present::server {
namespace {

using Usages = std::map<std::string, v1::Usage>;

constexpr int kOwnersAtATime = 1000;
constexpr store::Micros kDefaultSilence = 600 * store::kSecond;
constexpr store::Micros kLongestSilence = store::kSecond * 3600 * 24 * 3653;
// Bounds the work of a page that finds nothing.
constexpr int kOwnersInAPageOfRuns = 200;

// The first `count` owners of either store, from `from` on. `next` is the one after them, or empty.
absl::StatusOr<Usages> ReadOwners(run::Stores stores, const std::string& from, int count,
                                  std::string& next) {
  Usages usages;
  for (const run::Family* family : {&run::kSessions, &run::kPersons}) {
    absl::Status status = store::ReadAndWait(stores.Of({family}), [&](store::Snapshot& snapshot) {
      int seen = 0;
      snapshot.ScanOwners(from, [&](const store::Usage& stored) {
        v1::Usage& usage = usages[stored.owner];
        family == &run::kSessions ? usage.set_sessions(stored.logs)
                                  : usage.set_persons(stored.logs);
        usage.set_bytes(usage.bytes() + stored.bytes);
        return ++seen <= count;
      });
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
  }
  next.clear();
  if (std::ssize(usages) > count) {
    const auto rest = std::next(usages.begin(), count);
    next = rest->first;
    usages.erase(rest, usages.end());
  }
  return usages;
}

// One page of ListStuckRuns. Its token is an owner, a space, and the place in that owner's runs:
// whether they are episodes, and the last one's time, log and first sequence.
class StuckRuns {
 public:
  StuckRuns(run::Arguments& arguments, const v1::ListStuckRunsRequest& request)
      : owner_(request.page_token().substr(0, request.page_token().find(' '))),
        page_(arguments, "stuck runs of " + owner_,
              std::string_view(request.page_token()).substr(owner_.size() + HasOwner(request)),
              arguments.PageSize(request.page_size())) {
    arguments.Require(request.page_token().empty() || page_.resume(), "page_token",
                      "is not from this listing");
    const google::protobuf::Duration& silence = request.silent_for();
    if (silence.seconds() != 0 || silence.nanos() != 0) {
      silence_ = arguments.Duration("silent_for", silence, kLongestSilence);
    } else if (request.has_silent_for()) {
      silence_ = 0;
    }
  }

  absl::StatusOr<v1::ListStuckRunsResponse> Read(run::Stores stores) {
    std::string next;
    const absl::StatusOr<Usages> owners = ReadOwners(stores, owner_, kOwnersInAPageOfRuns, next);
    if (!owners.ok()) return owners.status();
    for (const auto& entry : *owners) {
      const std::string& owner = entry.first;
      run::Resume at = owner == owner_ ? page_.resume().value_or(Start(0)) : Start(0);
      for (; at[0] < 2; at = Start(at[0] + 1)) {
        const run::Family& family = at[0] == 0 ? run::kSessions : run::kPersons;
        absl::Status status = store::ReadAndWait(
            stores.Of({&family}), [&](auto& snapshot) { return Add(snapshot, family, owner, at); });
        if (!status.ok()) return status;
        if (!reply_.next_page_token().empty()) return reply_;
      }
    }
    if (!next.empty()) ResumeAt(next, Start(0));
    return reply_;
  }

 private:
  static std::size_t HasOwner(const v1::ListStuckRunsRequest& request) {
    return request.page_token().find(' ') == std::string::npos ? 0 : 1;
  }

  static run::Resume Start(std::int64_t family) {
    return {family, store::kEnd, store::kEnd, store::kEnd};
  }

  absl::Status Add(store::Snapshot& snapshot, const run::Family& family, const std::string& owner,
                   run::Resume at) {
    if (at[1] == store::kEnd) at[1] = snapshot.Now() - silence_;
    std::vector<run::Name> names;
    snapshot.ScanOpenRuns(owner, {at[1], at[2]}, at[3],
                          [&](const store::Log& log, const store::Run& run) {
                            if (reply_.runs_size() + std::ssize(names) == page_.size()) {
                              ResumeAt(owner, at);
                              return false;
                            }
                            names.push_back({&family, log.key, run.name});
                            at = {at[0], run.update_time, log.id, run.first};
                            return true;
                          });
    absl::Status status;
    for (const run::Name& name : names) {
      v1::StuckRun& stuck = *reply_.add_runs();
      stuck.set_owner(owner);
      status.Update(run::GetRun(snapshot, name, *stuck.mutable_run()));
    }
    return status;
  }

  void ResumeAt(const std::string& owner, const run::Resume& at) {
    run::Arguments none;
    reply_.set_next_page_token(owner + ' ' +
                               run::Page(none, "stuck runs of " + owner, "", 0).Token(at));
  }

  const std::string owner_;
  const run::Page page_;
  store::Micros silence_ = kDefaultSilence;
  v1::ListStuckRunsResponse reply_;
};

}  // namespace

StatusService::StatusService(run::Stores stores, contract::Service& content, const Health& health,
                             const Limits& limits, const Metrics& metrics, store::Micros start_time)
    : stores_(stores),
      content_(content),
      health_(health),
      limits_(limits),
      metrics_(metrics),
      start_time_(start_time) {}

v1::GetStatusResponse StatusService::Glance() const {
  v1::GetStatusResponse now;
  now.set_version(PRESENT_VERSION);
  run::SetTime(start_time_, now.mutable_start_time());
  const absl::Status ready = health_.Ready();
  now.set_ready(ready.ok());
  now.set_problem(std::string(ready.message()));
  const Limits::Levels levels = limits_.levels();
  now.set_watchers(levels.watchers);
  now.mutable_streams()->set_used(levels.streams);
  now.mutable_streams()->set_limit(limits_.flags().max_streams);
  now.mutable_queued_bytes()->set_used(levels.queued_bytes);
  now.mutable_queued_bytes()->set_limit(limits_.flags().max_queued_bytes);
  // It answers inline, and never fails.
  content_.ListPlugins({}, [&](absl::StatusOr<v1::ListPluginsResponse> plugins) {
    now.mutable_plugins()->Swap(plugins->mutable_plugins());
    now.set_reload_error(plugins->reload_error());
  });
  std::lock_guard lock(mutex_);
  now.set_viewer_url(viewer_url_);
  return now;
}

std::string StatusService::MetricsText() const { return metrics_.Text(Glance()); }

void StatusService::SetViewerUrl(std::string url) {
  std::lock_guard lock(mutex_);
  viewer_url_ = std::move(url);
}

void StatusService::GetStatus(const v1::GetStatusRequest& /*request*/,
                              run::Done<v1::GetStatusResponse> done) {
  v1::GetStatusResponse reply = Glance();
  metrics_.Describe(*reply.mutable_activity());
  v1::Usage& total = *reply.mutable_usage();
  std::string next;
  do {
    const auto owners = ReadOwners(stores_, std::string(next), kOwnersAtATime, next);
    if (!owners.ok()) {
      // The status matters most when the stores are in trouble.
      reply.clear_usage();
      reply.clear_owners();
      if (reply.ready()) reply.set_problem(std::string(owners.status().message()));
      reply.set_ready(false);
      break;
    }
    reply.set_owners(reply.owners() + std::ssize(*owners));
    for (const auto& [name, usage] : *owners) {
      total.set_sessions(total.sessions() + usage.sessions());
      total.set_persons(total.persons() + usage.persons());
      total.set_bytes(total.bytes() + usage.bytes());
    }
  } while (!next.empty());
  done(std::move(reply));
}

void StatusService::ListOwners(const v1::ListOwnersRequest& request,
                               run::Done<v1::ListOwnersResponse> done) {
  run::Arguments arguments;
  const int size = arguments.PageSize(request.page_size());
  arguments.Require(request.page_token().empty() || run::IsId(request.page_token()), "page_token",
                    "is not from this listing");
  if (!arguments.ok()) return done(arguments.status());
  v1::ListOwnersResponse reply;
  const auto owners =
      ReadOwners(stores_, request.page_token(), size, *reply.mutable_next_page_token());
  if (!owners.ok()) return done(owners.status());
  for (const auto& [name, usage] : *owners) {
    v1::Owner& owner = *reply.add_owners();
    owner.set_name(name);
    *owner.mutable_usage() = usage;
  }
  done(std::move(reply));
}

void StatusService::ListStuckRuns(const v1::ListStuckRunsRequest& request,
                                  run::Done<v1::ListStuckRunsResponse> done) {
  run::Arguments arguments;
  StuckRuns page(arguments, request);
  done(arguments.ok() ? page.Read(stores_) : arguments.status());
}

}  // namespace present::server
