// One read of the store, and one serialised message, for all the watches that would read the same.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/replay/follower.h"
#include "daemon/run/logs.h"
#include "daemon/run/serialised.h"

namespace present::replay {

// What came of a read.
struct News {
  // A draft that an entry has replaced or, without an id, all those of a run that has ended.
  struct Gone {
    std::string run;
    std::string id;
  };

  // As the read left it.
  Follower follower;
  // A WatchResponse, which is empty if there is nothing to say.
  run::SharedBytes message;
  std::vector<Gone> gone_drafts;
};

// It is group commit, for reads: whoever asks while an equal read is under way shares the next. No
// one joins a read that has begun, so each sees all that was synced when it asked. Thread-safe.
class SharedReads : public std::enable_shared_from_this<SharedReads> {
 public:
  class Listener {
   public:
    // On a thread of the store. `news` has no meaning after an error. It may Ask, and need not
    // Start.
    virtual void Hear(const absl::Status& status, const News& news) = 0;

   protected:
    ~Listener() = default;
  };

  explicit SharedReads(run::Stores stores) : stores_(stores) {}

  // Nothing is read until Start, so all that one write wakes can ask first.
  void Ask(const Follower& follower, std::weak_ptr<Listener> listener);
  void Start();

 private:
  using Listeners = std::vector<std::weak_ptr<Listener>>;
  // Those who await the next read. A group is either ready or has a read under way.
  using Groups = std::map<Follower, Listeners>;

  void Read(Groups::iterator group, Listeners listeners);
  void Conclude(Groups::iterator group);

  const run::Stores stores_;
  std::mutex mutex_;
  Groups groups_;
  std::vector<Groups::iterator> ready_;
};

}  // namespace present::replay
