// Each store on a database whose schemas are ready.
#pragma once

#include <memory>

#include "daemon/store/commit.h"
#include "daemon/store/postgres/pool.h"
#include "daemon/store/token_store.h"

namespace present::store::postgres {

// `schema` must be a constant.
std::unique_ptr<Store> NewLogStore(std::shared_ptr<Database> database, const char* schema,
                                   Clock clock, CommitListener on_commit);
std::unique_ptr<TokenStore> NewTokenStore(std::shared_ptr<Database> database, const char* schema);

}  // namespace present::store::postgres
