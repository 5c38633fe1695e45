// The Markdown of a block whose plugin does not render it.
#pragma once

#include <cstdint>
#include <string>

#include "daemon/contract/schema.h"
#include "present/value.h"

namespace present::contract {

// Labels each value with its field. An array of objects whose values each fit a line is a table,
// any other a list. Checking it draws on `steps`.
std::string Outline(const Schema& schema, sdk::Value block, std::int64_t& steps);

}  // namespace present::contract
