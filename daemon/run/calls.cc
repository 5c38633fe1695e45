#include "daemon/run/calls.h"

#include "daemon/run/digest.h"

namespace present::run {

Addition::Addition(std::string id, store::Entry added)
    : call{std::move(id), DigestOf({"append", std::to_string(added.kind),
                                    added.main ? "main" : "full", added.text, added.json})},
      entry(std::move(added)) {}

absl::StatusOr<Result> EndRun(Step& step, v1::Outcome outcome, std::string reason) {
  if (auto ended = step.EndedAs(outcome)) return *ended;
  if (absl::Status open = step.RequireOpen(); !open.ok()) return open;
  return Result{.sequence = step.Finish(outcome, std::move(reason))};
}

std::optional<absl::StatusOr<Result>> Publication::Retried(const Step& step) const {
  auto retried = step.Retried(call);
  // Without a verdict, content that was written another way may still be the same.
  if (retried && !retried->ok() && !verdict.ok()) return verdict.status();
  return retried;
}

std::optional<absl::StatusOr<Result>> Publication::Rejected() const {
  if (!verdict.ok()) return verdict.status();
  if (!verdict->accepted()) return Result{};
  return std::nullopt;
}

Result Publication::Remember(Step& step, std::int64_t sequence) {
  return step.Remember(call, {.sequence = sequence, .repairs = std::move(verdict->repairs)});
}

void Validate(const contract::Contract& contract, std::string call_id, std::string_view arguments,
              bool hold_images, std::function<void(std::shared_ptr<Publication>)> done) {
  auto publication = std::make_shared<Publication>();
  publication->call = {std::move(call_id), DigestOf({"response", arguments})};
  publication->hold_images = hold_images;
  contract.Validate(arguments, [publication = std::move(publication),
                                done = std::move(done)](absl::StatusOr<contract::Verdict> verdict) {
    Call& call = publication->call;
    // What was sent may be the stored canonical form, which needs no plugin to recognise.
    call.canonical = verdict.ok() && verdict->accepted()
                         ? DigestOf({"response", verdict->canonical})
                         : call.sent;
    publication->verdict = std::move(verdict);
    done(publication);
  });
}

}  // namespace present::run
