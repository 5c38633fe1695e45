#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <future>
#include <thread>

#include "daemon/contract/block_type.h"
#include "daemon/host/descriptor.h"
#include "tests/contract/blocks.h"
#include "tests/contract/harness.h"

namespace present::contract {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

std::string Mood(std::string_view mood) {
  return R"({"type":"moody","mood":)" + Quoted(mood) + "}";
}

bool Eventually(const std::function<bool()>& holds) {
  for (int i = 0; i < 6000 && !holds(); ++i) std::this_thread::sleep_for(5ms);
  return holds();
}

class Process : public ::testing::Test {
 protected:
  absl::Status Start(std::chrono::milliseconds deadline = 30s,
                     std::string_view command = R"("sh","moody.sh","1","1")") {
    folder_.Write("moody/moody.sh", Contents(SourceFile("tests/host/moody.sh")));
    folder_.Declare("moody", R"("mood":{"type":"string"})",
                    fmt::format(R"("command":[{}])", command));
    auto catalog =
        Catalog::Load({.folders = {Staged("plugins"), folder_.path()}, .call_deadline = deadline});
    if (!catalog.ok()) return catalog.status();
    catalog_ = *std::move(catalog);
    return absl::OkStatus();
  }

  host::Plugin& plugin() {
    return *(*std::ranges::find(catalog_->Current()->block_types(), "moody", &BlockType::name))
                ->plugin;
  }

  absl::Status Try(std::string_view block) {
    return Validate(*catalog_->Current(), With(block)).status();
  }
  std::string Say(std::string_view mood) { return Markdown(Mood(mood), catalog_->Current().get()); }

  std::future<absl::StatusOr<Verdict>> Begin(std::string_view mood) {
    auto promise = std::make_shared<std::promise<absl::StatusOr<Verdict>>>();
    catalog_->Current()->Validate(With(Mood(mood)), [promise](absl::StatusOr<Verdict> verdict) {
      promise->set_value(std::move(verdict));
    });
    return promise->get_future();
  }

  void ExpectFailureAndRecovery(std::string_view mood, const std::string& cause) {
    const absl::Status status = Try(Mood(mood));
    EXPECT_TRUE(absl::IsUnavailable(status)) << status;
    EXPECT_THAT(status.ToString(), HasSubstr(cause));
    EXPECT_THAT(plugin().health().last_error(), HasSubstr(cause));
    EXPECT_TRUE(Try(R"({"type":"markdown","text":"x"})").ok());
    ASSERT_TRUE(Eventually([&] { return !plugin().restarting(); }));
    EXPECT_EQ(Say("calm"), "fine");
  }

  PluginFolder folder_;
  std::unique_ptr<Catalog> catalog_;
};

TEST_F(Process, ChecksAndRenders) {
  ASSERT_TRUE(Start().ok());
  EXPECT_EQ(Begin("calm").get()->block_texts.at(0).markdown, "fine");
  EXPECT_EQ(Faults(Mood("refuse"), catalog_->Current().get()), "/mood gloomy");
  EXPECT_EQ(Say("quiet"), "quiet");
  EXPECT_EQ(Say("noisy"), "done");
  EXPECT_EQ(Say("a\u2028b"), "escaped");
}

TEST_F(Process, ThatAnswersNonsenseIsUnavailableAndComesBack) {
  ASSERT_TRUE(Start().ok());
  ExpectFailureAndRecovery("flood", "over 1 MiB");
  ExpectFailureAndRecovery("chatter", "one line with one line");
  ExpectFailureAndRecovery("bytes", "not valid UTF-8");
  ExpectFailureAndRecovery("prose", "malformed JSON");
  ExpectFailureAndRecovery("stale", "id of the request");
  ExpectFailureAndRecovery("vague", "no message");
  ExpectFailureAndRecovery("unsafe", "unsafe Markdown");
}

TEST_F(Process, ThatExitsLeavesItsLastWordsToTheOperatorAlone) {
  ASSERT_TRUE(Start().ok());
  ExpectFailureAndRecovery("exit", "exited with status 3");
  EXPECT_THAT(plugin().health().last_error(), HasSubstr("giving up"));
  EXPECT_THAT(Try(Mood("exit")).ToString(), Not(HasSubstr("giving up")));
}

TEST_F(Process, ThatHangsMeetsItsDeadline) {
  ASSERT_TRUE(Start(1s).ok());
  ExpectFailureAndRecovery("hang", "did not answer in 1000 ms");
}

TEST_F(Process, ThatIsSlowDelaysOnlyItsOwnType) {
  ASSERT_TRUE(Start().ok());
  auto slow = Begin("wait");
  auto queued = Begin("calm");
  EXPECT_TRUE(Try(R"({"type":"markdown","text":"x"})").ok());
  EXPECT_EQ(slow.wait_for(0s), std::future_status::timeout);
  folder_.Write("moody/go", "");
  EXPECT_TRUE(slow.get()->accepted());
  EXPECT_TRUE(queued.get()->accepted());
}

TEST_F(Process, KeepsTheLimitsOfItsAnswersAndOfCallsThatWait) {
  ASSERT_TRUE(Start().ok());
  EXPECT_EQ(Say("markdown 131072").size(), 128 << 10);
  ExpectFailureAndRecovery("markdown 131073", "over 128 KiB");
  EXPECT_EQ(Try(Mood("answer 1048576")), absl::OkStatus());
  ExpectFailureAndRecovery("answer 1048577", "over 1 MiB");

  std::vector<std::future<absl::StatusOr<Verdict>>> calls;
  calls.push_back(Begin("wait"));
  ASSERT_TRUE(
      Eventually([&] { return std::filesystem::exists(folder_.path() / "moody/waiting"); }));
  while (calls.size() <= 1024) calls.push_back(Begin("calm"));
  EXPECT_THAT(Try(Mood("calm")).ToString(), HasSubstr("too many calls wait"));
  folder_.Write("moody/go", "");
  for (auto& call : calls) ASSERT_EQ(call.get().status(), absl::OkStatus());
}

TEST_F(Process, IsNotOverloadedByTheBlocksOfOneResponse) {
  ASSERT_TRUE(Start(1s).ok());
  EXPECT_EQ(Try(Repeat(Mood("slow"), 12, ",")), absl::OkStatus());
}

TEST_F(Process, ThatLingersDoesNotOutliveItsCatalog) {
  ASSERT_TRUE(Start().ok());
  const pid_t before_reload = std::stoi(Say("linger"));
  ASSERT_TRUE(catalog_->Reload().ok());
  const pid_t pid = std::stoi(Say("linger"));
  const auto held = catalog_->Current();
  catalog_.reset();
  EXPECT_NE(kill(before_reload, 0), 0);
  EXPECT_NE(kill(pid, 0), 0);
  EXPECT_TRUE(absl::IsUnavailable(Validate(*held, With(Mood("calm"))).status()));
}

TEST_F(Process, ThatDiesWhileIdleIsRestartedUntilItStarts) {
  ASSERT_TRUE(Start().ok());
  const pid_t pid = std::stoi(Say("pid"));
  folder_.Write("moody/broken", "");
  kill(pid, SIGTERM);
  ASSERT_TRUE(Eventually([&] { return plugin().health().last_error().ends_with("is missing"); }));
  EXPECT_TRUE(plugin().restarting());
  EXPECT_TRUE(absl::IsUnavailable(Try(Mood("calm"))));
  // Content that is wrong anyway is still refused, and an archive needs no process.
  EXPECT_EQ(Faults(Mood("calm") + ",1", catalog_->Current().get()), "/blocks/1 wrong_type");
  EXPECT_EQ(catalog_->Current()
                ->ValidateArchived(With(Mood("calm")), {{0, "kept"}})
                ->block_texts.at(0)
                .markdown,
            "kept");
  std::filesystem::remove(folder_.path() / "moody/broken");
  EXPECT_TRUE(Eventually([&] { return Try(Mood("calm")).ok(); }));
}

TEST_F(Process, FinishesItsCallsAfterAReloadAndThenExits) {
  ASSERT_TRUE(Start().ok());
  const pid_t pid = std::stoi(Say("pid"));
  auto in_flight = Begin("wait");
  ASSERT_TRUE(catalog_->Reload().ok());
  EXPECT_NE(std::stoi(Say("pid")), pid);
  folder_.Write("moody/go", "");
  EXPECT_TRUE(in_flight.get()->accepted());
  EXPECT_TRUE(Eventually([&] { return kill(pid, 0) != 0; }));
}

TEST_F(Process, InheritsNoSecretDescriptorOrSignalMask) {
  setenv("PRESENTD_SECRET", "x", 1);
  const host::Descriptor inheritable(open(SourceFile("CMakeLists.txt").c_str(), O_RDONLY));
  ASSERT_TRUE(Start().ok());
  const std::filesystem::path proc = "/proc/" + Say("pid");
  const auto read = [&](const char* name) {
    std::ifstream file(proc / name);
    return std::string(std::istreambuf_iterator<char>(file), {});
  };
  EXPECT_THAT(read("environ"), HasSubstr("PATH="));
  EXPECT_THAT(read("environ"), Not(HasSubstr("SECRET")));
  EXPECT_THAT(read("status"), HasSubstr("SigBlk:\t0000000000000000"));
  for (const auto& fd : std::filesystem::directory_iterator(proc / "fd")) {
    EXPECT_NE(std::filesystem::read_symlink(fd).filename(), "CMakeLists.txt");
  }
}

TEST_F(Process, ThatCannotGreetDoesNotLoad) {
  const std::pair<const char*, const char*> cases[] = {
      {R"("./absent")", "moody/schema.json: cannot run ./absent"},
      {R"("true")", "exited with status 0"},
      {R"("sh","moody.sh","2","1")", "speaks protocol 2, and this daemon speaks protocol 1"},
      {R"("sh","moody.sh","1","0.9")", R"(it is "moody 0.9", but its schema is for "moody 1")"}};
  for (const auto& [command, cause] : cases)
    EXPECT_THAT(Start(30s, command).ToString(), HasSubstr(cause));
  EXPECT_THAT(Start(20ms, R"("sleep","600")").ToString(), HasSubstr("flush its output?"));
  folder_.Write("moody/broken", "");
  EXPECT_THAT(Start().ToString(), HasSubstr("a module is missing"));
}

}  // namespace
}  // namespace present::contract
