// Who a call is for.
#pragma once

#include <string>

namespace present::run {

inline constexpr char kDefaultOwner[] = "default";

// What a method must know of its caller, whose right to call it has been checked.
struct Caller {
  // Every name in the call is this owner's.
  std::string owner = kDefaultOwner;
  // What the caller may name: `sessions/S`, `persons/P`, `sessions` or `persons`. Empty for any.
  std::string only;
  bool full_view = true;
};

}  // namespace present::run
