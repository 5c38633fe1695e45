// Runs the documentation's own commands.
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/e2e/calls.h"

namespace present::e2e {
namespace {

// The shell blocks of a page that use `call`.
std::vector<std::string> Commands(const char* page) {
  std::vector<std::string> blocks;
  for (const std::string& part : std::vector<std::string>(
           absl::StrSplit(harness::ReadFile(harness::SourcePath(page)), "```"))) {
    if (part.starts_with("sh\n") && part.find("\ncall ") != std::string::npos) {
      blocks.push_back(part.substr(3));
    }
  }
  return blocks;
}

class GrpcurlTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!harness::IsOnPath("grpcurl")) GTEST_SKIP() << "grpcurl is not on PATH";
    ASSERT_EQ(readme_.size(), 2);
  }

  // Runs `commands` with the README's definitions. Gives each reply, without its blanks.
  std::vector<std::string> Replies(const std::string& commands) {
    const std::string definitions = absl::StrReplaceAll(readme_[0], {{"\ncall ", "\n: "}});
    const std::string script = absl::StrReplaceAll(
        definitions + commands, {{"~/.local/share/presentd", daemon_.data_dir().string()},
                                 {"127.0.0.1:7450", daemon_.address()}});
    const harness::Exit exit = harness::Run({{"bash", "-e", "-o", "pipefail", "-c", script}});
    EXPECT_EQ(exit.status, 0) << exit.err;
    std::vector<std::string> replies = absl::StrSplit(exit.out, "\n}\n", absl::SkipEmpty());
    for (std::string& reply : replies) absl::StrReplaceAll({{"\n", ""}, {" ", ""}}, &reply);
    return replies;
  }

  // Matches a reply that has each of these, in this order.
  template <class... Part>
  static auto Has(const Part&... parts) {
    return testing::ContainsRegex((... + (parts + std::string(".*"))));
  }

  const std::vector<std::string> readme_ = Commands("README.md");
  Daemon daemon_;
};

TEST_F(GrpcurlTest, TheReadmesTurnSurvivesAKill) {
  EXPECT_THAT(
      Replies(readme_[0]),
      testing::ElementsAre(Has(R"("sequence":"1")"), Has(R"("accepted":true,"sequence":"2")"),
                           testing::AllOf(Not(HasSubstr(R"("accepted":true)")),
                                          Has("/blocks/0/rows/0", "/blocks/1/url", R"(ount":2)")),
                           Has(R"("accepted":true,"sequence":"3","tool)")));
  daemon_.Kill();
  daemon_.Restart();
  EXPECT_THAT(
      Replies(readme_[1]),
      testing::ElementsAre(Has(R"("accepted":true,"sequence":"3","duplicate":true)"),
                           Has(R"("sequence":"4")"),
                           Has("Whichdepotiscloser", R"("phase":"progress")", R"("phase":"final")",
                               R"("South","31")", R"("sequence":"4")", "OUTCOME_COMPLETED")));
}

TEST_F(GrpcurlTest, TheDocumentedEpisodeGoesFromDiscoveryToCommit) {
  EXPECT_THAT(Replies(Commands("docs/lifecycles.md").at(0)),
              testing::ElementsAre(Has("PresentResponse"), Has("PresentResponse", "blocks"),
                                   Has(R"("accepted":true,"sequence":"2")"), R"({"sequence":"3")",
                                   Has(R"(ersion":"1","committed":true,"sequence":"5")"),
                                   Has("4200", R"(ersion":"1")"),
                                   Has("KIND_RUN_STARTED", "KIND_RESPONSE", "KIND_PARTIAL_ANSWER",
                                       "KIND_ANSWER", "OUTCOME_COMPLETED")));
}

TEST_F(GrpcurlTest, ReflectionAndHealthNeedNoToken) {
  const auto grpcurl = [&](const char* what) {
    return harness::Run({{"grpcurl", "-plaintext", daemon_.address(), what}});
  };
  EXPECT_THAT(grpcurl("list").out, Has("Health", "AdminService", "ArchiveService", "ContentService",
                                       "PersonService", "ReplayService", "SessionService"));
  EXPECT_THAT(grpcurl("grpc.health.v1.Health/Check").out, HasSubstr(R"("SERVING")"));
  EXPECT_THAT(grpcurl("present.v1.ContentService/GetTool").err, HasSubstr("Unauthenticated"));
}

}  // namespace
}  // namespace present::e2e
