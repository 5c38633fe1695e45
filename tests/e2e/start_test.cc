// Settings, and what stops a start.
#include "present/v1/person.pb.h"
#include "tests/e2e/calls.h"

namespace present::e2e {
namespace {

namespace fs = std::filesystem;

class StartTest : public testing::Test {
 protected:
  // Runs a daemon that must exit by itself.
  harness::Exit Run(std::vector<std::string> flags) {
    flags.insert(flags.begin(), harness::BuildPath("bin/presentd"));
    return harness::Run({flags,
                         {{"PRESENTD_DATA_DIR", dir_.path() / "data"},
                          {"PRESENTD_LISTEN", "127.0.0.1:0"},
                          {"PRESENTD_HTTP_LISTEN", "127.0.0.1:0"}}});
  }

  std::string Refusal(std::vector<std::string> flags) {
    const harness::Exit exit = Run(std::move(flags));
    EXPECT_NE(exit.status, 0);
    return exit.err;
  }

  harness::TempDir dir_;
};

TEST_F(StartTest, HelpAndVersionStartNothing) {
  EXPECT_THAT(Run({"--help"}).out, HasSubstr("PRESENTD_SESSION_RETENTION"));
  EXPECT_THAT(Run({"--version"}).out, testing::MatchesRegex("presentd [0-9.]+\n"));
  EXPECT_FALSE(fs::exists(dir_.path() / "data"));
}

TEST_F(StartTest, ASecondDaemonOnTheFolderOrThePortIsRefused) {
  Daemon first;
  EXPECT_THAT(Refusal({"--data-dir", first.data_dir()}), HasSubstr("another presentd is already"));
  EXPECT_THAT(Refusal({"--listen", first.address()}),
              HasSubstr("cannot listen on " + first.address()));
  EXPECT_TRUE(StartTurn(first.Connect()).ok());
}

TEST_F(StartTest, ABadSettingIsNamed) {
  const std::string missing = dir_.path() / "missing";
  EXPECT_THAT(Refusal({"--plugin-dir", missing}), HasSubstr(missing));
  EXPECT_THAT(Refusal({"--config", missing}), HasSubstr(missing));
  for (const char* duration : {"30", "0d", "-1d", "soon", "99999999999999d"}) {
    EXPECT_THAT(Refusal({std::string("--session-retention=") + duration}),
                HasSubstr("--session-retention"));
  }
  for (const char* address : {"7450", "127.0.0.1:70000", "127.0.0.1:"}) {
    EXPECT_THAT(Refusal({"--listen", address}), HasSubstr("HOST:PORT"));
  }
  harness::WriteFile(dir_.path() / "typo.toml", "session-retension = \"1d\"\n");
  EXPECT_THAT(Refusal({"--config", dir_.path() / "typo.toml"}), HasSubstr("session-retension"));
}

TEST_F(StartTest, AFlagWinsOverTheEnvironmentAndThatOverTheConfigFile) {
  const std::string config = dir_.path() / "presentd.toml";
  harness::WriteFile(config, "\xEF\xBB\xBF# a note\rplugin-dir = \"/no/file\"\r\n");
  const auto refusal = [&](const std::string& variable, std::vector<std::string> argv) {
    argv.insert(argv.begin(), {harness::BuildPath("bin/presentd"), "--data-dir", dir_.path()});
    return harness::Run({argv, {{"PRESENTD_CONFIG", config}, {"PRESENTD_PLUGIN_DIR", variable}}})
        .err;
  };
  EXPECT_THAT(refusal("", {}), HasSubstr("/no/file"));
  EXPECT_THAT(refusal("/no/variable", {}), HasSubstr("/no/variable"));
  EXPECT_THAT(refusal("/no/variable", {"--plugin-dir", "/no/flag"}), HasSubstr("/no/flag"));
}

TEST_F(StartTest, TheConfigFileIsToml) {
  const fs::path config = dir_.path() / "presentd.toml";
  harness::WriteFile(
      config,
      "max-streams = 50_000\nowner-storage = 1_000_000\nplugin-dir = []\n"
      "behind-tls-proxy = false\n'disable-type' = [\n  'map', # why\n  'markdown',\n]\n");
  const Daemon daemon({.flags = {"--config", config}});
  ASSERT_TRUE(StartTurn(daemon.Connect()).ok());
  EXPECT_FALSE(daemon.Connect().Call<v1::PublishResponse>(Publication("c")).value().accepted());

  // The folder is claimed before the port, which is in use, stops the start.
  const fs::path data = dir_.path() / "a#b, [c]";
  harness::WriteFile(config, fmt::format("data-dir = \"{}\" # a note\n", data.string()));
  harness::Run({{harness::BuildPath("bin/presentd"), "--config", config, "--listen",
                 daemon.address(), "--http-listen", "127.0.0.1:0"}});
  EXPECT_TRUE(fs::exists(data / "admin.token"));
}

TEST_F(StartTest, AMistakeInTheConfigFileIsNamed) {
  const fs::path config = dir_.path() / "presentd.toml";
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"log-level = 'info'\r\nlog-level = 'warn'", "is not TOML: line 2"},
           {"log-level = info", "is not TOML: line 1"},
           {"[server]\nlog-level = 'info'", "unknown setting: server"},
           {"plugin-dirs = []", "unknown setting: plugin-dirs"},
           {"restore = 'x'", "unknown setting: restore"},
           {"data-dir = []", "data-dir must be a string"},
           {"session-retention = 30", "session-retention must be a string"},
           {"max-streams = 1.5", "max-streams must be a whole number"},
           {"allow-host = [1]", "allow-host must be an array of strings"},
           {"behind-tls-proxy = 'no'", "must be true or false"},
           {"plugin-dir = ['~/x']", "--plugin-dir: starts with ~"}}) {
    harness::WriteFile(config, text);
    EXPECT_THAT(Refusal({"--config", config}), HasSubstr(cause)) << text;
  }
  EXPECT_THAT(Refusal({"--data-dir=~/x"}), HasSubstr("--data-dir: starts with ~"));
}

TEST_F(StartTest, ALongOddFolderWorksAndIsPrivate) {
  const fs::path data = dir_.path() / std::string(120, 'd') / "a b?c#d%41";
  fs::create_directories(data);
  fs::permissions(data, fs::perms::all);
  Daemon daemon({.data_dir = data});
  EXPECT_TRUE(StartTurn(daemon.Connect()).ok());
  EXPECT_EQ(fs::status(data).permissions(), fs::perms::owner_all);
  for (const fs::directory_entry& file : fs::directory_iterator(data)) {
    EXPECT_EQ(file.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << file;
  }
  const std::string token = daemon.token();
  daemon.Restart();
  EXPECT_EQ(daemon.token(), token);
}

TEST_F(StartTest, RetentionTrimsOnlyItsOwnKind) {
  Daemon daemon({.flags = {"--person-retention", "1ms"}});
  const Client client = daemon.Connect();
  v1::EndTurnRequest end;
  end.set_turn(kTurn);
  end.set_outcome(v1::OUTCOME_COMPLETED);
  ASSERT_TRUE(StartTurn(client).ok());
  ASSERT_TRUE(client.Call<v1::EndTurnResponse>(end).ok());
  v1::StartEpisodeRequest start;
  start.set_episode("persons/p/episodes/e");
  start.set_worker("w");
  v1::CancelEpisodeRequest cancel;
  cancel.set_episode(start.episode());
  ASSERT_TRUE(client.Call<v1::StartEpisodeResponse>(start).ok());
  ASSERT_TRUE(client.Call<v1::CancelEpisodeResponse>(cancel).ok());

  EXPECT_TRUE(harness::Eventually([&] { return Entries(client, "persons/p").empty(); }));
  EXPECT_EQ(Entries(client).size(), 2);
  daemon.Restart({"--session-retention", "1ms"});
  EXPECT_TRUE(harness::Eventually([&] { return Entries(client).empty(); }));
}

}  // namespace
}  // namespace present::e2e
