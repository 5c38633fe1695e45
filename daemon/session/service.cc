#include "daemon/session/service.h"

#include "daemon/analytics/messages.h"
#include "daemon/analytics/typed.h"
#include "daemon/preview/board.h"
#include "daemon/run/directory.h"
#include "daemon/session/rules.h"

namespace present::session {
namespace {

using run::Done;
using run::kSessions;

void Describe(const store::Log& log, v1::Session& out) {
  run::Describe(kSessions, log, out);
  out.set_title(log.title);
}

template <class Reply>
void Get(store::Store& store, const run::Name& name, Done<Reply> done) {
  run::Answer(store, std::move(done), [name](store::Snapshot& snapshot, Reply& reply) {
    const std::optional<store::Log> log = snapshot.FindLog(name.log);
    if (!log) return name.NotFound();
    Describe(*log, *reply.mutable_session());
    return absl::OkStatus();
  });
}

void Add(store::Store& store, run::Name turn, run::Addition addition, Done<run::Result> done) {
  store::Target needs{.receipt = addition.call.id};
  run::Apply(
      store, std::move(turn), std::move(needs),
      [addition = std::move(addition)](run::Step& step) mutable { return Append(step, addition); },
      std::move(done));
}

template <class Request>
void AddWork(store::Store& store, const run::Caller& caller, const Request& request,
             std::string_view field, absl::StatusOr<analytics::Items> items,
             Done<run::Result> done) {
  run::Arguments arguments(caller);
  run::Name turn = arguments.RunName("turn", request.turn(), kSessions);
  run::Work work(arguments, request.request_id(), field, std::move(items));
  if (!arguments.ok()) return done(arguments.status());
  store::Target needs = work.needs();
  run::Apply(
      store, std::move(turn), std::move(needs),
      [work = std::move(work)](run::Step& step) mutable { return Append(step, work); },
      std::move(done));
}

}  // namespace

void Service::StartTurn(const run::Caller& caller, const v1::StartTurnRequest& request,
                        Done<v1::StartTurnResponse> done) {
  run::Arguments arguments(caller);
  run::Name turn = arguments.RunName("turn", request.turn(), kSessions);
  TurnStart start{.user_text = arguments.Text("user_text", request.user_text())};
  if (!request.replaces().empty()) {
    const run::Name replaced = arguments.RunName("replaces", request.replaces(), kSessions);
    arguments.Require(replaced.log == turn.log && replaced.run != turn.run, "replaces",
                      "must be another turn of the same Session");
    start.replaces = replaced.run;
  }
  if (request.has_abandon_after()) {
    start.abandon_after =
        arguments.Duration("abandon_after", request.abandon_after(), kSessions.longest_life);
  }
  if (!arguments.ok()) return done(arguments.status());
  const run::Call call = start.call();
  store::Target needs{.receipt = call.id, .other_run = start.replaces};
  run::Apply(
      store_, std::move(turn), std::move(needs),
      [call, start = std::move(start)](run::Step& step) mutable {
        return Start(step, call, start);
      },
      run::Replying(std::move(done)));
}

void Service::Publish(const run::Caller& caller, const v1::PublishRequest& request,
                      Done<v1::PublishResponse> done) {
  run::Arguments arguments(caller);
  run::Name turn = arguments.RunName("turn", request.turn(), kSessions);
  arguments.CallId("call_id", request.call_id());
  if (!arguments.ok()) return done(arguments.status());
  std::string buffer;
  const absl::StatusOr<std::string_view> content = contract::ArgumentsOf(request, buffer);
  if (!content.ok()) return done(content.status());
  done = drafts_.Replacing(turn, request.call_id(), std::move(done));
  run::Validate(
      *catalog_.Current(), request.call_id(), *content, request.hold_images(),
      [this, turn = std::move(turn),
       done = std::move(done)](std::shared_ptr<run::Publication> publication) mutable {
        run::Apply(
            store_, std::move(turn), {.receipt = publication->call.id},
            [publication](run::Step& step) { return session::Publish(step, *publication); },
            run::ReplyingWithVerdict(std::move(done), publication));
      });
}

void Service::AppendText(const run::Caller& caller, const v1::AppendTextRequest& request,
                         Done<v1::AppendTextResponse> done) {
  run::Arguments arguments(caller);
  run::Name turn = arguments.RunName("turn", request.turn(), kSessions);
  const v1::Kind kind = request.kind() == v1::KIND_UNSPECIFIED ? v1::KIND_ANSWER : request.kind();
  arguments.Require(run::IsPlainText(kind), "kind",
                    "must be KIND_ANSWER, KIND_PARTIAL_ANSWER, KIND_THOUGHT, KIND_PROGRESS or "
                    "KIND_USER_TEXT");
  run::Addition addition = run::TextAddition(arguments, request, kind);
  if (!arguments.ok()) return done(arguments.status());
  done = drafts_.Replacing(turn, request.draft_id(), std::move(done));
  Add(store_, std::move(turn), std::move(addition), run::Replying(std::move(done)));
}

void Service::AppendData(const run::Caller& caller, const v1::AppendDataRequest& request,
                         Done<v1::AppendDataResponse> done) {
  run::Arguments arguments(caller);
  run::Name turn = arguments.RunName("turn", request.turn(), kSessions);
  run::Addition addition = run::DataAddition(arguments, request);
  if (!arguments.ok()) return done(arguments.status());
  Add(store_, std::move(turn), std::move(addition), run::Replying(std::move(done)));
}

void Service::AppendWork(const run::Caller& caller, const v1::AppendWorkRequest& request,
                         Done<v1::AppendWorkResponse> done) {
  AddWork(store_, caller, request, "steps", analytics::ReadSteps(request.steps()),
          run::Replying(std::move(done)));
}

void Service::AppendAnalytics(const run::Caller& caller, const v1::AppendAnalyticsRequest& request,
                              Done<v1::AppendAnalyticsResponse> done) {
  AddWork(store_, caller, request, "messages_json",
          analytics::ReadMessages(request.messages_json()), run::Replying(std::move(done)));
}

void Service::KeepTurnAlive(const run::Caller& caller, const v1::KeepTurnAliveRequest& request,
                            Done<v1::KeepTurnAliveResponse> done) {
  run::Arguments arguments(caller);
  run::Name turn = arguments.RunName("turn", request.turn(), kSessions);
  if (!arguments.ok()) return done(arguments.status());
  run::Apply(store_, std::move(turn), {}, KeepAlive,
             run::Replying(std::move(done), [](run::Result& result, auto& reply) {
               if (result.deadline != 0) run::SetTime(result.deadline, reply.mutable_expire_time());
             }));
}

void Service::EndTurn(const run::Caller& caller, const v1::EndTurnRequest& request,
                      Done<v1::EndTurnResponse> done) {
  run::Arguments arguments(caller);
  run::Name turn = arguments.RunName("turn", request.turn(), kSessions);
  arguments.Require(!run::OutcomeWord(request.outcome()).empty(), "outcome",
                    "must be OUTCOME_COMPLETED, OUTCOME_CANCELLED, OUTCOME_FAILED or "
                    "OUTCOME_INTERRUPTED");
  arguments.Text("reason", request.reason(), run::kMaxReason);
  if (!arguments.ok()) return done(arguments.status());
  run::Apply(
      store_, std::move(turn), {},
      [request](run::Step& step) { return run::EndRun(step, request.outcome(), request.reason()); },
      run::Replying(std::move(done)));
}

void Service::GetSession(const run::Caller& caller, const v1::GetSessionRequest& request,
                         Done<v1::GetSessionResponse> done) {
  run::Arguments arguments(caller);
  const run::Name name = arguments.LogName("name", request.name(), kSessions);
  if (!arguments.ok()) return done(arguments.status());
  Get(store_, name, std::move(done));
}

void Service::ListSessions(const run::Caller& caller, const v1::ListSessionsRequest& request,
                           Done<v1::ListSessionsResponse> done) {
  run::Arguments arguments(caller);
  const run::Name all = arguments.Everything(kSessions);
  const run::Page page(arguments, "sessions", request.page_token(),
                       arguments.PageSize(request.page_size()));
  if (!arguments.ok()) return done(arguments.status());
  run::Answer(store_, std::move(done), [all, page](store::Snapshot& snapshot, auto& reply) {
    reply.set_next_page_token(run::ListLogs(
        snapshot, all, page, [&](const store::Log& log) { Describe(log, *reply.add_sessions()); }));
    return absl::OkStatus();
  });
}

void Service::UpdateSession(const run::Caller& caller, const v1::UpdateSessionRequest& request,
                            Done<v1::UpdateSessionResponse> done) {
  run::Arguments arguments(caller);
  const run::Name name = arguments.LogName("name", request.name(), kSessions);
  arguments.RequiredText("title", request.title(), run::kMaxTitle);
  if (!arguments.ok()) return done(arguments.status());
  run::Apply(
      store_, name, {}, [title = request.title()](run::Step& step) { return Retitle(step, title); },
      [this, name, done = std::move(done)](absl::StatusOr<run::Result> result) {
        result.ok() ? Get(store_, name, done) : done(result.status());
      });
}

void Service::DeleteSession(const run::Caller& caller, const v1::DeleteSessionRequest& request,
                            Done<v1::DeleteSessionResponse> done) {
  run::Delete(store_, kSessions, caller, request.name(), std::move(done));
}

void Service::GetTurn(const run::Caller& caller, const v1::GetTurnRequest& request,
                      Done<v1::GetTurnResponse> done) {
  run::Arguments arguments(caller);
  const run::Name name = arguments.RunName("name", request.name(), kSessions);
  if (!arguments.ok()) return done(arguments.status());
  run::Answer(store_, std::move(done), [name](store::Snapshot& snapshot, auto& reply) {
    return run::GetRun(snapshot, name, *reply.mutable_turn());
  });
}

void Service::ListTurns(const run::Caller& caller, const v1::ListTurnsRequest& request,
                        Done<v1::ListTurnsResponse> done) {
  run::Arguments arguments(caller);
  const run::RunListing listing(arguments, kSessions, request);
  if (!arguments.ok()) return done(arguments.status());
  run::Answer(store_, std::move(done), [listing](store::Snapshot& snapshot, auto& reply) {
    return listing.Read(snapshot, *reply.mutable_turns(), *reply.mutable_next_page_token());
  });
}

}  // namespace present::session
