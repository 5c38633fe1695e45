// How ./run gets its packages, on a PATH that holds no build tool.

#include <gmock/gmock.h>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace present {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class RunScript : public testing::Test {
 protected:
  RunScript() {
    for (const char* program : {"bash", "dirname", "env", "grep"}) {
      harness::Run({{"sh", "-c", "ln -s $(command -v $0) $1", program, bin_.path()}});
    }
  }  // namespace

  void Fake(const std::string& program, const std::string& script) const {
    harness::WriteFile(bin_.path() / program, "#!/bin/sh\n" + script);
    std::filesystem::permissions(bin_.path() / program, std::filesystem::perms::owner_all);
  }

  harness::Exit Try(const std::string& command) const {
    return harness::Run({{harness::SourcePath("run"), command}, {{"PATH", bin_.path()}}});
  }

  harness::TempDir bin_;
};  // namespace present

TEST_F(RunScript, WithoutAptItNamesWhatIsMissing) {
  const harness::Exit exit = Try("build");
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("ninja-build (ninja)"), Not(HasSubstr("libre2-dev"))));
}

TEST_F(RunScript, ItInstallsOnlyWhatIsMissingAndWhatTheCommandNeeds) {
  Fake("sudo", R"(exec "$@")");
  Fake("apt-get", R"(echo "apt-get $*"; exit 1)");
  Fake("ninja", "");
  EXPECT_THAT(Try("build").err, AllOf(testing::ContainsRegex("apt-get install -y[^\n]* cmake"),
                                      Not(HasSubstr("ninja-build")), Not(HasSubstr("chromium"))));
  EXPECT_THAT(Try("test").err, AllOf(HasSubstr("chromium"), Not(HasSubstr("clang-tidy"))));
}

}  // namespace
}  // namespace present
