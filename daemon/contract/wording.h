// Pieces of the messages that a model reads.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "daemon/contract/schema.h"
#include "daemon/json/document.h"

namespace present::contract {

// What a schema asks for: "a number", "an array", "an object with url, alt".
std::string Expected(const Schema& schema);
// What a model sent: "null", "the string "12%"".
std::string Found(const json::Value& value);
// What a schema allows: "from -90 to 90".
std::string Range(const Schema& schema);
// Offers `names` in place of `wrong`, the nearest first if one is near.
std::string Offer(std::string_view wrong, std::span<const std::string_view> names);

bool EqualIgnoringCase(std::string_view a, std::string_view b);

}  // namespace present::contract
