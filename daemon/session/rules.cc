#include "daemon/session/rules.h"

#include "daemon/json/text.h"
#include "daemon/run/digest.h"

namespace present::session {
namespace {

using run::Result;

std::string TitleFrom(std::string_view user_text) {
  const std::string_view start = json::Head(json::Trim(user_text), 120);
  return std::string(json::Trim(start.substr(0, start.find_first_of("\r\n"))));
}

}  // namespace

run::Call TurnStart::call() const {
  return {.sent = run::DigestOf({"start", user_text, replaces, std::to_string(abandon_after)})};
}

absl::StatusOr<Result> Start(run::Step& step, const run::Call& call, TurnStart& start) {
  if (auto retried = step.Retried(call)) return *retried;
  if (step.exists()) return absl::AlreadyExistsError(step.name().ToString() + " exists");
  const store::Loaded& loaded = step.loaded();
  run::Start content{.replaces = start.replaces};
  if (!start.replaces.empty()) {
    const run::Name replaced{&run::kSessions, step.name().log, start.replaces};
    if (!loaded.other_run) return replaced.NotFound();
    if (loaded.other_run->status == store::Run::kOpen) {
      return absl::FailedPreconditionError(replaced.ToString() + " is open: end it to replace it");
    }
    content.replaces_from = loaded.other_run->first;
  }
  if (!loaded.log || loaded.log->title.empty()) step.SetTitle(TitleFrom(start.user_text));
  const std::int64_t sequence = step.Begin(std::move(start.user_text), content);
  step.state().keep_for = start.abandon_after;
  step.KeepAlive();
  return step.Remember(call, {.sequence = sequence});
}

absl::StatusOr<Result> Publish(run::Step& step, run::Publication& publication) {
  if (auto retried = publication.Retried(step)) return *retried;
  // Even a refused call shows that the engine is alive.
  if (auto alive = KeepAlive(step); !alive.ok()) return alive;
  if (auto rejected = publication.Rejected()) return *rejected;
  return publication.Remember(step, step.Append(publication.TakeEntry()));
}

absl::StatusOr<Result> Append(run::Step& step, run::Addition& addition) {
  if (auto retried = step.Retried(addition.call)) return *retried;
  if (auto alive = KeepAlive(step); !alive.ok()) return alive;
  return step.Remember(addition.call, {.sequence = step.Append(std::move(addition.entry))});
}

absl::StatusOr<Result> Append(run::Step& step, run::Work& work) {
  if (auto retried = step.Retried(work.call)) return *retried;
  if (auto alive = KeepAlive(step); !alive.ok()) return alive;
  return work.AddTo(step);
}

absl::StatusOr<Result> KeepAlive(run::Step& step) {
  if (absl::Status open = step.RequireOpen(); !open.ok()) return open;
  return Result{.deadline = step.KeepAlive()};
}

absl::StatusOr<Result> Retitle(run::Step& step, std::string title) {
  if (!step.loaded().log) return step.name().NotFound();
  step.SetTitle(std::move(title));
  return Result{};
}

}  // namespace present::session
