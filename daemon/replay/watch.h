// Live reading.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "daemon/replay/view.h"
#include "daemon/run/handler.h"
#include "daemon/store/store.h"

namespace present::preview {
class Board;
}

namespace present::replay {

// The open watches. A watch only ever reads the store, from its own position, and a write only
// tells it to look. So history and live entries have no seam, and a slow reader costs a write
// nothing. Thread-safe.
class Watches : public std::enable_shared_from_this<Watches> {
 public:
  enum class Event { kGrew, kDeleted, kBookmark, kDrafts };

  explicit Watches(std::shared_ptr<preview::Board> board) : board_(std::move(board)) {}

  std::shared_ptr<run::Source<v1::WatchResponse>> Start(store::Store& store, View view,
                                                        Position after);

  // A key without a name is for every log.
  void Notify(const run::Family& family, const store::Key& log, Event event);
  void SendBookmarks();

 private:
  class Watch;
  using ByLog = std::multimap<store::Key, std::weak_ptr<Watch>>;

  ByLog& Of(const run::Family& family) { return &family == &run::kSessions ? sessions_ : persons_; }

  const std::shared_ptr<preview::Board> board_;
  std::mutex mutex_;
  ByLog sessions_;
  ByLog persons_;
};

}  // namespace present::replay
