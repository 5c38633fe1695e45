// The methods of ReplayService.
#pragma once

#include <memory>

#include "daemon/run/logs.h"
#include "daemon/run/serialised.h"
#include "present/v1/replay.pb.h"

namespace present::preview {
class Board;
}

namespace present::replay {

class Watches;

using WatchSource = run::Source<run::Serialised<v1::WatchResponse>>;

// Thread-safe.
class Service {
 public:
  // Becomes the listener of both stores and of the board, and tells the board of writes.
  Service(run::Stores stores, const std::shared_ptr<preview::Board>& drafts);

  void ListEntries(const run::Caller& caller, const v1::ListEntriesRequest& request,
                   run::Done<run::Serialised<v1::ListEntriesResponse>> done);
  absl::StatusOr<std::shared_ptr<WatchSource>> Watch(const run::Caller& caller,
                                                     const v1::WatchRequest& request);
  void ListRows(const run::Caller& caller, const v1::ListRowsRequest& request,
                run::Done<v1::ListRowsResponse> done);
  void GetHistory(const run::Caller& caller, const v1::GetHistoryRequest& request,
                  run::Done<v1::GetHistoryResponse> done);
  void Search(const run::Caller& caller, const v1::SearchRequest& request,
              run::Done<v1::SearchResponse> done);

  // Has every watch send a bookmark.
  void SendBookmarks();

 private:
  run::Stores stores_;
  std::shared_ptr<Watches> watches_;
};

}  // namespace present::replay
