// What is installed, the files in deploy/, and the commands of docs/operations.md.
#include <re2/re2.h>

#include <set>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/e2e/calls.h"

namespace present::e2e {
namespace {

namespace fs = std::filesystem;
using harness::BuildPath;
using harness::ReadFile;
using harness::SourcePath;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;
using Words = std::set<std::string>;

// The output of a command that must succeed.
std::string Out(const harness::Command& command) {
  const harness::Exit exit = harness::Process(command).Wait(std::chrono::seconds(200));
  EXPECT_EQ(exit.status, 0) << command.argv[0] << ": " << exit.out << exit.err;
  return exit.out;
}

Words Matches(const std::string& text, const RE2& pattern) {
  Words words;
  re2::StringPiece rest(text);
  for (std::string word; RE2::FindAndConsume(&rest, pattern, &word);) words.insert(word);
  return words;
}

std::string Section(const std::string& heading) {
  const std::string page = ReadFile(SourcePath("docs/operations.md"));
  const std::size_t start = page.find("\n## " + heading + "\n");
  return page.substr(start, page.find("\n## ", start + 1) - start);
}

Words DaemonFlags() {
  return Matches(Out({{BuildPath("bin/presentd"), "--help"}}),
                 R"((?m)^ {1,6}(?:-., ?)?(--[\w-]+))");
}

// Installs into one folder, and moves the tree to another.
fs::path Install(const fs::path& folder) {
  Out({{PRESENT_CMAKE, "--install", BuildPath(""), "--prefix", folder / "first"}});
  fs::rename(folder / "first", folder / "moved");
  return folder / "moved";
}

TEST(Install, AMovedTreeServesAndAProgramBuildsAgainstItsClient) {
  const harness::TempDir temp;
  const fs::path tree = Install(temp.path()), source = temp.path() / "consumer";
  const Daemon daemon({.program = {tree / "bin/presentd"}});
  const std::string presentctl = tree / "bin/presentctl";
  Out({{presentctl, "--data-dir", daemon.data_dir(), "demo"}});
  EXPECT_THAT(Out({{presentctl, "--data-dir", daemon.data_dir(), "--json", "plugins"}}),
              HasSubstr((tree / "lib/presentd/plugins/chart").string()));
  EXPECT_TRUE(fs::exists(tree / "share/presentd/proto/present/v1/session.proto"));

  harness::WriteFile(source / "CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.25)
    project(consumer LANGUAGES CXX)
    find_package(PresentClient REQUIRED)
    add_executable(consumer main.cc)
    target_link_libraries(consumer PRIVATE Present::client))");
  std::string includes;
  for (const auto& header : fs::directory_iterator(tree / "include/presentd/client/cpp")) {
    includes += fmt::format("#include \"client/cpp/{}\"\n", header.path().filename().string());
  }
  harness::WriteFile(source / "main.cc", includes + R"(
    int main() {
      present::v1::ListEntriesRequest request;
      request.set_parent("sessions/demo");
      const auto page =
          present::client::Client::Connect()->Call<present::v1::ListEntriesResponse>(request);
      std::puts(page->entries(0).run().c_str());
    })");
  Out({{PRESENT_CMAKE, "-G", "Ninja", "-S", source, "-B", source / "build",
        "-DCMAKE_PREFIX_PATH=" + tree.string()}});
  Out({{PRESENT_CMAKE, "--build", source / "build"}});
  EXPECT_THAT(ReadFile(source / "build/build.ninja"), Not(HasSubstr(PRESENT_SOURCE_DIR)));
  EXPECT_THAT(Out({{source / "build/consumer"}, {{"PRESENTD_DATA_DIR", daemon.data_dir()}}}),
              testing::StartsWith("sessions/demo/turns/"));
}

TEST(Package, ItNamesItsLibrariesAndItsUnitAndSettingsAreAccepted) {
  if (!harness::IsOnPath("dpkg-shlibdeps")) GTEST_SKIP() << "this is not Debian";
  const harness::TempDir temp;
  const fs::path root = temp.path() / "root";
  std::string package = Out({{SourcePath("scripts/package.sh"), BuildPath(""), temp.path()}});
  package.pop_back();
  EXPECT_THAT(Out({{"dpkg-deb", "--field", package, "Depends"}}),
              AllOf(HasSubstr("libgrpc++"), HasSubstr("libsqlite3")));
  Out({{"dpkg-deb", "--extract", package, root}});
  const fs::path config = root / "etc/presentd/presentd.toml";
  EXPECT_THAT(Matches(ReadFile(config), R"((?m)^([^#\n].*))"),
              ElementsAre(R"(data-dir = "/var/lib/presentd")"));
  const Daemon daemon({.flags = {"--config", config}, .program = {root / "usr/bin/presentd"}});

  if (!harness::IsOnPath("systemd-analyze")) GTEST_SKIP() << "systemd-analyze is not on PATH";
  const fs::path unit = temp.path() / "presentd.service";
  harness::WriteFile(unit,
                     absl::StrReplaceAll(ReadFile(root / "lib/systemd/system/presentd.service"),
                                         {{"=/usr/bin/", "=" + root.string() + "/usr/bin/"}}));
  // It only warns of a key that it does not know.
  const harness::Exit verify = harness::Run({{"systemd-analyze", "verify", unit}});
  EXPECT_EQ(verify.status, 0);
  EXPECT_THAT(verify.err, Not(HasSubstr("presentd")));
  Out({{"systemd-analyze", "security", "--offline=true", "--threshold=20", unit}});
}

TEST(Settings, ThePrintedFileHasEverySettingAndItsDefaultsAreAccepted) {
  const std::string text = Out({{BuildPath("bin/presentd"), "--print-config"}});
  Words flags{"--check",        "--config",  "--help",   "--keep-tokens",
              "--print-config", "--restore", "--version"};
  for (const std::string& key : Matches(text, R"((?m)^#([\w-]+) = )")) flags.insert("--" + key);
  EXPECT_EQ(flags, DaemonFlags());

  std::string defaults;
  for (const std::string& line : Matches(text, R"((?m)^#([\w-]+ = [^<\n]*)$)")) {
    defaults += line + "\n";
  }
  EXPECT_THAT(defaults, HasSubstr("\nlisten = \"127.0.0.1:7450\"\n"));
  const harness::TempDir temp;
  harness::WriteFile(temp.path() / "presentd.toml", defaults);
  const Daemon daemon({.flags = {"--config", temp.path() / "presentd.toml"}});
  EXPECT_TRUE(StartTurn(daemon.Connect()).ok());

  harness::WriteFile(temp.path() / "presentd.toml", "lisen = 1\n");
  EXPECT_THAT(harness::Run({{BuildPath("bin/presentd"), "--config", temp.path() / "presentd.toml",
                             "--check", temp.path()}})
                  .err,
              HasSubstr("unknown setting: lisen"));
}

TEST(Settings, TheOperationsPageListsExactlyTheDaemonsFlags) {
  Words listed = Matches(Section("Settings"), R"((?m)^\| `(--[\w-]+))");
  listed.insert({"--help", "--version"});
  EXPECT_EQ(listed, DaemonFlags());
}

// What Bash offers at the end of a line.
Words Complete(const std::string& line) {
  const std::vector<std::string> words = absl::StrSplit(line, ' ');
  harness::Command command{{"bash", "-c", R"(
    source "$0"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _present "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[@]}")",
                            SourcePath("deploy/completion.bash"), BuildPath("bin") / words[0]}};
  command.argv.insert(command.argv.end(), words.begin() + 1, words.end());
  return Matches(Out(command), R"((\S+))");
}

TEST(Completion, ItOffersTheRealCommandsFlagsAndChoices) {
  EXPECT_EQ(Complete("presentd --"), DaemonFlags());
  EXPECT_THAT(Complete("presentd --log-level "), ElementsAre("debug", "error", "info", "warn"));
  EXPECT_THAT(Complete("presentctl "), AllOf(IsSupersetOf({"backup", "demo", "plugins", "replay"}),
                                             Not(Contains("--json"))));
  EXPECT_THAT(Complete("presentctl --json plugins "), ElementsAre("check", "list", "reload"));
  EXPECT_THAT(Complete("presentctl replay --a"),
              ElementsAre("--address", "--after", "--after-cursor"));
  EXPECT_THAT(Complete("presentctl delete -"), IsSupersetOf({"-y", "--yes", "--json"}));
  EXPECT_THAT(Complete("presentctl tool --for open"), ElementsAre("openai", "openai-chat"));
  EXPECT_THAT(Complete("presentctl --data-dir "), IsEmpty());
  EXPECT_THAT(Complete("presentctl import "), IsEmpty());
}

TEST(Alerts, PromtoolAcceptsThemAndEachFiresOnItsFault) {
  if (!harness::IsOnPath("promtool")) GTEST_SKIP() << "promtool is not on PATH";
  Out({{"promtool", "check", "rules", SourcePath("deploy/prometheus/alerts.yml")}});
  Out({{"promtool", "test", "rules", SourcePath("tests/deploy/alerts_test.yml")}});
}

TEST(Alerts, TheyUseOnlyMetricsThatADaemonServesAndEachIsDocumented) {
  const Daemon daemon;
  ASSERT_TRUE(StartTurn(daemon.Connect()).ok());
  const std::string metrics =
      Out({{"curl", "-sSf", "--noproxy", "*", daemon.http_address() + "/metrics"}});
  const std::string alerts = ReadFile(SourcePath("deploy/prometheus/alerts.yml"));
  EXPECT_THAT(Matches(metrics, R"((?m)^(presentd_\w+))"),
              IsSupersetOf(Matches(alerts, R"((presentd_\w+))")));
  EXPECT_EQ(Matches(Section("Monitoring"), R"(`(Presentd\w+)`)"),
            Matches(alerts, R"(alert: (\w+))"));
}

TEST(Runbook, EachCommandDoesWhatThePageSays) {
  if (!harness::IsOnPath("grpcurl")) GTEST_SKIP() << "grpcurl is not on PATH";
  const Daemon daemon;
  const harness::TempDir temp;
  std::map<std::string, std::string> steps;
  const std::string runbook =
      absl::StrReplaceAll(Section("Runbook"), {{"/var/lib/presentd", daemon.data_dir().string()},
                                               {"127.0.0.1:7450", daemon.address()},
                                               {"\"600s\"", "\"0s\""}});
  re2::StringPiece rest(runbook);
  const RE2 block(R"((?s)\n##+ ([^\n]+)\n.*?```sh\n(.*?)```)");
  for (std::string heading, commands; RE2::FindAndConsume(&rest, block, &heading, &commands);) {
    steps[heading] = commands;
  }
  const std::string definitions = steps.extract("Runbook").mapped();
  const auto run = [&](const std::string& commands) {
    return absl::StrReplaceAll(Out({{"env", "-C", temp.path(), "bash", "-e", "-o", "pipefail", "-c",
                                     definitions + commands}}),
                               {{"\n", ""}, {" ", ""}});
  };
  const auto step = [&](const std::string& heading) { return run(steps.at(heading)); };
  const auto expect = [&](const std::string& heading, const std::string& pattern) {
    EXPECT_THAT(step(heading), testing::ContainsRegex(pattern)) << heading;
    steps.erase(heading);
  };
  run(R"(call SessionService/StartTurn '{"turn": "sessions/s/turns/1", "user_text": "Hello"}' acme
         call PersonService/StartEpisode '{"episode": "persons/p/episodes/1", "worker": "w"}' acme)");

  expect("Is it well?", R"("SERVING".*"ready":true)");
  expect("Who stores what?", R"("name":"acme","usage":\{"sessions":"1","persons":"1")");
  expect("End a stuck run", "sessions/s/turns/1.*persons/p/episodes/1");
  EXPECT_EQ(run(R"(call AdminService/ListStuckRuns '{"silent_for": "0s"}')"), "{}");
  expect("Create and revoke a token", R"("label":"backend")");
  EXPECT_EQ(run("call AdminService/ListTokens"), "{}");
  expect("Reload the plugins", R"("type":"chart".*PLUGIN_STATE_READY)");
  expect("Back up", "sessions.db:OK");
  EXPECT_THAT(Out({{BuildPath("bin/presentd"), "--check", temp.path() / "backup"}}),
              HasSubstr("sessions.db: ok, 1 log, 2 entries"));
  expect("Read, export and delete a Session", "Hello.*OUTCOME_INTERRUPTED");
  EXPECT_THAT(ReadFile(temp.path() / "s.jsonl"), HasSubstr("Hello"));
  EXPECT_EQ(run("call SessionService/ListSessions {} acme"), "{}");
  EXPECT_THAT(steps, IsEmpty());
}

}  // namespace
}  // namespace present::e2e
