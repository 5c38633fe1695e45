// The life of tokens, and what each lets its bearer see.
#include <set>

#include "daemon/store/token_store.h"
#include "present/v1/person.pb.h"
#include "tests/access/fixture.h"

namespace present::e2e {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr char kWriter[] = "{role: 'ROLE_SESSION_WRITER', whole_owner: true}";
constexpr char kReader[] = "{role: 'ROLE_READER', resource: 'sessions/s'}";

class Tokens : public testing::Test {
 protected:
  Client As(const std::string& json) const { return With(daemon_, Must(Create(admin_, json))); }

  harness::Exit Ctl(std::vector<std::string> arguments, const std::string& token = "") const {
    arguments.insert(arguments.begin(), harness::BuildPath("bin/presentctl"));
    if (token.empty())
      return harness::Run({arguments, {{"PRESENTD_DATA_DIR", daemon_.data_dir()}}});
    return harness::Run(
        {arguments, {{"PRESENTD_ADDRESS", daemon_.address()}, {"PRESENTD_TOKEN", token}}});
  }

  Daemon daemon_;
  const Client admin_ = daemon_.Connect({.owner = "acme"});
};

std::vector<std::string> Labels(const Client& client, const std::string& json = "{}") {
  std::set<std::string> labels;
  const auto add = [&](const v1::ListTokensResponse& page) {
    for (const v1::Token& token : page.tokens()) EXPECT_TRUE(labels.insert(token.label()).second);
    return true;
  };
  EXPECT_TRUE(
      client.ForEachPage<v1::ListTokensResponse>(Json<v1::ListTokensRequest>(json), add).ok());
  return {labels.begin(), labels.end()};
}

// The names in every listing and search that takes no parent.
std::vector<std::string> Everything(const Client& client) {
  std::vector<std::string> names;
  const auto add = [&](const auto& items) {
    for (const auto& item : items) names.push_back(item.name());
  };
  add(Must(client.Call<v1::ListSessionsResponse>(v1::ListSessionsRequest())).sessions());
  add(Must(client.Call<v1::ListTurnsResponse>(v1::ListTurnsRequest())).turns());
  add(Must(client.Call<v1::ListPersonsResponse>(v1::ListPersonsRequest())).persons());
  add(Must(client.Call<v1::ListEpisodesResponse>(v1::ListEpisodesRequest())).episodes());
  const auto found =
      Must(client.Call<v1::SearchResponse>(Json<v1::SearchRequest>("{query: 'hi'}")));
  for (const v1::Hit& hit : found.hits()) names.push_back("hit in " + hit.run());
  return names;
}

std::string StartEpisode(const Client& client) {
  return Must(client.Call<v1::StartEpisodeResponse>(Json<v1::StartEpisodeRequest>(
                  "{episode: 'persons/p/episodes/e', worker: 'w', input_text: 'hi'}")))
      .lease_token();
}

TEST_F(Tokens, ListsAndSearchesGiveJustWhatTheTokenReaches) {
  const Client other = daemon_.Connect({.owner = "other"});
  for (const auto& [client, turn] : {std::pair(&admin_, "sessions/a/turns/old"),
                                     {&admin_, "sessions/a/turns/t"},
                                     {&admin_, "sessions/b/turns/t"},
                                     {&other, "sessions/c/turns/t"}}) {
    const bool old = std::string_view(turn).ends_with("old");
    Must(client->Call<v1::StartTurnResponse>(Json<v1::StartTurnRequest>(
        fmt::format("{{turn: '{}', user_text: '{}'}}", turn, old ? "" : "hi"))));
  }
  Must(admin_.Call<v1::EndTurnResponse>(
      Json<v1::EndTurnRequest>("{turn: 'sessions/a/turns/old', outcome: 'OUTCOME_COMPLETED'}")));
  StartEpisode(admin_);

  const auto reader = [&](const std::string& reach) {
    return Everything(As("{role: 'ROLE_READER', " + reach + "}"));
  };
  EXPECT_THAT(
      reader("resource: 'sessions/a'"),
      testing::AllOf(
          testing::IsSupersetOf({"sessions/a", "sessions/a/turns/t", "hit in sessions/a/turns/t"}),
          testing::Each(HasSubstr("sessions/a")), Not(testing::Contains("sessions/a/turns/old"))));
  const auto person =
      ElementsAre("persons/p", "persons/p/episodes/e", "hit in persons/p/episodes/e");
  EXPECT_THAT(reader("resource: 'persons/p'"), person);
  EXPECT_THAT(Everything(As("{role: 'ROLE_PERSON_WRITER', whole_owner: true}")), person);
  EXPECT_THAT(reader("resource: 'sessions/c'"), IsEmpty());
  EXPECT_THAT(Everything(As(kWriter)),
              testing::AllOf(testing::Contains("hit in sessions/b/turns/t"),
                             testing::Each(testing::ContainsRegex("sessions/[ab]"))));
  EXPECT_EQ(reader("whole_owner: true"), Everything(admin_));
  EXPECT_THAT(Everything(daemon_.Connect()), IsEmpty());
}

TEST_F(Tokens, AReaderGetsTheMainViewUnlessGrantedTheFullOneAndNeverAState) {
  const std::string lease = StartEpisode(admin_);
  Must(admin_.Call<v1::ProposeResponse>(Json<v1::ProposeRequest>(
      "{episode: 'persons/p/episodes/e', state_json: '7', next: null, lease_token: '" + lease +
      "'}")));
  const auto state = [](const Client& client) {
    return Must(client.Call<v1::GetPersonResponse>(
                    Json<v1::GetPersonRequest>("{name: 'persons/p'}")))
        .person()
        .state_json();
  };
  EXPECT_EQ(state(As("{role: 'ROLE_PERSON_WRITER', resource: 'persons/p'}")), "7");
  for (const bool full : {false, true}) {
    const Client reader =
        As(fmt::format("{{role: 'ROLE_READER', whole_owner: true, full_view: {}}}", full));
    EXPECT_EQ(state(reader), "");
    EXPECT_THAT(Entries(reader, "persons/p"), Not(IsEmpty()));
    const std::string fields = "{parent: 'persons/p/episodes/e', view: 'VIEW_FULL'";
    for (const absl::Status& status :
         {reader.Call<v1::ListEntriesResponse>(Json<v1::ListEntriesRequest>(fields + "}")).status(),
          reader.Call<v1::SearchResponse>(Json<v1::SearchRequest>(fields + ", query: 'x'}"))
              .status(),
          reader.Watch(Json<v1::WatchRequest>(fields + "}"), {[](const auto&) { return false; }}),
          reader
              .Call<v1::GetHistoryResponse>(
                  Json<v1::GetHistoryRequest>("{parent: 'persons/p', include_data: true}"))
              .status()}) {
      EXPECT_EQ(status.code(), full ? kOk : kPermissionDenied) << status;
    }
  }
}

TEST_F(Tokens, AWriterMintsOnlyShortLivedReadersWithinItsReach) {
  const Client writer = As(kWriter);
  const v1::Token minted = Must(Create(writer, "{role: 'ROLE_READER', whole_owner: true}")).token();
  EXPECT_EQ(minted.owner() + " " + minted.resource(), "acme sessions");
  EXPECT_EQ(minted.expire_time().seconds() - minted.create_time().seconds(), 3600);
  for (const char* wider :
       {kWriter, "{role: 'ROLE_ADMIN', resource: 'sessions/s'}",
        "{role: 'ROLE_READER', resource: 'persons/p'}", "{role: 'ROLE_READER', all_owners: true}",
        "{role: 'ROLE_READER', resource: 'sessions/s', owner: 'other'}"}) {
    EXPECT_EQ(Create(writer, wider).status().code(), kPermissionDenied) << wider;
  }
  for (const auto& [bad, field] :
       {std::pair("{role: 'ROLE_READER'}", "reach"),
        {"{whole_owner: true}", "role"},
        {"{role: 'ROLE_READER', resource: ''}", "resource"},
        {"{role: 'ROLE_READER', resource: 'sessions/s/turns/t'}", "resource"},
        {"{role: 'ROLE_READER', resource: 'sessions/s', ttl: '0s'}", "ttl"},
        {"{role: 'ROLE_READER', resource: 'sessions/s', ttl: '86401s'}", "ttl"},
        {"{role: 'ROLE_READER', resource: 'sessions/s', owner: 'a b'}", "owner"}}) {
    EXPECT_THAT(Create(writer, bad).status(), Fails(kInvalidArgument, field)) << bad;
  }

  const auto brief =
      Must(Create(admin_, "{role: 'ROLE_SESSION_WRITER', resource: 'sessions/s', ttl: '600s'}"));
  EXPECT_EQ(Must(Create(With(daemon_, brief), kReader)).token().expire_time().seconds(),
            brief.token().expire_time().seconds());
  EXPECT_THAT(
      Create(With(daemon_, brief), "{role: 'ROLE_READER', resource: 'sessions/s2'}").status(),
      Fails(kPermissionDenied, "reach"));

  const auto backend = Must(Create(admin_, "{role: 'ROLE_SESSION_WRITER', all_owners: true}"));
  EXPECT_THAT(Create(With(daemon_, backend), kReader).status(), Fails(kInvalidArgument, "owner"));
  EXPECT_EQ(Must(Create(With(daemon_, backend, "ann"), kReader)).token().owner(), "ann");
}

TEST_F(Tokens, RevocationEndsTheStreamsOfATokenAndOfThoseItCreatedAtOnce) {
  ASSERT_TRUE(StartTurn(admin_).ok());
  const auto deputy = Must(Create(admin_, "{role: 'ROLE_ADMIN', whole_owner: true}"));
  const auto writer = Must(Create(With(daemon_, deputy), kWriter));
  const auto reader = Must(Create(With(daemon_, writer), kReader));
  const auto bystander = Must(Create(admin_, kReader));
  Watch watch(daemon_, reader.secret());
  Watch other(daemon_, bystander.secret());
  harness::ConnectCall http(daemon_.http_address(), "/present.v1.ReplayService/Watch",
                            Json<v1::WatchRequest>("{parent: 'sessions/s'}").SerializeAsString(),
                            {{"authorization", "Bearer " + reader.secret()}});
  client::Transport transport({daemon_.address(), writer.secret()});
  client::Stream import(transport, "/present.v1.ArchiveService/Import");
  client::Stream preview(transport, "/present.v1.PreviewService/Stream");
  ASSERT_TRUE(watch.began().ok() && http.Next().ok() && import.Write(v1::ImportRequest()));
  ASSERT_TRUE(harness::Eventually([&] { return StatusOf(daemon_).streams().used() == 5; }));

  ASSERT_TRUE(Revoke(admin_, deputy).ok());
  Must(admin_.Call<v1::PublishResponse>(Publication("afterwards")));
  EXPECT_THAT(watch.End(), Fails(kUnauthenticated, "revoked"));
  EXPECT_EQ(watch.entries, 0);
  absl::StatusOr<std::optional<std::string>> message;
  while ((message = http.Next()).ok()) ASSERT_THAT(message->value(), Not(HasSubstr("afterwards")));
  EXPECT_THAT(message.status(), Fails(kUnauthenticated, "revoked"));
  EXPECT_THAT(import.Finish(), Fails(kUnauthenticated, "revoked"));
  EXPECT_THAT(preview.Finish(), Fails(kUnauthenticated, "revoked"));
  EXPECT_EQ(StatusOf(daemon_).streams().used(), 1);
  EXPECT_THAT(Revoke(admin_, writer), Fails(kNotFound, "no token"));
}

TEST_F(Tokens, ExpiryEndsAStream) {
  ASSERT_TRUE(StartTurn(admin_).ok());
  // A slow machine may need a longer life to get the watch open.
  for (int seconds = 1;; seconds *= 2) {
    const std::string json =
        fmt::format("{{role: 'ROLE_READER', whole_owner: true, ttl: '{}s'}}", seconds);
    Watch watch(daemon_, Must(Create(admin_, json)).secret());
    if (absl::IsUnauthenticated(watch.began()) && seconds < 30) continue;
    ASSERT_TRUE(watch.began().ok()) << watch.began();
    EXPECT_THAT(watch.End(), Fails(kUnauthenticated, "expired"));
    EXPECT_THAT(Labels(admin_), IsEmpty());
    break;
  }
}

TEST_F(Tokens, AreListedAndRevokedOnlyWithinReach) {
  const auto make = [&](const Client& client, const std::string& label, const std::string& rest) {
    return Must(Create(client, fmt::format("{{label: '{}', {}}}", label, rest)));
  };
  const auto deputy = make(admin_, "deputy", "role: 'ROLE_ADMIN', whole_owner: true");
  const auto writer = make(admin_, "writer", "role: 'ROLE_SESSION_WRITER', whole_owner: true");
  const auto minted =
      make(With(daemon_, writer), "minted", "role: 'ROLE_READER', whole_owner: true");
  const auto foreign =
      make(admin_, "foreign", "role: 'ROLE_READER', whole_owner: true, owner: 'b'");
  const auto backend = make(admin_, "backend", "role: 'ROLE_READER', all_owners: true");
  EXPECT_THAT(Labels(admin_, "{page_size: 2}"),
              ElementsAre("backend", "deputy", "foreign", "minted", "writer"));
  EXPECT_THAT(Labels(admin_, "{owner: 'b'}"), ElementsAre("foreign"));
  EXPECT_THAT(Labels(With(daemon_, deputy)), ElementsAre("deputy", "minted", "writer"));
  EXPECT_THAT(Labels(With(daemon_, deputy), "{owner: 'b'}"), IsEmpty());

  EXPECT_THAT(Revoke(With(daemon_, deputy), foreign), Fails(kNotFound, "no token"));
  EXPECT_THAT(Revoke(With(daemon_, deputy), backend), Fails(kNotFound, "no token"));
  EXPECT_THAT(Revoke(With(daemon_, writer), deputy), Fails(kNotFound, "no token"));
  EXPECT_TRUE(Revoke(With(daemon_, writer), minted).ok());
  EXPECT_TRUE(Revoke(With(daemon_, deputy), writer).ok());
  EXPECT_THAT(Labels(admin_), ElementsAre("backend", "deputy", "foreign"));
}

TEST_F(Tokens, OutliveAKillAndAreStoredOnlyAsHashes) {
  const auto kept = Must(Create(admin_, kWriter));
  const auto revoked = Must(Create(admin_, kWriter));
  ASSERT_TRUE(Revoke(admin_, revoked).ok());
  daemon_.Kill();
  const std::string random = kept.secret().substr(kept.secret().rfind('_') + 1);
  EXPECT_EQ(harness::Run({{"grep", "-rq", random, daemon_.data_dir()}}).status, 1);
  daemon_.Restart();
  EXPECT_EQ(Must(WhoIs(With(daemon_, kept))).token().id(), kept.token().id());
  EXPECT_EQ(WhoIs(With(daemon_, revoked)).status().code(), kUnauthenticated);
}

TEST_F(Tokens, PresentctlCreatesShowsListsAndRevokesThem) {
  const harness::Exit created = Ctl({"--owner", "acme", "token", "create", "reader", "sessions/s",
                                     "--full", "--ttl", "2h", "--label", "for \x1b[2J Ann"});
  ASSERT_EQ(created.status, 0) << created.err;
  ASSERT_THAT(created.out, testing::MatchesRegex("prt_[0-9a-f]{16}_[0-9a-f]{32}\n"));
  const std::string id = created.out.substr(4, 16);
  const auto row =
      testing::AllOf(HasSubstr(id), HasSubstr("reader (full view)"),
                     HasSubstr("sessions/s of owner acme"), HasSubstr("\\u001b[2J Ann"));
  EXPECT_THAT(Ctl({"token", "show"}, created.out).out, row);
  EXPECT_THAT(Ctl({"token", "list"}).out, row);
  EXPECT_EQ(Ctl({"token", "list", "--owner", "other"}).out, "");
  const v1::Token listed = Json<v1::Token>(Ctl({"token", "list", "--json"}).out);
  EXPECT_EQ(listed.expire_time().seconds() - listed.create_time().seconds(), 7200);

  EXPECT_THAT(Ctl({"token", "create", "reader", ""}).err, HasSubstr("resource"));
  EXPECT_THAT(Ctl({"token", "create", "reader", "--ttl", "5"}).err, HasSubstr("unit"));
  EXPECT_THAT(Ctl({"token", "create", "person-writer", "sessions/s"}).err, HasSubstr("persons"));
  EXPECT_THAT(Ctl({"status"}, created.out).err, HasSubstr("admin of all owners"));

  EXPECT_EQ(Ctl({"token", "revoke", created.out}).status, 0);
  EXPECT_EQ(Ctl({"token", "show"}, created.out).status, 1);
  EXPECT_THAT(Ctl({"token", "revoke", id}).err, HasSubstr("no token"));
}

TEST(TokenFile, PurgesTheExpiredAndLeavesOutThoseWhoseCreatorIsGone) {
  const harness::TempDir folder;
  const auto store = Must(store::OpenSqliteTokens(folder.path() / "tokens.db"));
  const std::vector<store::Token> tokens{{.id = "old", .expire_time = 5},
                                         {.id = "new", .expire_time = 50},
                                         {.id = "orphan", .creator = "gone"}};
  ASSERT_TRUE(store->Add(tokens).ok());
  const std::vector<std::string> ids{"old", "new", "orphan"};
  EXPECT_EQ(Must(store->Find(ids)).size(), 2);
  ASSERT_TRUE(store->Purge(10).ok());
  EXPECT_THAT(Must(store->Find(ids)), ElementsAre(testing::Field(&store::Token::id, "new")));

  harness::WriteFile(folder.path() / "other.db", std::string(4096, 'x'));
  EXPECT_THAT(store::OpenSqliteTokens(folder.path() / "other.db").status().ToString(),
              HasSubstr("other.db"));
}

}  // namespace
}  // namespace present::e2e
