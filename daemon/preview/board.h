// The live drafts of every run, where watchers and writes find them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/preview/reader.h"
#include "daemon/run/logs.h"

namespace present::preview {

// It follows the logs that have a model call, so it learns from the store itself that an entry has
// replaced a draft or that a run has ended, whichever daemon wrote that. Thread-safe.
class Board : public std::enable_shared_from_this<Board> {
 public:
  // The drafts of one model call.
  struct Posting;

  explicit Board(run::Stores stores) : stores_(stores) {}

  // For engines.

  // `admitted` says whether the run is open and, if it is an episode, leased to `lease_token`.
  // `on_close` is called when the board has closed drafts. Neither is called inline.
  std::shared_ptr<Posting> Open(run::Name run, std::string lease_token,
                                std::function<void(absl::Status)> admitted,
                                std::function<void()> on_close);
  // An earlier draft of the same name is withdrawn.
  void Post(Posting& posting, const std::shared_ptr<Draft>& draft);
  // Tells watchers that its drafts have changed or closed.
  void Announce(const Posting& posting) const;
  bool HasLiveDraft(const Posting& posting);
  // Withdraws its drafts.
  void Remove(Posting& posting);

  // For watchers.

  // Set it before the first posting.
  using Listener = std::function<void(const run::Family&, const store::Key&)>;
  void Listen(Listener listener) { listener_ = std::move(listener); }
  // Has `reader` follow the drafts of `parent` that are known to be live at this sequence.
  void Offer(const run::Name& parent, std::int64_t sequence, Reader& reader);

  // For writes.

  // As a store's listener, and for a lease that has changed hands.
  void Notify(const run::Family& family, const store::Key& log);

  // Wraps the `done` of a write that names a draft. While the write is under way the draft is not
  // withdrawn, and once it has been answered the draft is gone, whether or not it added an entry.
  // After an error the write can be tried again, so the draft stays.
  template <class Reply>
  run::Done<Reply> Replacing(const run::Name& run, const std::string& id, run::Done<Reply> done) {
    std::function<void(bool)> end_write = BeginWrite(run, id);
    if (!end_write) return done;
    return [end_write = std::move(end_write), done = std::move(done)](absl::StatusOr<Reply> reply) {
      end_write(reply.ok() || absl::IsAlreadyExists(reply.status()));
      done(std::move(reply));
    };
  }

 private:
  struct Findings;
  using ByLog = std::multimap<store::Key, std::shared_ptr<Posting>>;

  // Empty if there is no such draft.
  std::function<void(bool answered)> BeginWrite(const run::Name& run, const std::string& id);
  // Each of these needs the lock.
  template <class Visit>
  void ForEach(const run::Name& parent, Visit visit);
  void Check(const std::shared_ptr<Posting>& posting);

  void Conclude(const std::shared_ptr<Posting>& posting, const Findings& findings,
                const absl::Status& read);
  ByLog& Of(const run::Family& family) { return &family == &run::kSessions ? sessions_ : persons_; }

  const run::Stores stores_;
  Listener listener_ = [](const run::Family&, const store::Key&) {};
  // Guards the postings too. No callback runs under it.
  std::mutex mutex_;
  ByLog sessions_;
  ByLog persons_;
};

}  // namespace present::preview
