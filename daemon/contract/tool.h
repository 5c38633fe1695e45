// Derives the tool's definition from the plugins' schemas. docs/tool-schemas.md gives each
// provider's rules.
#pragma once

#include <span>

#include "daemon/contract/contract.h"
#include "daemon/contract/schema.h"

namespace present::contract {

Tool DescribeTool(Dialect dialect, std::span<const Schema* const> blocks);

}  // namespace present::contract
