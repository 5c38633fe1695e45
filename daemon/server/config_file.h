// The config file, as TOML.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace present::server {

struct Setting {
  enum class Kind : std::uint8_t { kString, kInteger, kBoolean, kStrings, kOther };

  std::string name;
  Kind kind = Kind::kOther;
  // As they would follow the flag.
  std::vector<std::string> values;
};

// A text that is not TOML is INVALID_ARGUMENT, with the line and the cause.
absl::StatusOr<std::vector<Setting>> ParseConfig(const std::string& text);

}  // namespace present::server
