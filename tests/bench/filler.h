// Fills a store through the API.
#pragma once

#include "tests/harness/daemon.h"

namespace present::bench {

inline constexpr char kLongSession[] = "sessions/long";
inline constexpr char kShortSession[] = "sessions/s7";
inline constexpr char kCommonWord[] = "forecast";

// Writes turns of five small entries to an empty store: a tenth to the long Session, and the rest
// to Sessions of 50 entries.
void Fill(const harness::Daemon& daemon, int entries);

}  // namespace present::bench
