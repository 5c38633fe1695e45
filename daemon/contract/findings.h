// Adds violations and repairs to a verdict. A path and a message are built only for a finding that
// will be listed.
#pragma once

#include <string>
#include <string_view>

#include "daemon/contract/verdict.h"
#include "daemon/host/plugin.h"

namespace present::contract {

// What to do about a response that is too large.
inline constexpr std::string_view kShorten = "Shorten it, or split it over several calls.";

template <class MakeFinding>
void Refuse(Verdict& verdict, MakeFinding make) {
  if (++verdict.violation_count <= kMaxListedViolations) verdict.violations.push_back(make());
}

template <class MakeMessage>
void Refuse(Verdict& verdict, const PresentValue& at, std::string_view code, MakeMessage make) {
  Refuse(verdict, [&] { return Finding{host::PathOf(at), std::string(code), make()}; });
}

// A refusal lists no repair.
inline void Repair(Verdict& verdict, const PresentValue& at, std::string_view code,
                   std::string_view message) {
  if (!verdict.accepted() || verdict.repairs.size() == kMaxListedRepairs) return;
  verdict.repairs.push_back({host::PathOf(at), std::string(code), std::string(message)});
}

}  // namespace present::contract
