// presentctl and a daemon of its own.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "daemon/json/document.h"
#include "tests/client/engine.h"
#include "tests/harness/daemon.h"

namespace present {

using harness::Exit;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

inline constexpr char kSession[] = "sessions/s";
inline constexpr char kTurn[] = "sessions/s/turns/1";
inline constexpr char kSecondTurn[] = "sessions/s/turns/2";

inline std::string WithBlock(const std::string& block) {
  return R"({"summary":"In short","blocks":[)" + block + "]}";
}

inline json::Document Parsed(std::string_view text) { return json::Document::Parse(text).value(); }

// An exit code of 1, with this on standard error.
MATCHER_P(FailsWith, text, "") {
  *result_listener << "status " << arg.status << ", errors: " << arg.err;
  return arg.status == 1 && arg.err.find(text) != std::string::npos;
}

class Presentctl : public testing::Test {
 protected:
  harness::Command CommandFor(std::vector<std::string> arguments, std::string input = "") const {
    arguments.insert(arguments.begin(), harness::BuildPath("bin/presentctl"));
    return {std::move(arguments),
            {{"PRESENTD_DATA_DIR", daemon_.data_dir()}, {"COLUMNS", columns_}, {"LC_ALL", "C"}},
            std::move(input)};
  }

  Exit Try(std::vector<std::string> arguments, std::string input = "") const {
    return harness::Run(CommandFor(std::move(arguments), std::move(input)));
  }

  // The output of a command that must succeed.
  std::string Out(std::vector<std::string> arguments, std::string input = "") const {
    const Exit exit = Try(std::move(arguments), std::move(input));
    EXPECT_EQ(exit.status, 0) << exit.out << exit.err;
    return exit.out;
  }

  std::string columns_;
  harness::TempDir folder_;
  harness::Daemon daemon_;
  Engine engine_{daemon_.Connect()};
};

}  // namespace present
