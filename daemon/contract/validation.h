// One response on its way through the walk and then its plugins.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "daemon/contract/contract.h"
#include "daemon/contract/walk.h"

namespace present::contract {

// Calls `done` once, on the thread of the last plugin to answer. For kRender the verdict has the
// Markdown of every block. `known_texts` stand in for their blocks' schemas and plugins.
void StartValidation(std::shared_ptr<const Contract> contract, Purpose purpose,
                     std::string_view arguments, std::vector<BlockText> known_texts,
                     Contract::Validated done);

}  // namespace present::contract
