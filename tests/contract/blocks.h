// What a test of one block needs. Without a contract, these use the ten built-in types.
#pragma once

#include <string>
#include <string_view>

namespace present::contract {

class Contract;

// The block's violations, such as "/rows/1 row_length, /title too_long". Empty if it is accepted.
std::string Faults(std::string_view block, const Contract* contract = nullptr);
// The message of its first violation.
std::string Advice(std::string_view block, const Contract* contract = nullptr);
std::string Markdown(std::string_view block, const Contract* contract = nullptr);

}  // namespace present::contract
