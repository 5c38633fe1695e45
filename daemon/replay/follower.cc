#include "daemon/replay/follower.h"

#include <tuple>
#include <utility>

#include "daemon/replay/statuses.h"

namespace present::replay {

absl::Status Follower::Read(store::Snapshot& snapshot, Excerpt& entries, v1::WatchResponse& reply) {
  constexpr int kEntriesInMessage = 256;
  const std::optional<store::Log> log = snapshot.FindLog(parent().log);
  if (log_id_ != 0 && (!log || log->id != log_id_)) return Deleted();
  if (!log) {
    if (position_.sequence != 0) {
      return absl::OutOfRangeError(parent().WithRun("") +
                                   " does not exist, so there is nothing to resume");
    }
    if (needs_bookmark_) GiveBookmark(reply);
    live_ = true;
    return absl::OkStatus();
  }
  const bool is_first = std::exchange(log_id_, log->id) == 0;
  // A database that fails over can lose entries, and give their sequences again.
  const Position checked = is_first || snapshot.MayRewind() ? position_ : Position{sequence()};
  if (absl::Status status = checked.Check(snapshot, *log); !status.ok()) return status;
  Scope scope{*log};
  if (!parent().run.empty()) scope.run = snapshot.FindRun(log->id, parent().run);
  const bool lacks_run = !parent().run.empty() && !scope.run;
  // A cursor of this run that lies in trimmed history, or a run that was here before.
  if (lacks_run && (saw_run_ || (is_first && sequence() != 0 && sequence() == log->trimmed))) {
    return absl::OutOfRangeError(parent().ToString() + " was trimmed");
  }
  saw_run_ = scope.run.has_value();
  if (!lacks_run) {
    store::Range range = scope.Range();
    range.after = std::max(range.after, sequence());
    const bool is_all = view_->Show(snapshot, range, kEntriesInMessage, entries);
    const std::int64_t cut = is_all && view_->main_only
                                 ? AddStatuses(snapshot, parent(), range, live_, entries, reply)
                                 : 0;
    if (!entries.items().empty()) position_ = entries.items().back().position;
    if (cut != 0) position_ = Position::At(snapshot, *log, cut - 1);
    behind_ = !is_all || cut != 0;
    finished_ = !behind_ && scope.run && scope.run->status != store::Run::kOpen;
    if (behind_ || finished_) return absl::OkStatus();
  }
  const bool passes_entries = sequence() != log->head;
  if (passes_entries || !position_.checksum) position_ = Position::At(snapshot, *log, log->head);
  if (passes_entries || needs_bookmark_) GiveBookmark(reply);
  live_ = true;
  return absl::OkStatus();
}

void Follower::GiveBookmark(v1::WatchResponse& reply) {
  reply.mutable_bookmark()->set_sequence(sequence());
  reply.mutable_bookmark()->set_cursor(position_.Cursor());
  needs_bookmark_ = false;
}

absl::Status Follower::Deleted() const {
  return absl::NotFoundError(parent().WithRun("") + " was deleted");
}

bool Follower::operator<(const Follower& other) const {
  const auto deciding = [](const Follower& one) {
    const View& view = *one.view_;
    return std::tie(one.log_id_, one.position_.sequence, one.position_.checksum, one.saw_run_,
                    one.live_, one.needs_bookmark_, view.main_only, view.as_json,
                    view.parent.family->logs, view.parent.log, view.parent.run);
  };
  return deciding(*this) < deciding(other);
}

}  // namespace present::replay
