// Threads that each have a connection, and those that a daemon's stores share.
#pragma once

#include <string>
#include <vector>

#include "daemon/store/postgres/monitor.h"
#include "daemon/store/workers.h"

namespace present::store::postgres {

// Thread-safe. Tasks start in order, and the destructor waits for them.
class Pool {
 public:
  Pool(const Monitor& monitor, std::size_t size)
      : monitor_(monitor), connections_(size), workers_(size) {}

  // The task must call the connection's Finish.
  void Post(absl::AnyInvocable<void(Connection&)> task) {
    workers_.Post([this, task = std::move(task)](std::size_t index) mutable {
      monitor_.Open(connections_[index]);
      task(connections_[index]);
    });
  }

 private:
  const Monitor& monitor_;
  std::vector<Connection> connections_;
  Workers workers_;
};

struct Database {
  Database(std::string url, std::function<void(const absl::Status&)> on_health)
      : monitor(std::move(url), std::move(on_health)) {}

  Monitor monitor;
  Pool readers{monitor, 4};
  // For imports, trimming and purging, which would hold up writes.
  Pool chores{monitor, 1};
};

}  // namespace present::store::postgres
