// All that a daemon keeps.
#pragma once

#include <memory>

#include "daemon/store/commit.h"
#include "daemon/store/store.h"
#include "daemon/store/token_store.h"

namespace present::store {

struct Stores {
  std::unique_ptr<Store> sessions;
  std::unique_ptr<Store> persons;
  std::unique_ptr<TokenStore> tokens;
};

// Either may be null.
struct CommitListeners {
  CommitListener sessions;
  CommitListener persons;
};

}  // namespace present::store
