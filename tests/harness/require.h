// Checks that throw, for where no test's assertion reaches: benchmarks, and a trial's threads.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace present::harness {

inline void Require(bool holds, std::string_view expected) {
  if (!holds) throw std::runtime_error("expected " + std::string(expected));
}

inline void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <class Value>
Value Require(absl::StatusOr<Value> result) {
  Require(result.status());
  return *std::move(result);
}

}  // namespace present::harness
