// presentctl move.
#include <fmt/format.h>

#include "tests/postgres/fixture.h"

namespace present::e2e {
namespace {

std::string ExportOf(const Client& client, const std::string& name) {
  std::string file;
  const auto add = [&](const v1::ExportResponse& piece) {
    file += piece.jsonl();
    return absl::OkStatus();
  };
  EXPECT_EQ(client.Export(name, add), absl::OkStatus());
  return file;
}

harness::Exit Ctl(const std::string& dir, std::vector<std::string> words) {
  words.insert(words.begin(), {harness::BuildPath("bin/presentctl"), "--data-dir", dir});
  return harness::Run({words});
}

class Move : public testing::Test {
 protected:
  harness::Exit Run() const { return Ctl(embedded_.data_dir(), {"move", "--database", url_}); }

  const std::string url_ = SharedServer().NewDatabase();
  Daemon embedded_{On("")};
  const Client client_ = embedded_.Connect();
};

TEST_F(Move, ClientsCarryOnWithTheirCursorsRetriesLeasesAndTokens) {
  // More than one batch, with an attachment.
  ASSERT_TRUE(StartTurn(client_).ok());
  v1::AppendTextRequest text;
  text.set_turn(kTurn);
  text.set_text(std::string(1'000'000, 'x'));
  for (int i = 0; i < 6; ++i) ASSERT_TRUE(client_.Call<v1::AppendTextResponse>(text).ok());
  v1::AppendAnalyticsRequest analytics;
  analytics.set_turn(kTurn);
  analytics.set_messages_json(fmt::format(
      R"([{{"systemMessage":{{"data":{{"result":{{"schema":{{"fields":[{{"name":"n"}}]}},)"
      R"("data":[{}]}}}}}}}}])",
      fmt::join(std::vector<std::string>(3000, R"({"n":"1"})"), ",")));
  ASSERT_EQ(client_.Call<v1::AppendAnalyticsResponse>(analytics).status(), absl::OkStatus());
  const auto sequence = client_.Call<v1::PublishResponse>(Publication("c")).value().sequence();
  const Client other = embedded_.Connect({.owner = "other"});
  v1::StartEpisodeRequest episode;
  episode.set_episode("persons/p/episodes/e");
  episode.set_worker("w");
  episode.mutable_lease_duration()->set_seconds(600);
  v1::ProposeRequest propose;
  propose.set_episode(episode.episode());
  propose.set_lease_token(other.Call<v1::StartEpisodeResponse>(episode).value().lease_token());
  propose.set_state_json(R"({"mood":"calm"})");
  propose.mutable_next()->set_null_value({});
  ASSERT_EQ(other.Call<v1::ProposeResponse>(propose).status(), absl::OkStatus());
  episode.set_episode("persons/p/episodes/open");
  propose.set_episode(episode.episode());
  propose.set_lease_token(other.Call<v1::StartEpisodeResponse>(episode).value().lease_token());
  const Client engine =
      Client::Connect({embedded_.address(), NewToken(client_, v1::ROLE_SESSION_WRITER).secret()})
          .value();
  std::vector<std::string> readers(8);
  for (std::string& reader : readers) reader = NewToken(engine, v1::ROLE_READER).secret();
  const std::string session = ExportOf(client_, "sessions/s"),
                    person = ExportOf(other, "persons/p");
  const auto person_entries = std::ssize(Entries(other, "persons/p", v1::VIEW_FULL));
  v1::ListEntriesRequest resume;
  resume.set_parent("sessions/s");
  resume.set_after_cursor(Entries(client_).back().cursor());

  EXPECT_THAT(Run().err, HasSubstr("is already running"));
  embedded_.Stop();
  EXPECT_THAT(Run().out,
              HasSubstr(fmt::format("Moved 2 Sessions and Persons with {} entries, and 9 tokens",
                                    sequence + person_entries)));
  EXPECT_NE(Sql(url_, "SELECT count(*) FROM present_sessions.parts"), "0");
  EXPECT_THAT(Run().err, HasSubstr("were moved to PostgreSQL"));
  EXPECT_THAT([&] { embedded_.Restart(); },
              testing::ThrowsMessage<std::exception>(HasSubstr("were moved to PostgreSQL")));

  embedded_.Restart({"--database", url_});
  EXPECT_TRUE(ExportOf(embedded_.Connect(), "sessions/s") == session);
  EXPECT_EQ(ExportOf(embedded_.Connect({.owner = "other"}), "persons/p"), person);
  const v1::PublishResponse retry = engine.Call<v1::PublishResponse>(Publication("c")).value();
  EXPECT_TRUE(retry.duplicate());
  EXPECT_EQ(retry.sequence(), sequence);
  EXPECT_EQ(engine.Call<v1::PublishResponse>(Publication("d")).value().sequence(), sequence + 1);
  for (const std::string& reader : readers) {
    const auto page =
        Client::Connect({embedded_.address(), reader})->Call<v1::ListEntriesResponse>(resume);
    EXPECT_EQ(page.value().entries_size(), 1);
  }
  propose.set_expected_state_version(1);
  EXPECT_EQ(other.Call<v1::ProposeResponse>(propose).value().state_version(), 2);
}

TEST_F(Move, ANameThatTheDatabaseHasStopsItAndASecondRunGoesOn) {
  const Daemon shared(On(url_));
  ASSERT_TRUE(StartTurn(shared.Connect()).ok());
  // The latest is moved first.
  ASSERT_TRUE(StartTurn(client_).ok() && StartTurn(client_, "sessions/latest/turns/t").ok());
  embedded_.Stop();
  const harness::Exit stopped = Run();
  EXPECT_EQ(stopped.status, 1);
  EXPECT_THAT(stopped.err, HasSubstr("the database has sessions/s of the owner default already"));
  for (const std::vector<std::string>& flags : {std::vector<std::string>(), {"--database", url_}}) {
    EXPECT_THAT([&] { embedded_.Restart(flags); },
                testing::ThrowsMessage<std::exception>(HasSubstr("run presentctl move again")));
  }
  v1::DeleteSessionRequest request;
  request.set_name("sessions/s");
  ASSERT_TRUE(shared.Connect().Call<v1::DeleteSessionResponse>(request).ok());
  EXPECT_THAT(Run().out, HasSubstr("1 entry, and 0 tokens; 1 had been moved"));
  EXPECT_EQ(Entries(shared.Connect()).size(), 1);
  embedded_.Restart({"--database", url_});
  EXPECT_EQ(Entries(embedded_.Connect(), "sessions/latest").size(), 1);
}

TEST_F(Move, ADatabaseThatItCannotReachLeavesTheFolderFitToServe) {
  ASSERT_TRUE(StartTurn(client_).ok());
  embedded_.Stop();
  EXPECT_THAT(Ctl(embedded_.data_dir(), {"move", "--database", SharedServer().Url("absent")}).err,
              HasSubstr("does not exist"));
  embedded_.Restart();
  EXPECT_EQ(Entries(embedded_.Connect()).size(), 1);
}

TEST_F(Move, ABackupAndAnUnfinishedRestoreAreLeftAlone) {
  ASSERT_TRUE(StartTurn(client_).ok());
  const harness::TempDir temp;
  const std::string backup = temp.path() / "backup";
  ASSERT_EQ(Ctl(embedded_.data_dir(), {"backup", backup}).status, 0);
  EXPECT_THAT(Ctl(backup, {"move", "--database", url_}).err, HasSubstr("is a backup"));
  EXPECT_EQ(harness::Run({{harness::BuildPath("bin/presentd"), "--check", backup}}).status, 0);
  embedded_.Stop();
  harness::WriteFile(embedded_.data_dir() / "restore.unfinished", "");
  EXPECT_THAT(Run().err, HasSubstr("was cut short"));
}

}  // namespace
}  // namespace present::e2e
