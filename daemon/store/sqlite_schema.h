// The format of an embedded store of logs.
#pragma once

#include "daemon/store/sqlite_format.h"

namespace present::store {

extern const Format kLogFormat;

}  // namespace present::store
