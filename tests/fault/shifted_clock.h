// A wall clock that a test sets for one daemon.
#pragma once

#include <chrono>
#include <map>
#include <string>

#include "tests/harness/files.h"

namespace present::fault {

class ShiftedClock {
 public:
  // For the daemon.
  std::map<std::string, std::string> environment() const {
    return {{"LD_PRELOAD", harness::BuildPath("tests/fault/libshifted_clock.so")},
            {"CLOCK_SHIFT", folder_.path() / "shift"}};
  }

  // From the machine's own.
  void Shift(std::chrono::seconds ahead) const {
    std::filesystem::create_symlink(std::to_string(ahead.count()), folder_.path() / "next");
    std::filesystem::rename(folder_.path() / "next", folder_.path() / "shift");
  }

 private:
  harness::TempDir folder_;
};

}  // namespace present::fault
