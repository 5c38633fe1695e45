#include "daemon/replay/service.h"

#include "daemon/preview/board.h"
#include "daemon/replay/watch.h"

namespace present::replay {

Service::Service(run::Stores stores, const std::shared_ptr<preview::Board>& drafts)
    : stores_(stores), watches_(std::make_shared<Watches>(stores, drafts)) {
  drafts->Listen(
      [weak = std::weak_ptr(watches_)](const run::Family& family, const store::Key& log) {
        if (const auto watches = weak.lock()) watches->Notify(family, log, Watches::Event::kDrafts);
      });
  for (const run::Family* family : {&run::kSessions, &run::kPersons}) {
    stores.Of({family}).Listen(
        [watches = watches_, drafts, family](const store::Key& log, bool deleted) {
          watches->Notify(*family, log, deleted ? Watches::Event::kDeleted : Watches::Event::kGrew);
          drafts->Notify(*family, log);
        });
  }
}

absl::StatusOr<std::shared_ptr<WatchSource>> Service::Watch(const run::Caller& caller,
                                                            const v1::WatchRequest& request) {
  run::Arguments arguments(caller);
  const View view(arguments, request);
  const Position after = Position::After(arguments, request);
  if (!arguments.ok()) return arguments.status();
  return watches_->Start(Follower(view, after));
}

void Service::SendBookmarks() {
  watches_->Notify(run::kSessions, {}, Watches::Event::kBookmark);
  watches_->Notify(run::kPersons, {}, Watches::Event::kBookmark);
}

}  // namespace present::replay
