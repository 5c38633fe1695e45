// Third-party plugins in a running daemon.
#include <atomic>
#include <thread>

#include "present/v1/admin.pb.h"
#include "present/v1/content.pb.h"
#include "tests/e2e/calls.h"

namespace present::e2e {
namespace {

namespace fs = std::filesystem;

constexpr char kDiff[] = R"({"type":"diff","path":"a.h","patch":"@@ -1 +1 @@\n-old\n+new\n"})";

class PluginTest : public testing::Test {
 protected:
  PluginTest() { EXPECT_TRUE(StartTurn(client_).ok()); }

  static void CMake(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), PRESENT_CMAKE);
    const harness::Exit exit = harness::Run({arguments});
    ASSERT_EQ(exit.status, 0) << exit.out << exit.err;
  }

  absl::StatusOr<v1::PublishResponse> Publish(const std::string& id, const std::string& block) {
    return client_.CallOnce<v1::PublishResponse>(Publication(id, block));
  }
  absl::Status Reload() {
    return client_.CallOnce<v1::ReloadPluginsResponse>(v1::ReloadPluginsRequest()).status();
  }
  bool Offers(const std::string& type) {
    return client_.Call<v1::GetToolResponse>(v1::GetToolRequest())
               .value()
               .schema_json()
               .find('"' + type + '"') != std::string::npos;
  }

  harness::TempDir plugins_;
  Daemon daemon_{{.flags = {"--plugin-dir", plugins_.path(), "--plugin-deadline", "1s"}}};
  const Client client_ = daemon_.Connect();
};

TEST_F(PluginTest, ALibraryBuiltElsewhereComesAndGoesUnderLoadAndItsBlocksStayReadable) {
  const harness::TempDir outside;
  const fs::path sdk = outside.path() / "sdk", source = outside.path() / "diff";
  CMake({"--install", harness::BuildPath(""), "--component", "sdk", "--prefix", sdk});
  fs::copy(harness::SourcePath("plugins/examples/diff"), source);
  CMake(
      {"-G", "Ninja", "-S", source, "-B", source / "build", "-DCMAKE_PREFIX_PATH=" + sdk.string()});
  CMake({"--build", source / "build"});

  std::atomic<int> published = 0;
  std::vector<std::jthread> load;
  load.reserve(4);
  for (int i = 0; i < 4; ++i) {
    load.emplace_back([&, i](const std::stop_token& stop) {
      const std::string turn = fmt::format("sessions/load/turns/{}", i);
      ASSERT_TRUE(StartTurn(client_, turn).ok());
      for (int call = 0; call < 200'000 && !stop.stop_requested(); ++call, ++published) {
        const auto reply = client_.CallOnce<v1::PublishResponse>(
            Publication(std::to_string(call), kMarkdown, turn));
        ASSERT_TRUE(reply.ok() && reply->accepted()) << reply.status();
      }
    });
  }
  const auto under_load = [&] {
    const int target = published + 50;
    ASSERT_TRUE(harness::Eventually([&] { return published > target; }));
  };
  under_load();
  EXPECT_FALSE(Publish("diff", kDiff).value().accepted());
  fs::copy(source / "build/plugins/diff", plugins_.path() / "diff");
  for (int i = 0; i < 5; ++i) {
    ASSERT_TRUE(Reload().ok());
    under_load();
  }
  EXPECT_TRUE(Offers("diff"));
  EXPECT_TRUE(Publish("diff", kDiff).value().accepted());

  fs::remove_all(plugins_.path() / "diff");
  daemon_.Signal(SIGHUP);
  ASSERT_TRUE(harness::Eventually([&] { return !Offers("diff"); }));
  under_load();
  load.clear();

  EXPECT_FALSE(Publish("new", kDiff).value().accepted());
  EXPECT_TRUE(Publish("diff", kDiff).value().duplicate());
  daemon_.Restart();
  v1::RenderRequest render;
  *render.mutable_response() = Entries(client_).back().response();
  EXPECT_THAT(render.response().blocks(0).custom().markdown(), HasSubstr("-old\n+new"));
  EXPECT_THAT(client_.Call<v1::RenderResponse>(render).value().markdown(), HasSubstr("-old\n+new"));
}

TEST_F(PluginTest, AHungProcessPublishesNothingAndHoldsUpNeitherOtherTypesNorRetries) {
  const fs::path folder = plugins_.path() / "schedule";
  fs::copy(harness::BuildPath("lib/presentd/examples/schedule"), folder);
  // It hangs while a file is there.
  harness::WriteFile(folder / "plugin.mjs", harness::ReadFile(folder / "plugin.mjs").insert(0, R"(
    import { existsSync, writeFileSync } from "node:fs";
    process.stdin.prependListener("data", () => {
      while (existsSync("hang")) writeFileSync("hanging", "");
    });
  )"));
  ASSERT_TRUE(Reload().ok());
  const std::string block =
      R"({"type":"schedule","slots":[{"start":"09:00","end":"10:00","activity":"Tour"}]})";
  EXPECT_TRUE(Publish("stored", block).value().accepted());

  harness::WriteFile(folder / "hang", "");
  {
    const std::jthread held(
        [&] { EXPECT_TRUE(absl::IsUnavailable(Publish("new", block).status())); });
    ASSERT_TRUE(harness::Eventually([&] { return fs::exists(folder / "hanging"); }));
    EXPECT_TRUE(Publish("other type", kMarkdown).value().accepted());
  }
  EXPECT_TRUE(Publish("stored", block).value().duplicate());
  EXPECT_EQ(Entries(client_).size(), 3);

  fs::remove(folder / "hang");
  const auto recovered = client_.Call<v1::PublishResponse>(Publication("new", block));
  EXPECT_EQ(recovered.value().sequence(), 4);
}

TEST_F(PluginTest, ABadSetLeavesTheOldOneServingAndStopsAStart) {
  const fs::path schema = plugins_.path() / "broken/schema.json";
  harness::WriteFile(schema, "{");
  EXPECT_THAT(Reload().ToString(), HasSubstr(schema.string()));
  EXPECT_TRUE(Publish("c", kMarkdown).value().accepted());
  EXPECT_THAT([&] { daemon_.Restart(); },
              testing::ThrowsMessage<std::exception>(HasSubstr(schema.string())));
}

TEST_F(PluginTest, ATypeThatIsTurnedOffIsNeitherOfferedNorAcceptedButStillReplays) {
  const std::string link = R"({"type":"link","url":"https://example.org/","text":"Source"})";
  EXPECT_TRUE(Publish("before", link).value().accepted());
  daemon_.Restart({"--disable-type", "link,map"});
  EXPECT_FALSE(Offers("link"));
  EXPECT_FALSE(Publish("after", link).value().accepted());
  EXPECT_EQ(Entries(client_).back().response().blocks(0).link().text(), "Source");
}

}  // namespace
}  // namespace present::e2e
