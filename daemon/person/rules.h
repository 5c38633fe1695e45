// The lifecycle of an episode, as pure functions.
#pragma once

#include <optional>
#include <string>

#include "daemon/run/calls.h"
#include "daemon/run/work.h"

namespace present::person {

struct EpisodeStart {
  // Only a start with a request id has a receipt.
  std::optional<run::Call> call;
  std::string worker;
  std::string input_text;
  store::Micros lease_duration = 0;
  // The token to give, if a new one is needed.
  std::string fresh_token;
};

struct Proposal {
  run::Call call;
  bool commits = false;
  std::string reply;
  std::string draft_id;
  // Empty for none.
  std::string state_json;
  std::int64_t expected_state_version = 0;
};

// Each may take the content of its argument. `token` is the caller's lease.
absl::StatusOr<run::Result> Start(run::Step& step, EpisodeStart& start);
// A duration of 0 keeps the lease's length.
absl::StatusOr<run::Result> Renew(run::Step& step, const std::string& token,
                                  store::Micros duration);
absl::StatusOr<run::Result> Prepare(run::Step& step, const std::string& token);
absl::StatusOr<run::Result> Present(run::Step& step, const std::string& token,
                                    run::Publication& publication);
absl::StatusOr<run::Result> Append(run::Step& step, const std::string& token,
                                   run::Addition& addition);
absl::StatusOr<run::Result> Append(run::Step& step, const std::string& token, run::Work& work);
absl::StatusOr<run::Result> Propose(run::Step& step, const std::string& token, Proposal& proposal);
absl::StatusOr<run::Result> Fail(run::Step& step, const std::string& token, std::string reason);

}  // namespace present::person
