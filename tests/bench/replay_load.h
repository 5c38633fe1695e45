// The load generator for reading. It walks each reply's wire format for its entries' sequences and
// the sizes of their responses, and builds no message. It throws at a hole or a repeat.
#pragma once

#include <cstdint>
#include <deque>

#include "present/v1/replay.pb.h"
#include "present/v1/session.pb.h"
#include "tests/bench/replay_connection.h"

namespace present::bench {

// What one reader has received.
struct Tally {
  std::int64_t sequence = 0;
  std::int64_t response_bytes = 0;
  bool has_bookmark = false;
};

// One thread, and some TCP connections that its watchers take in turn.
class Readers {
 public:
  Readers(const harness::Daemon& daemon, int connections);

  // Reads every page, one after another.
  Tally List(v1::ListEntriesRequest request);

  // Returns once all have had their first bookmark.
  void AddWatchers(const v1::WatchRequest& request, int count);
  // Returns once every watcher has the entry.
  void Publish(const v1::PublishRequest& request);
  // Of all the watchers.
  std::int64_t response_bytes() const;

 private:
  void Call(const client::Message& request, const client::Message& reply,
            BareConnection::OnMessage on_reply);
  void Step();

  host::Descriptor events_;
  // The first is for unary calls.
  std::deque<BareConnection> connections_;
  std::deque<Tally> watchers_;
  bool calling_ = false;
};

// The kernel's part of a fan-out: the median milliseconds to send `bytes` on each of so many
// loopback connections, until another thread has received them all.
double BareFanOutMilliseconds(int connections, std::size_t bytes);

}  // namespace present::bench
