// The durable logs of one kind: Sessions, or Persons.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "daemon/store/records.h"
#include "daemon/store/snapshot.h"

namespace present::store {

using Clock = std::function<Micros()>;

// What a write needs loaded.
struct Target {
  Key log;
  std::string run;
  // The id of a receipt of that run.
  std::optional<std::string> receipt;
  // A second run of the log, only to read.
  std::string other_run;
  bool with_state = false;
  // The text of the run's first entry.
  bool with_question = false;
};

// The target as it stands after all earlier writes, with its log locked.
struct Loaded {
  Micros now = 0;
  std::optional<Log> log;
  std::optional<Run> run;
  std::optional<Receipt> receipt;
  std::optional<Run> other_run;
  std::string state;
  std::string question;
};

// What a rule decided. Anything but a title needs `run`; a log begins with its first.
struct Change {
  std::optional<Run> run;
  // They follow the head, with no gap.
  std::vector<Entry> entries;
  std::vector<Part> parts;
  std::optional<Receipt> receipt;
  // It belongs to the first of `entries`, if there is one.
  std::optional<std::string> title;
  // Also raises the state's version by one.
  std::optional<std::string> state;
};

// A pure function. It runs at most once, on the store's thread.
using Rule = absl::AnyInvocable<Change(const Loaded&)>;

// Part of an import.
struct Batch {
  std::vector<Entry> entries;
  std::vector<Part> parts;
  std::vector<Run> runs;
  std::vector<Receipt> receipts;
};

// What a Change or a Batch adds to its log's `bytes`.
template <class Records>
std::int64_t BytesOf(const Records& records) {
  std::int64_t bytes = 0;
  for (const Entry& entry : records.entries) bytes += entry.bytes();
  for (const Part& part : records.parts) bytes += std::ssize(part.json);
  return bytes;
}

// Thread-safe. No method blocks: each calls `done` once, on one of the store's threads, where it
// must not block either. For a write, OK means synced; after an error it may or may not have
// happened. The destructor finishes what has been asked.
class Store {
 public:
  using Done = absl::AnyInvocable<void(absl::Status)>;

  virtual ~Store() = default;

  // Writes apply in the order of the calls, and many share one sync.
  virtual void Apply(Target target, Rule rule, Done done) = 0;

  virtual void Read(absl::AnyInvocable<absl::Status(Snapshot&)> read, Done done) = 0;

  // Done once the log is gone: from an embedded store's files too. OK if there is no such log.
  virtual void Delete(Key key, Done done) = 0;

  // Removes the entries up to `through` with their parts, and the runs that start there, which must
  // all have ended there too. A title goes with its entry. The state stays.
  virtual void Trim(LogId log, std::int64_t through, Done done) = 0;

  // Adds to a log of `owner` that has no name yet, and that is removed if it is abandoned. If `log`
  // is 0 it makes one, and sets `log` before it is done.
  virtual void Stage(std::string owner, LogId& log, Batch batch, Done done) = 0;
  // Makes a staged log visible, as `log` describes it. ALREADY_EXISTS if the name is in use.
  virtual void Name(Log log, std::string state, Done done) = 0;
  // Removes a staged log.
  virtual void Discard(LogId log) = 0;

  // Set it before the first write. Called once a change is synced, before its write is done; for
  // another daemon's, later and never as `deleted`. An empty key: any log may have changed.
  using Listener = std::function<void(const Key& key, bool deleted)>;
  virtual void Listen(Listener listener) = 0;

  // Not OK while it refuses writes: after a failed sync, or while its database is away.
  virtual absl::Status Health() const = 0;
};

}  // namespace present::store
