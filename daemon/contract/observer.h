// Watching what validation makes of models' responses.
#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "daemon/contract/verdict.h"

namespace present::contract {

// Hears of each Contract::Validate, on any thread, and does not block.
class Observer {
 public:
  // Gives the loaded type of the block that a finding is in, or nothing.
  using TypeOf = absl::FunctionRef<std::string_view(const Finding&)>;

  virtual void Validated(const absl::StatusOr<Verdict>& verdict, TypeOf type_of) = 0;

 protected:
  ~Observer() = default;
};

}  // namespace present::contract
