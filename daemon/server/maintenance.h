// What presentd does instead of serving: --check and --restore.
#pragma once

#include "daemon/server/flags.h"

namespace present::server {

// Reports on standard output, and gives the exit code.
int Maintain(const Flags& flags);

}  // namespace present::server
