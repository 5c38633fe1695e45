// The calls that turns and episodes share.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "daemon/contract/contract.h"
#include "daemon/contract/mirror.h"
#include "daemon/run/arguments.h"
#include "daemon/run/handler.h"
#include "daemon/run/step.h"

namespace present::run {

// One entry to add.
struct Addition {
  Addition(std::string id, store::Entry entry);

  Call call;
  store::Entry entry;
};

template <class Request>
Addition TextAddition(Arguments& arguments, const Request& request, v1::Kind kind) {
  return {arguments.CallId("request_id", request.request_id()),
          TextEntry(kind, arguments.RequiredText("text", request.text()),
                    arguments.DraftId(request.draft_id()))};
}

template <class Request>
Addition DataAddition(Arguments& arguments, const Request& request) {
  return {arguments.CallId("request_id", request.request_id()),
          DataEntry(arguments.Json("data_json", request.data_json()),
                    arguments.RequiredText("text", request.text()),
                    arguments.MainView(request.view()))};
}

// Ends an open run. The same outcome again is a duplicate.
absl::StatusOr<Result> EndRun(Step& step, v1::Outcome outcome, std::string reason);

// A response that has been through validation, whatever came of it. Even a refusal or a plugin's
// failure goes to the store, since only the store knows whether the call is a retry.
struct Publication {
  // As Step::Retried.
  std::optional<absl::StatusOr<Result>> Retried(const Step& step) const;
  // If there is nothing to store: the plugin's failure, or an empty result for a refusal.
  std::optional<absl::StatusOr<Result>> Rejected() const;
  // Of an accepted response. Takes the verdict's content.
  store::Entry TakeEntry() { return ResponseEntry(*verdict, call.id, hold_images); }
  // Stores the receipt of an accepted response.
  Result Remember(Step& step, std::int64_t sequence);

  Call call;
  absl::StatusOr<contract::Verdict> verdict;
  bool hold_images = false;
};

void Validate(const contract::Contract& contract, std::string call_id, std::string_view arguments,
              bool hold_images, std::function<void(std::shared_ptr<Publication>)> done);

// Replies with what `fill` makes of the result.
template <class Reply, class Fill>
Done<Result> Replying(Done<Reply> done, Fill fill) {
  return [done = std::move(done), fill = std::move(fill)](absl::StatusOr<Result> result) {
    if (!result.ok()) return done(std::move(result).status());
    Reply reply;
    if constexpr (requires { reply.set_duplicate(true); }) {
      reply.set_sequence(result->sequence);
      reply.set_duplicate(result->duplicate);
    }
    fill(*result, reply);
    done(std::move(reply));
  };
}

// Replies with the sequence, and whether it is a duplicate.
template <class Reply>
Done<Result> Replying(Done<Reply> done) {
  return Replying(std::move(done), [](Result&, Reply&) {});
}

template <class Reply>
Done<Result> ReplyingWithVerdict(Done<Reply> done, std::shared_ptr<Publication> publication) {
  return Replying(std::move(done), [publication](Result& result, Reply& reply) {
    if (result.sequence == 0) return contract::Report(*publication->verdict, reply);
    contract::Report({.repairs = std::move(result.repairs)}, reply);
  });
}

}  // namespace present::run
