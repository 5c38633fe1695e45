#include "daemon/replay/watch.h"

#include <utility>
#include <vector>

#include "daemon/preview/board.h"

namespace present::replay {

// Reads when the transport has asked for a message and the log may have one. The changes of drafts
// come from the board, and need no read.
class Watches::Watch final : public WatchSource,
                             public SharedReads::Listener,
                             public std::enable_shared_from_this<Watch> {
 public:
  using Message = run::Serialised<v1::WatchResponse>;
  using Reply = std::optional<Message>;

  Watch(std::shared_ptr<Watches> watches, Follower follower)
      : watches_(std::move(watches)), follower_(std::move(follower)) {}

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
    // `done` may drop this watch.
    const std::shared_ptr<SharedReads> reads = watches_->reads_;
    {
      std::unique_lock lock(mutex_);
      waiting_ = std::move(done);
      Advance(lock);
    }
    reads->Start();
  }

  // The caller starts the reads.
  void Wake(Event event) {
    std::unique_lock lock(mutex_);
    stale_ |= event != Event::kDrafts;
    deleted_ |= event == Event::kDeleted;
    needs_bookmark_ |= event == Event::kBookmark;
    Advance(lock);
  }

  void Hear(const absl::Status& status, const News& news) override {
    std::unique_lock lock(mutex_);
    reading_ = false;
    // A watch that has begun waits for the store, which wakes it when its database is back.
    if (absl::IsUnavailable(status) && has_read_) return Advance(lock);
    if (!status.ok()) return Send(lock, status);
    has_read_ = true;
    follower_ = news.follower;
    stale_ |= follower_.behind();
    for (const News::Gone& gone : news.gone_drafts) drafts_.Forget(gone.run, gone.id);
    v1::WatchResponse own;
    if (!follower_.behind()) drafts_.TellClosed(*own.mutable_drafts());
    if (!follower_.finished()) AddDraftChanges(own);
    // Serialised messages merge when they are joined.
    run::SharedBytes message =
        own.drafts().empty() ? news.message : run::Share(*news.message + own.SerializeAsString());
    message->empty() ? Advance(lock) : Send(lock, Reply(Message{std::move(message)}));
  }

 private:
  void Advance(std::unique_lock<std::mutex>& lock) {
    if (!waiting_ || reading_) return;
    if (follower_.finished()) return Send(lock, Reply());
    if (deleted_) return Send(lock, follower_.Deleted());
    // A draft that has closed may have an entry, which must not come after its withdrawal.
    stale_ |= drafts_.NoteClosed();
    if (stale_) return Read();
    v1::WatchResponse own;
    AddDraftChanges(own);
    if (!own.drafts().empty()) Send(lock, Reply(Message{run::Share(own.SerializeAsString())}));
  }

  void Read() {
    stale_ = false;
    reading_ = true;
    if (std::exchange(needs_bookmark_, false)) follower_.AskForBookmark();
    watches_->reads_->Ask(follower_, weak_from_this());
  }

  void AddDraftChanges(v1::WatchResponse& reply) {
    watches_->board_->Offer(follower_.parent(), follower_.sequence(), drafts_);
    drafts_.TellChanges(*reply.mutable_drafts());
  }

  void Send(std::unique_lock<std::mutex>& lock, absl::StatusOr<Reply> reply) {
    const run::Done<Reply> done = std::exchange(waiting_, nullptr);
    lock.unlock();
    done(std::move(reply));
  }

  const std::shared_ptr<Watches> watches_;
  ByLog::iterator registration_;

  std::mutex mutex_;
  Follower follower_;
  run::Done<Reply> waiting_;
  preview::Reader drafts_;
  bool reading_ = false;
  bool has_read_ = false;
  bool stale_ = true;
  bool deleted_ = false;
  bool needs_bookmark_ = false;
};

std::shared_ptr<WatchSource> Watches::Start(Follower follower) {
  auto watch = std::make_shared<Watch>(shared_from_this(), std::move(follower));
  watch->Register();
  return watch;
}

void Watches::Notify(const run::Family& family, const store::Key& log, Event event) {
  std::vector<std::weak_ptr<Watch>> found;
  {
    std::lock_guard lock(mutex_);
    ByLog& all = Of(family);
    auto [at, end] = log.name.empty() ? std::pair(all.begin(), all.end()) : all.equal_range(log);
    for (; at != end; ++at) found.push_back(at->second);
  }
  if (found.empty()) return;
  // Outside the lock, which the last owner of a watch needs.
  for (const auto& weak : found) {
    if (auto watch = weak.lock()) watch->Wake(event);
  }
  reads_->Start();
}

}  // namespace present::replay
