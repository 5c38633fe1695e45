// The methods of PersonService.
#pragma once

#include "daemon/contract/catalog.h"
#include "daemon/run/handler.h"
#include "daemon/store/store.h"
#include "present/v1/person.pb.h"

namespace present::preview {
class Board;
}

namespace present::person {

// Thread-safe.
class Service {
 public:
  Service(store::Store& store, const contract::Catalog& catalog, preview::Board& drafts)
      : store_(store), catalog_(catalog), drafts_(drafts) {}

  void StartEpisode(const run::Caller& caller, const v1::StartEpisodeRequest& request,
                    run::Done<v1::StartEpisodeResponse> done);
  void RenewLease(const run::Caller& caller, const v1::RenewLeaseRequest& request,
                  run::Done<v1::RenewLeaseResponse> done);
  void SearchCapabilities(const run::Caller& caller, const v1::SearchCapabilitiesRequest& request,
                          run::Done<v1::SearchCapabilitiesResponse> done);
  void PrepareCapability(const run::Caller& caller, const v1::PrepareCapabilityRequest& request,
                         run::Done<v1::PrepareCapabilityResponse> done);
  void CallCapability(const run::Caller& caller, const v1::CallCapabilityRequest& request,
                      run::Done<v1::CallCapabilityResponse> done);
  void AppendText(const run::Caller& caller, const v1::PersonServiceAppendTextRequest& request,
                  run::Done<v1::PersonServiceAppendTextResponse> done);
  void AppendData(const run::Caller& caller, const v1::PersonServiceAppendDataRequest& request,
                  run::Done<v1::PersonServiceAppendDataResponse> done);
  // These two convert up to 32 MiB before they return: the server calls them on a worker.
  void AppendWork(const run::Caller& caller, const v1::PersonServiceAppendWorkRequest& request,
                  run::Done<v1::PersonServiceAppendWorkResponse> done);
  void AppendAnalytics(const run::Caller& caller,
                       const v1::PersonServiceAppendAnalyticsRequest& request,
                       run::Done<v1::PersonServiceAppendAnalyticsResponse> done);
  void Propose(const run::Caller& caller, const v1::ProposeRequest& request,
               run::Done<v1::ProposeResponse> done);
  void CancelEpisode(const run::Caller& caller, const v1::CancelEpisodeRequest& request,
                     run::Done<v1::CancelEpisodeResponse> done);
  void FailEpisode(const run::Caller& caller, const v1::FailEpisodeRequest& request,
                   run::Done<v1::FailEpisodeResponse> done);
  void GetPerson(const run::Caller& caller, const v1::GetPersonRequest& request,
                 run::Done<v1::GetPersonResponse> done);
  void ListPersons(const run::Caller& caller, const v1::ListPersonsRequest& request,
                   run::Done<v1::ListPersonsResponse> done);
  void DeletePerson(const run::Caller& caller, const v1::DeletePersonRequest& request,
                    run::Done<v1::DeletePersonResponse> done);
  void GetEpisode(const run::Caller& caller, const v1::GetEpisodeRequest& request,
                  run::Done<v1::GetEpisodeResponse> done);
  void ListEpisodes(const run::Caller& caller, const v1::ListEpisodesRequest& request,
                    run::Done<v1::ListEpisodesResponse> done);

 private:
  store::Store& store_;
  const contract::Catalog& catalog_;
  preview::Board& drafts_;
};

}  // namespace present::person
