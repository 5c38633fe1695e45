#include "daemon/replay/service.h"

namespace present::replay {

Service::Service(run::Stores stores) : stores_(stores) {
  for (const run::Family* family : {&run::kSessions, &run::kPersons}) {
    stores.Of({family}).Listen([watches = watches_, family](const store::Key& log, bool deleted) {
      watches->Notify(*family, log, deleted);
    });
  }
}

absl::StatusOr<std::shared_ptr<run::Source<v1::WatchResponse>>> Service::Watch(
    const run::Caller& caller, const v1::WatchRequest& request) {
  run::Arguments arguments(caller);
  const View view(arguments, request);
  const Position after = Position::After(arguments, request);
  if (!arguments.ok()) return arguments.status();
  return watches_->Start(stores_.Of(view.parent), view, after);
}

}  // namespace present::replay
