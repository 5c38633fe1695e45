// ReplayService.GetHistory.
#include <algorithm>
#include <unordered_map>
#include <vector>

#include "daemon/json/text.h"
#include "daemon/replay/service.h"
#include "daemon/run/entries.h"
#include "daemon/run/state.h"

namespace present::replay {
namespace {

constexpr int kDefaultBytes = 64 << 10;
// With each message's names, these two keep a reply under a client's 4 MiB.
constexpr int kMaxBytes = 2 << 20;
constexpr int kMaxMessages = 4000;

// What is known of the runs that a backward scan has reached.
class Runs {
 public:
  Runs(store::Snapshot& snapshot, const Scope& scope) : snapshot_(snapshot), log_(scope.log.id) {
    // A run that is asked for by name is given even if it was replaced.
    if (scope.run) runs_[scope.run->first] = {run::StatusOf(*scope.run), false};
  }

  // Nothing if the run that starts at `first` was replaced.
  std::optional<v1::RunStatus> StatusOf(std::int64_t first) {
    Known& known = runs_[first];
    if (!known.replaced) {
      // Only a later run can replace it, and any such run has its latest entry later too.
      LoadDownTo(first);
      known.replaced = std::any_of(replacements_.rbegin(), replacements_.rend(), [&](auto range) {
        return range.first <= first && first < range.second;
      });
    }
    return *known.replaced ? std::nullopt : std::optional(known.status);
  }

 private:
  struct Known {
    v1::RunStatus status = v1::RUN_STATUS_UNSPECIFIED;
    std::optional<bool> replaced;
  };

  void LoadDownTo(std::int64_t sequence) {
    if (sequence >= loaded_from_) return;
    snapshot_.ScanRunsByActivity(log_, loaded_from_, false, [&](const store::Run& run) {
      if (run.last < sequence) return false;
      runs_[run.first].status = run::StatusOf(run);
      const std::int64_t from = run::Stored<run::State>(run.state).replaces_from;
      if (from != 0) replacements_.emplace_back(from, run.first);
      return true;
    });
    loaded_from_ = sequence;
  }

  store::Snapshot& snapshot_;
  store::LogId log_;
  std::int64_t loaded_from_ = store::kEnd;
  std::unordered_map<std::int64_t, Known> runs_;
  std::vector<std::pair<std::int64_t, std::int64_t>> replacements_;
};

struct History {
  // Empty for an entry that is no part of the conversation.
  std::string_view RoleOf(const store::Entry& entry, v1::RunStatus status) const {
    switch (entry.kind) {
      case v1::KIND_RUN_STARTED:
      case v1::KIND_USER_TEXT:
        return json::Trim(entry.text).empty() ? "" : "user";
      case v1::KIND_RESPONSE:
      case v1::KIND_ANSWER:
      case v1::KIND_PARTIAL_ANSWER:
        return "assistant";
      case v1::KIND_RUN_ENDED:
        return status == v1::RUN_STATUS_COMPLETED ? "" : "system";
      case v1::KIND_DATA:
        return include_data ? "engine" : "";
      default:
        return "";
    }
  }

  absl::Status operator()(store::Snapshot& snapshot, v1::GetHistoryResponse& reply) const {
    const absl::StatusOr<Scope> scope = Scope::Find(snapshot, parent);
    if (!scope.ok()) return scope.status();
    store::Range range = scope->Range();
    range.newest_first = true;
    range.main_only = range.text_only = !include_data;
    Runs runs(snapshot, *scope);
    std::size_t left = max_bytes;
    snapshot.ScanEntries(range, [&](const store::Entry& entry) {
      const std::optional<v1::RunStatus> status = runs.StatusOf(entry.run_first);
      const std::string_view role = status ? RoleOf(entry, *status) : "";
      if (role.empty()) return true;
      const std::string_view data = entry.kind == v1::KIND_DATA ? entry.json : std::string_view();
      const std::size_t size = entry.text.size() + data.size();
      reply.set_truncated(size > left || reply.messages_size() == kMaxMessages);
      if (reply.truncated() && !reply.messages().empty()) return false;
      v1::HistoryMessage& message = *reply.add_messages();
      message.set_role(std::string(role));
      message.set_text(std::string(json::Tail(entry.text, left)));
      message.set_run(parent.WithRun(entry.run));
      message.set_sequence(entry.sequence);
      message.set_run_status(*status);
      if (reply.truncated()) return false;
      message.set_data_json(std::string(data));
      left -= size;
      return true;
    });
    std::reverse(reply.mutable_messages()->pointer_begin(),
                 reply.mutable_messages()->pointer_end());
    return absl::OkStatus();
  }

  run::Name parent;
  int max_bytes;
  bool include_data;
};

}  // namespace

void Service::GetHistory(const v1::GetHistoryRequest& request,
                         run::Done<v1::GetHistoryResponse> done) {
  run::Arguments arguments;
  const History history{
      arguments.Parent(request.parent()),
      request.max_bytes() == 0 ? kDefaultBytes : std::min(request.max_bytes(), kMaxBytes),
      request.include_data()};
  arguments.Require(request.max_bytes() >= 0, "max_bytes", "must not be negative");
  if (!arguments.ok()) return done(arguments.status());
  run::Answer(stores_.Of(history.parent), std::move(done), history);
}

}  // namespace present::replay
