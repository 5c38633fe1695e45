// ReplayService.GetHistory.
#include <algorithm>
#include <unordered_map>
#include <vector>

#include "daemon/json/text.h"
#include "daemon/replay/budget.h"
#include "daemon/replay/position.h"
#include "daemon/replay/service.h"
#include "daemon/run/entries.h"
#include "daemon/run/state.h"

namespace present::replay {
namespace {

constexpr int kDefaultBytes = 64 << 10;
// With each message's names, these two keep a reply under a client's 4 MiB.
constexpr int kMaxBytes = 2 << 20;
constexpr int kMaxMessages = 4000;

// How a run stands.
struct Standing {
  v1::RunStatus status = v1::RUN_STATUS_UNSPECIFIED;
  bool last_step_failed = false;
};

// What is known of the runs that a backward scan has reached.
class Runs {
 public:
  Runs(store::Snapshot& snapshot, const Scope& scope) : log_(scope.log.id) {
    // Open runs can move out of a later read's way, so they are noted now.
    snapshot.ScanRunsByActivity(log_, store::kEnd, true,
                                [this](const store::Run& run) { return Note(run); });
    // A run that is asked for by name is given even if it was replaced.
    if (!scope.run) return;
    Note(*scope.run);
    runs_[scope.run->first].replaced = false;
  }

  // Nothing if the run that starts at `first` was replaced.
  std::optional<Standing> StandingOf(store::Snapshot& snapshot, std::int64_t first) {
    Known& known = runs_[first];
    if (!known.replaced) {
      // Only a later run can replace it, and any such run has its latest entry later too.
      LoadDownTo(snapshot, first);
      known.replaced = std::any_of(replacements_.rbegin(), replacements_.rend(), [&](auto range) {
        return range.first <= first && first < range.second;
      });
    }
    return *known.replaced ? std::nullopt : std::optional(known.standing);
  }

 private:
  struct Known {
    Standing standing;
    std::optional<bool> replaced;
  };

  bool Note(const store::Run& run) {
    const auto state = run::Stored<run::State>(run.state);
    runs_[run.first].standing = {run::StatusOf(run), !state.error.empty()};
    if (state.replaces_from != 0) replacements_.emplace_back(state.replaces_from, run.first);
    return true;
  }

  void LoadDownTo(store::Snapshot& snapshot, std::int64_t sequence) {
    if (sequence >= loaded_from_) return;
    snapshot.ScanRunsByActivity(log_, loaded_from_, false, [&](const store::Run& run) {
      return run.last >= sequence && Note(run);
    });
    loaded_from_ = sequence;
  }

  store::LogId log_;
  std::int64_t loaded_from_ = store::kEnd;
  std::unordered_map<std::int64_t, Known> runs_;
  std::vector<std::pair<std::int64_t, std::int64_t>> replacements_;
};

// Goes back through a log in as many bounded reads as it takes: entries that it leaves out use none
// of the caller's budget.
class History : public std::enable_shared_from_this<History> {
 public:
  History(run::Name parent, int max_bytes, bool include_data)
      : parent_(std::move(parent)), left_(max_bytes), include_data_(include_data) {}

  void Read(store::Store& store, run::Done<v1::GetHistoryResponse> done) {
    store.Read([this](store::Snapshot& snapshot) { return Scan(snapshot); },
               [self = shared_from_this(), &store, done = std::move(done)](absl::Status status) {
                 if (!status.ok()) return done(std::move(status));
                 if (self->has_more_) return self->Read(store, done);
                 auto& messages = *self->reply_.mutable_messages();
                 std::reverse(messages.pointer_begin(), messages.pointer_end());
                 done(std::move(self->reply_));
               });
  }

 private:
  absl::Status Scan(store::Snapshot& snapshot) {
    if (!runs_) {
      const absl::StatusOr<Scope> scope = Scope::Find(snapshot, parent_);
      if (!scope.ok()) return scope.status();
      runs_.emplace(snapshot, *scope);
      range_ = scope->Range();
      range_.newest_first = true;
      range_.main_only = range_.text_only = !include_data_;
    } else if (const auto log = snapshot.FindLog(parent_.log); !log || log->id != range_.log) {
      return parent_.NotFound();
    }
    ReadBudget budget;
    has_more_ = false;
    snapshot.ScanEntries(store::Range(range_), [&](const store::Entry& entry) {
      range_.before = entry.sequence;
      const std::optional<Standing> standing = runs_->StandingOf(snapshot, entry.run_first);
      if (standing && !Add(entry, *standing)) return false;
      has_more_ = !budget.Spend(entry);
      return !has_more_;
    });
    return absl::OkStatus();
  }

  // False once the reply is full.
  bool Add(const store::Entry& entry, Standing standing) {
    const std::string_view role = RoleOf(entry, standing);
    if (role.empty()) return true;
    const std::string_view data = entry.kind == v1::KIND_DATA ? entry.json : std::string_view();
    std::string_view text = entry.text;
    if (entry.kind == v1::KIND_RESULT || entry.kind == v1::KIND_CHART) {
      text = text.substr(0, text.find('\n'));
    }
    const std::size_t size = text.size() + data.size();
    reply_.set_truncated(size > left_ || reply_.messages_size() == kMaxMessages);
    if (reply_.truncated() && !reply_.messages().empty()) return false;
    v1::HistoryMessage& message = *reply_.add_messages();
    message.set_role(std::string(role));
    message.set_text(std::string(json::Tail(text, left_)));
    message.set_run(parent_.WithRun(entry.run));
    message.set_sequence(entry.sequence);
    message.set_run_status(standing.status);
    if (reply_.truncated()) return false;
    message.set_data_json(std::string(data));
    left_ -= size;
    return true;
  }

  // Empty for an entry that is no part of the conversation.
  std::string_view RoleOf(const store::Entry& entry, Standing standing) const {
    switch (entry.kind) {
      case v1::KIND_RUN_STARTED:
      case v1::KIND_USER_TEXT:
        return json::IsBlank(entry.text) ? "" : "user";
      case v1::KIND_RESPONSE:
      case v1::KIND_ANSWER:
      case v1::KIND_PARTIAL_ANSWER:
      case v1::KIND_FOLLOW_UPS:
        return "assistant";
      case v1::KIND_RESULT:
      case v1::KIND_CHART:
        return entry.main ? "assistant" : "";
      case v1::KIND_RUN_ENDED:
        return standing.status == v1::RUN_STATUS_COMPLETED && !standing.last_step_failed ? ""
                                                                                         : "system";
      case v1::KIND_DATA:
        return include_data_ ? "engine" : "";
      default:
        return "";
    }
  }

  const run::Name parent_;
  std::size_t left_;
  const bool include_data_;
  std::optional<Runs> runs_;
  store::Range range_;
  bool has_more_ = false;
  v1::GetHistoryResponse reply_;
};

}  // namespace

void Service::GetHistory(const run::Caller& caller, const v1::GetHistoryRequest& request,
                         run::Done<v1::GetHistoryResponse> done) {
  run::Arguments arguments(caller);
  const run::Name parent = arguments.Parent(request.parent());
  if (request.include_data()) arguments.RequireFullView();
  arguments.Require(request.max_bytes() >= 0, "max_bytes", "must not be negative");
  if (!arguments.ok()) return done(arguments.status());
  const int bytes =
      request.max_bytes() == 0 ? kDefaultBytes : std::min(request.max_bytes(), kMaxBytes);
  std::make_shared<History>(parent, bytes, request.include_data())
      ->Read(stores_.Of(parent), std::move(done));
}

}  // namespace present::replay
