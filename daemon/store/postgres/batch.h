// Many writes in one transaction of two round trips.
#pragma once

#include <vector>

#include "daemon/store/postgres/connection.h"
#include "daemon/store/store.h"

namespace present::store::postgres {

struct Write {
  Target target;
  Rule rule;
  Store::Done done;
};

// Locks and loads the targets, runs the rules in order, and sends their changes, all in the open
// transaction. Gives the logs whose watchers should look. Without a clock it uses the server's.
std::vector<Key> ApplyAll(Connection& db, const Clock& clock, std::vector<Write>& writes);

}  // namespace present::store::postgres
