// The load generator for previews: one thread, and one TCP connection each for engines and
// watchers.
#pragma once

#include "tests/bench/measure.h"

namespace present::bench {

// Writes `count` responses at once, each in its own Session with one watcher, at 50 pieces a second
// for 4 s. Gives the milliseconds from when each piece was due until its watcher had it.
Samples DelaysToWatchers(const harness::Daemon& daemon, int count);

}  // namespace present::bench
