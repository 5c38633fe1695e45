// One write to one run, as its rule sees it.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/run/entries.h"
#include "daemon/run/names.h"
#include "daemon/run/state.h"
#include "daemon/store/store.h"

namespace present::run {

// What makes a call the same call.
struct Call {
  std::string id;
  store::Digest sent{};
  // 0 for a call that has no other form.
  store::Digest canonical{};
};

// Turns what the store loaded into a change. It touches no database and reads no clock. A rule
// checks first and changes afterwards, so that an error leaves nothing of its own behind.
class Step {
 public:
  // A run that is past its deadline ends here, so no rule can add to it, however late the sweep.
  Step(const Name& name, const store::Loaded& loaded);

  const Name& name() const { return name_; }
  const store::Loaded& loaded() const { return loaded_; }
  bool exists() const { return change_.run.has_value(); }
  // These two need a run that exists.
  const store::Run& run() const { return *change_.run; }
  State& state() { return state_; }

  // NOT_FOUND or FAILED_PRECONDITION, unless the run is open.
  absl::Status RequireOpen() const;

  // If the call's id has a receipt: its first result, or ALREADY_EXISTS for other content.
  std::optional<absl::StatusOr<Result>> Retried(const Call& call) const;
  // If the run has ended this way: that end, as a duplicate.
  std::optional<Result> EndedAs(v1::Outcome outcome) const;

  // Each gives the sequence of the entry that it adds.
  std::int64_t Begin(std::string text, const Start& start = {});
  std::int64_t Append(store::Entry entry);
  std::int64_t Finish(v1::Outcome outcome, std::string reason);
  // Adds to the attachment of an entry that this step has added.
  void Attach(store::Part part) { change_.parts.push_back(std::move(part)); }

  // Moves the deadline to `keep_for` from now, and gives it.
  store::Micros KeepAlive();
  // Stores the call's receipt.
  Result Remember(const Call& call, Result result);
  void SetTitle(std::string title) { change_.title = std::move(title); }
  void SetLogState(std::string state) { change_.state = std::move(state); }

  store::Change TakeChange();

 private:
  const Name& name_;
  const store::Loaded& loaded_;
  State state_;
  store::Change change_;
};

}  // namespace present::run
