// For the command lines of presentd and presentctl.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <utility>

namespace present::local {

// Converts as `convert` does. Its refusal says what is `expected`, which CLI11's own does not.
inline CLI::Validator Expecting(std::string expected, CLI::Validator convert) {
  return {[expected = std::move(expected), convert = std::move(convert)](std::string& text) {
            try {
              return convert(text);
            } catch (const CLI::ValidationError&) {
              return "must be " + expected;
            }
          },
          ""};
}

}  // namespace present::local
