// The methods of ReplayService.
#pragma once

#include <memory>

#include "daemon/replay/watch.h"
#include "daemon/run/logs.h"
#include "present/v1/replay.pb.h"

namespace present::replay {

// Thread-safe.
class Service {
 public:
  // Becomes both stores' listener.
  explicit Service(run::Stores stores);

  void ListEntries(const v1::ListEntriesRequest& request, run::Done<v1::ListEntriesResponse> done);
  absl::StatusOr<std::shared_ptr<run::Source<v1::WatchResponse>>> Watch(
      const v1::WatchRequest& request);
  void GetHistory(const v1::GetHistoryRequest& request, run::Done<v1::GetHistoryResponse> done);
  void Search(const v1::SearchRequest& request, run::Done<v1::SearchResponse> done);

  // Has every watch send a bookmark.
  void SendBookmarks() { watches_->SendBookmarks(); }

 private:
  run::Stores stores_;
  std::shared_ptr<Watches> watches_ = std::make_shared<Watches>();
};

}  // namespace present::replay
