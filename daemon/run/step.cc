#include "daemon/run/step.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/json/text.h"
#include "daemon/run/arguments.h"

namespace present::run {

Step::Step(const Name& name, const store::Loaded& loaded)
    : name_(name), loaded_(loaded), change_{.run = loaded.run} {
  if (!exists()) return;
  state_ = Stored<State>(run().state);
  if (run().deadline != 0 && run().deadline <= loaded.now) {
    Finish(v1::OUTCOME_INTERRUPTED, std::string(name.family->lapse));
  }
}

absl::Status Step::RequireOpen() const {
  const std::string_view noun = name_.family->run_noun;
  if (!exists()) {
    return absl::NotFoundError(
        fmt::format("{}; start the {} first", std::string(name_.NotFound().message()), noun));
  }
  if (run().status == store::Run::kOpen) return absl::OkStatus();
  const bool lapsed = state_.reason == name_.family->lapse;
  return absl::FailedPreconditionError(fmt::format(
      "{} has ended as {}{}{}; start a new {}", name_.ToString(), OutcomeWord(run().status),
      lapsed ? ": " : "", lapsed ? state_.reason : "", noun));
}

std::optional<absl::StatusOr<Result>> Step::Retried(const Call& call) const {
  if (!loaded_.receipt) return std::nullopt;
  const store::Receipt& receipt = *loaded_.receipt;
  if (call.sent != receipt.sent &&
      (call.canonical == store::Digest{} || call.canonical != receipt.canonical)) {
    return absl::AlreadyExistsError(
        call.id.empty()
            ? fmt::format("{} was started with other content; give this one a new id",
                          name_.ToString())
            : fmt::format("the id \"{}\" was used in {} for other content; give this call a new id",
                          call.id, name_.ToString()));
  }
  auto result = Stored<Result>(receipt.reply);
  result.sequence = receipt.sequence;
  result.duplicate = true;
  return result;
}

std::optional<Result> Step::EndedAs(v1::Outcome outcome) const {
  if (!exists() || run().status != outcome) return std::nullopt;
  return Result{.sequence = run().last, .duplicate = true};
}

std::int64_t Step::Begin(std::string text, const Start& start) {
  change_.run = store::Run{.name = name_.run};
  state_ = {.replaces = start.replaces, .replaces_from = start.replaces_from};
  return Append(StartEntry(std::move(text), start));
}

std::int64_t Step::Append(store::Entry entry) {
  const std::int64_t head = loaded_.log ? loaded_.log->head : 0;
  // A log's times never go back, even if the clock does.
  const store::Micros time = std::max(loaded_.now, loaded_.log ? loaded_.log->update_time : 0);
  // An engine's own notes, such as its token counts, are not the agent's next step. Nor is the end.
  if (entry.kind != v1::KIND_DATA && entry.kind != v1::KIND_RUN_ENDED) {
    state_.error = entry.kind == v1::KIND_ERROR ? json::Head(entry.text, kMaxReason) : "";
  }
  Place(entry, *change_.run, head + std::ssize(change_.entries) + 1, time);
  return change_.entries.emplace_back(std::move(entry)).sequence;
}

std::int64_t Step::Finish(v1::Outcome outcome, std::string reason) {
  change_.run->status = outcome;
  change_.run->deadline = 0;
  state_.reason = reason;
  return Append(EndEntry(*name_.family, {outcome, std::move(reason), state_.error}));
}

store::Micros Step::KeepAlive() {
  if (state_.keep_for != 0) change_.run->deadline = loaded_.now + state_.keep_for;
  return run().deadline;
}

Result Step::Remember(const Call& call, Result result) {
  change_.receipt = {.run_first = run().first,
                     .id = call.id,
                     .sent = call.sent,
                     .canonical = call.canonical,
                     .sequence = result.sequence,
                     .reply = Encode(result)};
  return result;
}

store::Change Step::TakeChange() {
  if (exists()) change_.run->state = Encode(state_);
  return std::move(change_);
}

}  // namespace present::run
