#include "daemon/replay/watch.h"

#include <utility>
#include <vector>

#include "daemon/preview/board.h"
#include "daemon/replay/statuses.h"

namespace present::replay {
namespace {

using Reply = std::optional<v1::WatchResponse>;

Position After(const v1::Entry& entry) {
  const run::Caller anyone;
  run::Arguments arguments(anyone);
  return Position::FromCursor(arguments, entry.cursor());
}

// One watch's way through its log. Cheap to copy.
class Follower {
 public:
  Follower(View view, Position after)
      : view_(std::make_shared<View>(std::move(view))), position_(after) {}

  const run::Name& parent() const { return view_->parent; }
  std::int64_t sequence() const { return position_.sequence; }
  // Whether there is more to read at once.
  bool behind() const { return behind_; }
  // Whether all of an ended run has been read.
  bool finished() const { return finished_; }

  absl::Status Deleted() const {
    return absl::NotFoundError(parent().WithRun("") + " was deleted");
  }

  // Leaves `reply` empty if there is nothing to say.
  absl::Status Read(store::Snapshot& snapshot, bool needs_bookmark, v1::WatchResponse& reply) {
    constexpr int kEntriesInMessage = 256;
    const std::optional<store::Log> log = snapshot.FindLog(parent().log);
    if (log_id_ != 0 && (!log || log->id != log_id_)) return Deleted();
    if (!log) {
      if (position_.sequence != 0) {
        return absl::OutOfRangeError(parent().WithRun("") +
                                     " does not exist, so there is nothing to resume");
      }
      if (needs_bookmark) reply.mutable_bookmark();
      live_ = true;
      return absl::OkStatus();
    }
    const bool is_first = std::exchange(log_id_, log->id) == 0;
    // At every read: a database that fails over can lose entries, and give their sequences again.
    if (absl::Status status = position_.Check(snapshot, *log); !status.ok()) return status;
    Scope scope{*log};
    if (!parent().run.empty()) scope.run = snapshot.FindRun(log->id, parent().run);
    const bool lacks_run = !parent().run.empty() && !scope.run;
    // A cursor of this run that lies in trimmed history, or a run that was here before.
    if (lacks_run &&
        (saw_run_ || (is_first && position_.sequence != 0 && position_.sequence == log->trimmed))) {
      return absl::OutOfRangeError(parent().ToString() + " was trimmed");
    }
    saw_run_ = scope.run.has_value();
    if (!lacks_run) {
      store::Range range = scope.Range();
      range.after = std::max(range.after, position_.sequence);
      const auto last = view_->Show(snapshot, range, kEntriesInMessage, *reply.mutable_entries());
      const std::int64_t cut =
          last || !view_->main_only ? 0 : AddStatuses(snapshot, parent(), range, live_, reply);
      behind_ = last || cut != 0;
      if (behind_) {
        position_ = last ? *last : Position::At(snapshot, *log, cut - 1);
        return absl::OkStatus();
      }
      finished_ = scope.run && scope.run->status != store::Run::kOpen;
      if (finished_) return absl::OkStatus();
    }
    const std::int64_t shown =
        reply.entries().empty() ? position_.sequence : reply.entries().rbegin()->sequence();
    position_ = shown == log->head && !reply.entries().empty()
                    ? After(*reply.entries().rbegin())
                    : Position::At(snapshot, *log, log->head);
    live_ = true;
    if (needs_bookmark || shown != log->head) {
      reply.mutable_bookmark()->set_sequence(log->head);
      reply.mutable_bookmark()->set_cursor(position_.Cursor());
    }
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<const View> view_;
  Position position_;
  store::LogId log_id_ = 0;
  bool saw_run_ = false;
  // Whether it has caught up once.
  bool live_ = false;
  bool behind_ = false;
  bool finished_ = false;
};

}  // namespace

// Reads when the transport has asked for a message and the log may have one. The changes of drafts
// come from the board, and need no read.
class Watches::Watch final : public run::Source<v1::WatchResponse>,
                             public std::enable_shared_from_this<Watch> {
 public:
  Watch(std::shared_ptr<Watches> watches, store::Store& store, Follower follower)
      : watches_(std::move(watches)), store_(store), follower_(std::move(follower)) {}

  ~Watch() override {
    std::lock_guard lock(watches_->mutex_);
    watches_->Of(*follower_.parent().family).erase(registration_);
  }

  void Register() {
    const run::Name& parent = follower_.parent();
    std::lock_guard lock(watches_->mutex_);
    registration_ = watches_->Of(*parent.family).emplace(parent.log, weak_from_this());
  }

  void Next(run::Done<Reply> done) override {
    if (follower_.finished()) return done(Reply());
    std::unique_lock lock(mutex_);
    waiting_ = std::move(done);
    Advance(lock);
  }

  void Wake(Event event) {
    std::unique_lock lock(mutex_);
    stale_ |= event != Event::kDrafts;
    deleted_ |= event == Event::kDeleted;
    needs_bookmark_ |= event == Event::kBookmark;
    Advance(lock);
  }

 private:
  void Advance(std::unique_lock<std::mutex>& lock) {
    if (!waiting_ || reading_) return;
    // A draft that has closed may have an entry, which must not come after its withdrawal.
    stale_ |= drafts_.NoteClosed();
    if (stale_) return Read();
    AddDraftChanges();
    if (!reply_.drafts().empty()) Send(lock, Reply(std::exchange(reply_, {})));
  }

  void Read() {
    stale_ = false;
    reading_ = true;
    store_.Read(
        [this, deleted = deleted_, bookmark = needs_bookmark_](store::Snapshot& snapshot) {
          return deleted ? follower_.Deleted() : follower_.Read(snapshot, bookmark, reply_);
        },
        [self = shared_from_this(), before = follower_](absl::Status status) {
          self->Deliver(std::move(status), before);
        });
  }

  void Deliver(absl::Status status, const Follower& before) {
    std::unique_lock lock(mutex_);
    reading_ = false;
    // A watch that has begun waits for the store, which wakes it when its database is back.
    if (absl::IsUnavailable(status) && has_read_) {
      follower_ = before;
      reply_.Clear();
      return Advance(lock);
    }
    has_read_ = true;
    stale_ |= follower_.behind();
    if (reply_.has_bookmark()) needs_bookmark_ = false;
    if (!status.ok()) return Send(lock, std::move(status));
    for (const v1::Entry& entry : reply_.entries()) {
      const bool ends_run = entry.kind() == v1::KIND_RUN_ENDED;
      if (ends_run || !entry.draft_id().empty()) drafts_.Forget(entry.run(), entry.draft_id());
    }
    if (!follower_.behind()) drafts_.TellClosed(*reply_.mutable_drafts());
    if (!follower_.finished()) AddDraftChanges();
    const bool has_news = !reply_.entries().empty() || reply_.has_bookmark() ||
                          !reply_.drafts().empty() || !reply_.statuses().empty();
    if (!has_news && !follower_.finished()) return Advance(lock);
    Send(lock, has_news ? Reply(std::exchange(reply_, {})) : Reply());
  }

  void AddDraftChanges() {
    watches_->board_->Offer(follower_.parent(), follower_.sequence(), drafts_);
    drafts_.TellChanges(*reply_.mutable_drafts());
  }

  void Send(std::unique_lock<std::mutex>& lock, absl::StatusOr<Reply> reply) {
    const run::Done<Reply> done = std::exchange(waiting_, nullptr);
    lock.unlock();
    done(std::move(reply));
  }

  const std::shared_ptr<Watches> watches_;
  ByLog::iterator registration_;
  store::Store& store_;
  // A read in progress owns these two.
  Follower follower_;
  v1::WatchResponse reply_;

  std::mutex mutex_;
  run::Done<Reply> waiting_;
  preview::Reader drafts_;
  bool reading_ = false;
  bool has_read_ = false;
  bool stale_ = true;
  bool deleted_ = false;
  bool needs_bookmark_ = true;
};

std::shared_ptr<run::Source<v1::WatchResponse>> Watches::Start(store::Store& store, View view,
                                                               Position after) {
  auto watch = std::make_shared<Watch>(shared_from_this(), store, Follower(std::move(view), after));
  watch->Register();
  return watch;
}

// Both wake their watches outside the lock, which the last owner of a watch needs.

void Watches::Notify(const run::Family& family, const store::Key& log, Event event) {
  std::vector<std::weak_ptr<Watch>> found;
  {
    std::lock_guard lock(mutex_);
    ByLog& all = Of(family);
    auto [at, end] = log.name.empty() ? std::pair(all.begin(), all.end()) : all.equal_range(log);
    for (; at != end; ++at) found.push_back(at->second);
  }
  for (const auto& weak : found) {
    if (auto watch = weak.lock()) watch->Wake(event);
  }
}

void Watches::SendBookmarks() {
  std::vector<std::weak_ptr<Watch>> found;
  {
    std::lock_guard lock(mutex_);
    for (const ByLog* watches : {&sessions_, &persons_}) {
      for (const auto& [log, watch] : *watches) found.push_back(watch);
    }
  }
  for (const auto& weak : found) {
    if (auto watch = weak.lock()) watch->Wake(Event::kBookmark);
  }
}

}  // namespace present::replay
