// The lifecycle of a turn, as pure functions.
#pragma once

#include <string>

#include "daemon/run/calls.h"
#include "daemon/run/work.h"

namespace present::session {

struct TurnStart {
  // A turn's start has the receipt whose id is empty, which no call can have.
  run::Call call() const;

  std::string user_text;
  // A turn's id, or empty.
  std::string replaces;
  store::Micros abandon_after = 0;
};

// Each may take the content of its argument.
absl::StatusOr<run::Result> Start(run::Step& step, const run::Call& call, TurnStart& start);
absl::StatusOr<run::Result> Publish(run::Step& step, run::Publication& publication);
absl::StatusOr<run::Result> Append(run::Step& step, run::Addition& addition);
absl::StatusOr<run::Result> Append(run::Step& step, run::Work& work);
absl::StatusOr<run::Result> KeepAlive(run::Step& step);
absl::StatusOr<run::Result> Retitle(run::Step& step, std::string title);

}  // namespace present::session
