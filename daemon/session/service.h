// The methods of SessionService.
#pragma once

#include "daemon/contract/catalog.h"
#include "daemon/run/handler.h"
#include "daemon/store/store.h"
#include "present/v1/session.pb.h"

namespace present::preview {
class Board;
}

namespace present::session {

// Thread-safe.
class Service {
 public:
  Service(store::Store& store, const contract::Catalog& catalog, preview::Board& drafts)
      : store_(store), catalog_(catalog), drafts_(drafts) {}

  void StartTurn(const run::Caller& caller, const v1::StartTurnRequest& request,
                 run::Done<v1::StartTurnResponse> done);
  void Publish(const run::Caller& caller, const v1::PublishRequest& request,
               run::Done<v1::PublishResponse> done);
  void AppendText(const run::Caller& caller, const v1::AppendTextRequest& request,
                  run::Done<v1::AppendTextResponse> done);
  void AppendData(const run::Caller& caller, const v1::AppendDataRequest& request,
                  run::Done<v1::AppendDataResponse> done);
  // These two convert up to 32 MiB before they return: the server calls them on a worker.
  void AppendWork(const run::Caller& caller, const v1::AppendWorkRequest& request,
                  run::Done<v1::AppendWorkResponse> done);
  void AppendAnalytics(const run::Caller& caller, const v1::AppendAnalyticsRequest& request,
                       run::Done<v1::AppendAnalyticsResponse> done);
  void KeepTurnAlive(const run::Caller& caller, const v1::KeepTurnAliveRequest& request,
                     run::Done<v1::KeepTurnAliveResponse> done);
  void EndTurn(const run::Caller& caller, const v1::EndTurnRequest& request,
               run::Done<v1::EndTurnResponse> done);
  void GetSession(const run::Caller& caller, const v1::GetSessionRequest& request,
                  run::Done<v1::GetSessionResponse> done);
  void ListSessions(const run::Caller& caller, const v1::ListSessionsRequest& request,
                    run::Done<v1::ListSessionsResponse> done);
  void UpdateSession(const run::Caller& caller, const v1::UpdateSessionRequest& request,
                     run::Done<v1::UpdateSessionResponse> done);
  void DeleteSession(const run::Caller& caller, const v1::DeleteSessionRequest& request,
                     run::Done<v1::DeleteSessionResponse> done);
  void GetTurn(const run::Caller& caller, const v1::GetTurnRequest& request,
               run::Done<v1::GetTurnResponse> done);
  void ListTurns(const run::Caller& caller, const v1::ListTurnsRequest& request,
                 run::Done<v1::ListTurnsResponse> done);

 private:
  store::Store& store_;
  const contract::Catalog& catalog_;
  preview::Board& drafts_;
};

}  // namespace present::session
