// What one daemon does, another sees.
#include <array>
#include <future>
#include <list>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "tests/postgres/fixture.h"

namespace present::e2e {
namespace {

class TwoDaemons : public testing::Test {
 protected:
  const std::string url_ = SharedServer().NewDatabase();
  Daemon first_{On(url_)}, second_{On(url_)};
  const Client a_ = first_.Connect(), b_ = second_.Connect();
};

TEST_F(TwoDaemons, TheSameCallSentToBothAtOnceGetsOneSequence) {
  for (int i = 0; i < 40; ++i) {
    // Each round also races to make the Session.
    const std::string turn = fmt::format("sessions/{}/turns/t", i);
    const auto publish = [&](const Client& client) {
      EXPECT_EQ(StartTurn(client, turn), absl::OkStatus());
      return client.CallOnce<v1::PublishResponse>(Publication("c", kMarkdown, turn)).value();
    };
    auto other = std::async(std::launch::async, publish, a_);
    const v1::PublishResponse one = publish(b_), two = other.get();
    EXPECT_EQ(one.sequence(), 2);
    EXPECT_EQ(two.sequence(), 2);
    EXPECT_NE(one.duplicate(), two.duplicate());
    EXPECT_EQ(Entries(a_, turn).size(), 2);
  }
}

TEST_F(TwoDaemons, AWatchSeesTheOthersWritesAndDeletion) {
  ASSERT_TRUE(StartTurn(a_).ok());
  OneWatch watch({.data_dir = second_.data_dir()});
  // So many that the 15 s between bookmarks would not do.
  for (int i = 0; i < 30; ++i) {
    ASSERT_TRUE(a_.Call<v1::PublishResponse>(Publication(std::to_string(i))).ok());
    ASSERT_EQ(watch.Next(), std::to_string(i));
  }
  v1::DeleteSessionRequest request;
  request.set_name("sessions/s");
  ASSERT_TRUE(a_.Call<v1::DeleteSessionResponse>(request).ok());
  EXPECT_EQ(watch.Next(), "NOT_FOUND: sessions/s was deleted");
}

TEST_F(TwoDaemons, ATokenWorksOnTheOtherUntilItsCreatorIsRevoked) {
  const v1::CreateTokenResponse writer = NewToken(a_, v1::ROLE_SESSION_WRITER);
  const Client engine = Client::Connect({second_.address(), writer.secret()}).value();
  ASSERT_TRUE(StartTurn(engine).ok());
  OneWatch watch({second_.address(), NewToken(engine, v1::ROLE_READER).secret()});
  v1::RevokeTokenRequest revoke;
  revoke.set_id(writer.token().id());
  ASSERT_TRUE(a_.Call<v1::RevokeTokenResponse>(revoke).ok());
  EXPECT_THAT(watch.Next(), HasSubstr("UNAUTHENTICATED"));
  EXPECT_TRUE(absl::IsUnauthenticated(StartTurn(engine)));
}

TEST_F(TwoDaemons, SearchFindsTheOthersChinese) {
  ASSERT_TRUE(StartTurn(a_).ok());
  v1::AppendTextRequest text;
  text.set_turn(kTurn);
  text.set_text(std::string("\0 北京的天气很好", 23));
  ASSERT_TRUE(a_.Call<v1::AppendTextResponse>(text).ok());
  v1::SearchRequest search;
  search.set_query("天气");
  const v1::SearchResponse found = b_.Call<v1::SearchResponse>(search).value();
  ASSERT_EQ(found.hits_size(), 1);
  EXPECT_EQ(found.hits(0).snippet(), text.text());
}

TEST(Daemons, DeadlinesGoByTheDatabasesClockAndFireOnce) {
  const std::string url = SharedServer().NewDatabase();
  // The database's clock stands still in 2001, until the test moves it.
  Sql(url,
      "CREATE TABLE clock AS SELECT to_timestamp(1e9) AS time;"
      "CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz RETURN (SELECT time FROM "
      "clock)");
  const auto options = On(url + "&options=-csearch_path%3Dpublic,pg_catalog");
  const std::array<Daemon, 3> daemons = {Daemon(options), Daemon(options), Daemon(options)};
  const Client client = daemons[0].Connect();
  constexpr int kRuns = 30;
  for (int i = 0; i < kRuns; ++i) {
    v1::StartTurnRequest turn;
    turn.set_turn(fmt::format("sessions/s/turns/{}", i));
    turn.mutable_abandon_after()->set_seconds(600);
    ASSERT_TRUE(client.Call<v1::StartTurnResponse>(turn).ok());
    v1::StartEpisodeRequest episode;
    episode.set_episode(fmt::format("persons/p/episodes/{}", i));
    episode.set_worker("w");
    episode.mutable_lease_duration()->set_seconds(600);
    ASSERT_TRUE(client.Call<v1::StartEpisodeResponse>(episode).ok());
  }
  EXPECT_EQ(Entries(client, "sessions/s", v1::VIEW_FULL).size(), kRuns);
  Sql(url, "UPDATE clock SET time = time + '600 s'");
  for (const char* log : {"sessions/s", "persons/p"}) {
    const auto entries = [&] { return Entries(client, log, v1::VIEW_FULL); };
    ASSERT_TRUE(Eventually([&] { return std::ssize(entries()) >= 2 * kRuns; }));
    std::set<std::string> ended;
    for (const v1::Entry& entry : entries()) {
      EXPECT_EQ(entry.time().seconds(), entry.has_end() ? 1'000'000'600 : 1'000'000'000);
      EXPECT_TRUE(!entry.has_end() || ended.insert(entry.run()).second) << entry.run();
    }
    EXPECT_EQ(ended.size(), kRuns);
  }
}

harness::Command Presentd(const harness::TempDir& dir, const std::string& flag,
                          const std::string& url) {
  return {{harness::BuildPath("bin/presentd"), "--data-dir", dir.path(), "--listen", "127.0.0.1:0",
           "--http-listen", "127.0.0.1:0", flag, url}};
}

TEST(Daemons, ThatStartTogetherAllStart) {
  const std::string url = SharedServer().NewDatabase();
  const std::array<harness::TempDir, 5> dirs;
  std::list<harness::Process> daemons;
  for (const harness::TempDir& dir : dirs) daemons.emplace_back(Presentd(dir, "--database", url));
  for (harness::Process& daemon : daemons) {
    Eventually([&] { return !daemon.Running() || absl::StrContains(daemon.err(), "listening"); });
    EXPECT_TRUE(daemon.Running()) << daemon.err();
  }
  EXPECT_EQ(Sql(url,
                "TABLE present_sessions.format UNION ALL TABLE present_persons.format"
                " UNION ALL TABLE present_tokens.format"),
            "1\n1\n1");
  EXPECT_FALSE(std::filesystem::exists(dirs[0].path() / "sessions.db"));
}

TEST(Daemons, APasswordReachesNeitherTheLogNorTheProcessList) {
  const std::string url = SharedServer().NewDatabase();
  const auto with = [&](const std::string& password) {
    return absl::StrReplaceAll(url, {{"present@", "present:" + password + "@"}});
  };
  Daemon daemon({.flags = {"--log-level=debug", "--database=" + with("sesame")}});
  ASSERT_TRUE(StartTurn(daemon.Connect()).ok());
  const std::string arguments = harness::ReadFile(fmt::format("/proc/{}/cmdline", daemon.pid()));
  EXPECT_THAT(arguments, HasSubstr("--database=postgresql://***"));
  EXPECT_THAT(arguments + daemon.Stop().err, Not(HasSubstr("sesame")));

  const harness::TempDir dir;
  for (const auto& [flag, value, cause] : std::vector<std::array<std::string, 3>>{
           {"--database", with("open@sesame"), "write @ as %40"},
           {"--database", with("sesame/open"), "/ as %2F"},
           {"--database", with("sesame%"), "% as %25"},
           {"--database", "password=sesame host=" + dir.path().string(), "must be a URL"},
           {"--database", with("sesame") + "/absent", "No such file or directory"},
           {"--databse", with("sesame"), "not expected"}}) {
    const harness::Exit exit = harness::Run(Presentd(dir, flag, value));
    EXPECT_NE(exit.status, 0);
    EXPECT_THAT(exit.out + exit.err, testing::AllOf(HasSubstr(cause), Not(HasSubstr("sesame"))));
  }
}

}  // namespace
}  // namespace present::e2e
