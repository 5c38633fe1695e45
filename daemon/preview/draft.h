// An answer that is still being written: a JSON document, kept as the list of its changes.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/json/editable.h"
#include "present/v1/draft.pb.h"

namespace present::preview {

// What a draft's changes may hold. Past it the draft is withdrawn.
inline constexpr std::size_t kMaxDraftBytes = 256 << 10;

// Every reader has only a position in the one list, so a slow reader costs no memory. Thread-safe.
class Draft {
 public:
  struct Position {
    std::size_t changes = 0;
    std::size_t bytes = 0;
  };

  Draft(std::string run, std::string id, v1::DraftKind kind)
      : run_(std::move(run)), id_(std::move(id)), kind_(kind) {}

  const std::string& run() const { return run_; }
  const std::string& id() const { return id_; }
  v1::DraftKind kind() const { return kind_; }
  bool HasNameOf(const Draft& other) const { return id_ == other.id_ && run_ == other.run_; }

  void Set(std::string_view path, std::string_view json) { Add(false, path, json); }
  void Append(std::string_view path, std::string_view text) { Add(true, path, text); }

  // 0 until it has something to show.
  std::size_t bytes() const { return bytes_; }
  // Adds the changes after `position` to `update`, or a snapshot for a reader that is new or has
  // missed most of the draft, and moves `position` to the end.
  void Read(Position& position, v1::DraftUpdate& update);

  // A closed draft has been withdrawn or replaced.
  bool closed() const { return closed_; }
  void Close() { closed_ = true; }
  // Closes it, but only once no write that may replace it is under way.
  void Withdraw();
  void BeginWrite();
  void EndWrite();

 private:
  // Its value runs from `offset` in `values_` to that of the next.
  struct Change {
    bool appends;
    std::string path;
    std::size_t offset;
  };

  void Add(bool appends, std::string_view path, std::string_view value);
  template <class Visit>
  void Replay(Position& position, Visit visit) const;

  const std::string run_;
  const std::string id_;
  const v1::DraftKind kind_;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<bool> closed_ = false;

  std::mutex mutex_;
  std::vector<Change> changes_;
  std::string values_;
  // Brought up to date only when a snapshot is needed.
  json::Editable snapshot_;
  Position snapshot_position_;
  int writes_ = 0;
  bool withdrawn_ = false;
};

// Withdraws and removes any of `drafts` that has the name of `newer`, and removes the closed.
void MakeWay(std::vector<std::shared_ptr<Draft>>& drafts, const Draft& newer);

}  // namespace present::preview
