// A way through a log, one read at a time.
#pragma once

#include <memory>

#include "daemon/replay/view.h"

namespace present::replay {

// A value that is cheap to copy. Followers that are equivalent read the same from one snapshot.
class Follower {
 public:
  Follower(View view, Position after)
      : view_(std::make_shared<View>(std::move(view))), position_(after) {}

  const View& view() const { return *view_; }
  const run::Name& parent() const { return view_->parent; }
  std::int64_t sequence() const { return position_.sequence; }
  // Whether there is more to read at once.
  bool behind() const { return behind_; }
  // Whether all of an ended run has been read.
  bool finished() const { return finished_; }

  // Has it give a bookmark when it next reaches the end.
  void AskForBookmark() { needs_bookmark_ = true; }
  // `reply` gets the other fields. Leaves both empty if there is nothing to say.
  absl::Status Read(store::Snapshot& snapshot, Excerpt& entries, v1::WatchResponse& reply);

  absl::Status Deleted() const;

  bool operator<(const Follower& other) const;

 private:
  void GiveBookmark(v1::WatchResponse& reply);

  std::shared_ptr<const View> view_;
  Position position_;
  store::LogId log_id_ = 0;
  bool saw_run_ = false;
  // Whether it has caught up once.
  bool live_ = false;
  bool needs_bookmark_ = true;
  bool behind_ = false;
  bool finished_ = false;
};

}  // namespace present::replay
