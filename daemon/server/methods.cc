#include "daemon/server/methods.h"

#include "daemon/server/method_shapes.h"

namespace present::server {
namespace {

template <class Service, class Handle>
Method Row(access::Rule rule, Work work, Service& service, Handle handle) {
  Method method = Shape(service, handle);
  method.rule = rule;
  method.work = work;
  return method;
}

Method Endless(Method method) {
  method.endless = true;
  return method;
}

Method Bulk(Method method) {
  method.max_request_bytes = kMaxBulkRequestBytes;
  return method;
}

// Twice the contract's limit on arguments, so that those at it fit when JSON has escaped them, and
// those somewhat over it get the contract's own refusal.
Method OneResponse(Method method) {
  method.max_request_bytes = 2 << 20;
  return method;
}

// Anyone may send its requests.
Method Small(Method method) {
  method.max_request_bytes = 4 << 10;
  return method;
}

Method OnWorker(store::Workers& workers, Method method) {
  method.unary = [&workers, unary = method.unary](const access::Bearer& caller,
                                                  std::string_view bytes,
                                                  run::Done<std::string> done) {
    workers.Post([unary, caller, bytes = std::string(bytes), done](std::size_t) {
      unary(caller, bytes, done);
    });
  };
  return method;
}

Method WithoutStateForReaders(Method method) {
  method.unary = [unary = method.unary](const access::Bearer& caller, std::string_view bytes,
                                        run::Done<std::string> done) {
    if (!caller.is_reader()) return unary(caller, bytes, std::move(done));
    unary(caller, bytes, [done = std::move(done)](absl::StatusOr<std::string> whole) {
      v1::GetPersonResponse reply;
      if (!whole.ok() || !reply.ParseFromString(*whole)) {
        return done(whole.ok() ? absl::DataLossError("the Person is not UTF-8") : whole.status());
      }
      reply.mutable_person()->clear_state_json();
      done(reply.SerializeAsString());
    });
  };
  return method;
}

}  // namespace

std::vector<Method> Methods(Services& services) {
  using enum access::Rule;
  using enum Work;
  auto& [content, sessions, persons, preview, replay, archive, backups, tokens, health, status,
         workers] = services;
  return {
      OneResponse(Row(kAnyToken, kCompute, content, &contract::Service::Validate)),
      Row(kAnyToken, kCompute, content, &contract::Service::GetTool),
      OneResponse(Row(kAnyToken, kCompute, content, &contract::Service::Render)),
      Row(kOperators, kNone, content, &contract::Service::ListPlugins),
      OnWorker(workers, Row(kOperators, kNone, content, &contract::Service::ReloadPlugins)),

      Row(kSessionWriters, kAppend, sessions, &session::Service::StartTurn),
      Row(kSessionWriters, kAppend, sessions, &session::Service::Publish),
      Row(kSessionWriters, kAppend, sessions, &session::Service::AppendText),
      Row(kSessionWriters, kAppend, sessions, &session::Service::AppendData),
      Bulk(OnWorker(workers,
                    Row(kSessionWriters, kAppend, sessions, &session::Service::AppendWork))),
      Bulk(OnWorker(workers,
                    Row(kSessionWriters, kAppend, sessions, &session::Service::AppendAnalytics))),
      Row(kSessionWriters, kWrite, sessions, &session::Service::KeepTurnAlive),
      Row(kSessionWriters, kWrite, sessions, &session::Service::EndTurn),
      Row(kReaders, kRead, sessions, &session::Service::GetSession),
      Row(kReaders, kRead, sessions, &session::Service::ListSessions),
      Row(kSessionWriters, kWrite, sessions, &session::Service::UpdateSession),
      Row(kSessionWriters, kWrite, sessions, &session::Service::DeleteSession),
      Row(kReaders, kRead, sessions, &session::Service::GetTurn),
      Row(kReaders, kRead, sessions, &session::Service::ListTurns),

      Row(kPersonWriters, kAppend, persons, &person::Service::StartEpisode),
      Row(kPersonWriters, kWrite, persons, &person::Service::RenewLease),
      Row(kPersonWriters, kCompute, persons, &person::Service::SearchCapabilities),
      Row(kPersonWriters, kWrite, persons, &person::Service::PrepareCapability),
      Row(kPersonWriters, kAppend, persons, &person::Service::CallCapability),
      Row(kPersonWriters, kAppend, persons, &person::Service::AppendText),
      Row(kPersonWriters, kAppend, persons, &person::Service::AppendData),
      Bulk(OnWorker(workers, Row(kPersonWriters, kAppend, persons, &person::Service::AppendWork))),
      Bulk(OnWorker(workers,
                    Row(kPersonWriters, kAppend, persons, &person::Service::AppendAnalytics))),
      Row(kPersonWriters, kAppend, persons, &person::Service::Propose),
      Row(kPersonWriters, kWrite, persons, &person::Service::CancelEpisode),
      Row(kPersonWriters, kWrite, persons, &person::Service::FailEpisode),
      WithoutStateForReaders(Row(kReaders, kRead, persons, &person::Service::GetPerson)),
      Row(kReaders, kRead, persons, &person::Service::ListPersons),
      Row(kPersonWriters, kWrite, persons, &person::Service::DeletePerson),
      Row(kReaders, kRead, persons, &person::Service::GetEpisode),
      Row(kReaders, kRead, persons, &person::Service::ListEpisodes),

      OnWorker(workers, Row(kAnyWriter, kCompute, preview, &preview::Service::CompileRules)),
      Endless(Row(kWriters, kCompute, preview, &preview::Service::Stream)),

      Row(kReaders, kRead, replay, &replay::Service::ListEntries),
      Endless(Row(kReaders, kRead, replay, &replay::Service::Watch)),
      Row(kReaders, kRead, replay, &replay::Service::ListRows),
      Row(kReaders, kRead, replay, &replay::Service::GetHistory),
      Row(kReaders, kRead, replay, &replay::Service::Search),

      Row(kWriters, kRead, archive, &archive::Service::Export),
      Row(kWriters, kAppend, archive, &archive::Service::Import),
      Row(kOperators, kNone, backups, &backup::Service::Backup),

      Row(kAnyWriter, kWrite, tokens, &access::Service::CreateToken),
      Row(kAdmins, kRead, tokens, &access::Service::ListTokens),
      Row(kAnyWriter, kNone, tokens, &access::Service::RevokeToken),
      Row(kAnyToken, kNone, tokens, &access::Service::GetCaller),

      OnWorker(workers, Row(kOperators, kNone, status, &StatusService::GetStatus)),
      OnWorker(workers, Row(kOperators, kNone, status, &StatusService::ListOwners)),
      OnWorker(workers, Row(kOperators, kNone, status, &StatusService::ListStuckRuns)),

      Small(Row(kPublic, kNone, health, &Health::Check)),
      Small(Endless(Row(kPublic, kNone, health, &Health::Watch))),
  };
}

}  // namespace present::server
