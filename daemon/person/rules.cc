#include "daemon/person/rules.h"

#include <fmt/core.h>

#include "daemon/json/text.h"
#include "daemon/run/digest.h"
#include "daemon/run/lease.h"

namespace present::person {
namespace {

using run::RequireLease;
using run::Result;

store::Digest WordsOf(std::string_view text) { return run::DigestOf({json::Trim(text)}); }

absl::StatusOr<Result> Lease(run::Step& step, EpisodeStart& start) {
  // Another worker that happens to use the same id is no retry.
  if (start.call && step.exists() && step.state().worker == start.worker) {
    if (auto retried = step.Retried(*start.call)) return *retried;
  }
  const store::Digest input = WordsOf(start.input_text);
  if (!step.exists()) {
    step.Begin(std::move(start.input_text));
    step.state().worker = start.worker;
    step.state().input = input;
  } else if (absl::Status open = step.RequireOpen(); !open.ok()) {
    return open;
  } else if (step.state().worker != start.worker) {
    return absl::FailedPreconditionError(fmt::format("{} is leased to the worker \"{}\"",
                                                     step.name().ToString(), step.state().worker));
  } else if (input != step.state().input && !json::IsBlank(start.input_text)) {
    step.Append(run::TextEntry(v1::KIND_USER_TEXT, std::move(start.input_text)));
    step.state().input = input;
    // A new question may rightly get the answer that the last one got.
    step.state().latest_response = step.state().final_summary = {};
  }
  step.state().lease_token = start.fresh_token;
  step.state().keep_for = start.lease_duration;
  step.KeepAlive();
  Result result{.sequence = step.run().first, .lease_token = start.fresh_token};
  return start.call ? step.Remember(*start.call, result) : result;
}

std::int64_t StateVersion(const run::Step& step) {
  return step.loaded().log ? step.loaded().log->state_version : 0;
}

}  // namespace

absl::StatusOr<Result> Start(run::Step& step, EpisodeStart& start) {
  absl::StatusOr<Result> result = Lease(step, start);
  if (!result.ok()) return result;
  if (result->lease_token == step.state().lease_token) result->deadline = step.run().deadline;
  result->state_json = step.loaded().state;
  result->state_version = StateVersion(step);
  return result;
}

absl::StatusOr<Result> Renew(run::Step& step, const std::string& token, store::Micros duration) {
  if (absl::Status lease = RequireLease(step, token); !lease.ok()) return lease;
  if (duration != 0) step.state().keep_for = duration;
  return Result{.deadline = step.KeepAlive()};
}

absl::StatusOr<Result> Prepare(run::Step& step, const std::string& token) {
  if (absl::Status lease = RequireLease(step, token); !lease.ok()) return lease;
  step.state().prepared = true;
  return Result{};
}

absl::StatusOr<Result> Present(run::Step& step, const std::string& token,
                               run::Publication& publication) {
  if (auto retried = publication.Retried(step)) return *retried;
  if (absl::Status lease = RequireLease(step, token); !lease.ok()) return lease;
  run::State& state = step.state();
  if (!state.prepared) {
    return absl::FailedPreconditionError("the capability is not prepared: call PrepareCapability");
  }
  if (auto rejected = publication.Rejected()) return *rejected;
  const bool repeated = state.latest_response == publication.call.canonical;
  if (!repeated) {
    contract::Verdict& verdict = *publication.verdict;
    state.final_summary = verdict.is_final ? WordsOf(verdict.summary) : store::Digest{};
    state.latest_response = publication.call.canonical;
    state.latest_response_sequence = step.Append(publication.TakeEntry());
  }
  Result result = publication.Remember(step, state.latest_response_sequence);
  result.duplicate = repeated;
  return result;
}

absl::StatusOr<Result> Append(run::Step& step, const std::string& token, run::Addition& addition) {
  if (auto retried = step.Retried(addition.call)) return *retried;
  if (absl::Status lease = RequireLease(step, token); !lease.ok()) return lease;
  return step.Remember(addition.call, {.sequence = step.Append(std::move(addition.entry))});
}

absl::StatusOr<Result> Append(run::Step& step, const std::string& token, run::Work& work) {
  if (auto retried = step.Retried(work.call)) return *retried;
  if (absl::Status lease = RequireLease(step, token); !lease.ok()) return lease;
  return work.AddTo(step);
}

absl::StatusOr<Result> Propose(run::Step& step, const std::string& token, Proposal& proposal) {
  if (auto retried = step.Retried(proposal.call)) return *retried;
  if (absl::Status lease = RequireLease(step, token); !lease.ok()) return lease;
  std::int64_t version = StateVersion(step);
  if (proposal.commits && !proposal.state_json.empty()) {
    if (proposal.expected_state_version != version) {
      return absl::AbortedError(
          fmt::format("the state is at version {}, not {}: get the Person and propose again",
                      version, proposal.expected_state_version));
    }
    step.SetLogState(std::move(proposal.state_json));
    ++version;
  }
  if (!json::IsBlank(proposal.reply) && WordsOf(proposal.reply) != step.state().final_summary) {
    step.state().final_summary = {};
    step.Append(run::TextEntry(proposal.commits ? v1::KIND_ANSWER : v1::KIND_PARTIAL_ANSWER,
                               std::move(proposal.reply), proposal.draft_id));
  }
  if (proposal.commits) step.Finish(v1::OUTCOME_COMPLETED, "");
  return step.Remember(proposal.call, {.sequence = step.run().last, .state_version = version});
}

absl::StatusOr<Result> Fail(run::Step& step, const std::string& token, std::string reason) {
  const std::optional<Result> ended = step.EndedAs(v1::OUTCOME_FAILED);
  if (ended && token == step.state().lease_token) return *ended;
  if (absl::Status lease = RequireLease(step, token); !lease.ok()) return lease;
  return Result{.sequence = step.Finish(v1::OUTCOME_FAILED, std::move(reason))};
}

}  // namespace present::person
