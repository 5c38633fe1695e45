// Who a call is for.
#pragma once

#include <string>

namespace present::run {

inline constexpr char kDefaultOwner[] = "default";

// What a method must know of its caller, whose right to call it has been checked.
struct Caller {
  // Every name in the call is this owner's.
  std::string owner = kDefaultOwner;
  // The one Session or Person that the caller may name, such as `sessions/S`. Empty for any.
  std::string only;
  bool full_view = true;
};

}  // namespace present::run
