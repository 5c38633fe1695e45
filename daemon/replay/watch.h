// Live reading.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "daemon/replay/service.h"
#include "daemon/replay/shared_reads.h"

namespace present::replay {

// The open watches. A watch only ever reads the store, from its own position, and a write only
// tells it to look. So history and live entries have no seam, and a slow reader costs a write
// nothing. Thread-safe.
class Watches : public std::enable_shared_from_this<Watches> {
 public:
  enum class Event { kGrew, kDeleted, kBookmark, kDrafts };

  Watches(run::Stores stores, std::shared_ptr<preview::Board> board)
      : board_(std::move(board)), reads_(std::make_shared<SharedReads>(stores)) {}

  std::shared_ptr<WatchSource> Start(Follower follower);

  // A key without a name is for every log.
  void Notify(const run::Family& family, const store::Key& log, Event event);

 private:
  class Watch;
  using ByLog = std::multimap<store::Key, std::weak_ptr<Watch>>;

  ByLog& Of(const run::Family& family) { return &family == &run::kSessions ? sessions_ : persons_; }

  const std::shared_ptr<preview::Board> board_;
  const std::shared_ptr<SharedReads> reads_;
  std::mutex mutex_;
  ByLog sessions_;
  ByLog persons_;
};

}  // namespace present::replay
