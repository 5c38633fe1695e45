// Every method of the API, over both transports, against every kind of caller.
#include <map>
#include <set>

#include "absl/strings/str_replace.h"
#include "present/v1/content.pb.h"
#include "present/v1/person.pb.h"
#include "present/v1/preview.pb.h"
#include "tests/access/fixture.h"

namespace present::e2e {
namespace {

using google::protobuf::MethodDescriptor;

// Besides an admin of all owners, who may call anything.
enum Role { kReader = 1, kSessionWriter = 2, kPersonWriter = 4, kOwnersAdmin = 8 };
constexpr int kOperators = 0;
constexpr int kSessionWriters = kSessionWriter | kOwnersAdmin;
constexpr int kPersonWriters = kPersonWriter | kOwnersAdmin;
constexpr int kWriters = kSessionWriters | kPersonWriters;
constexpr int kAnyone = kWriters | kReader;

// What a method does with an owner's data.
enum Use { kNothing, kNamed, kAll, kOwnerOnly };

struct Rule {
  int roles;
  Use use;
};

// Written apart from the daemon's table, so that a mistake must be made twice.
const std::map<std::string, Rule> kRules = {
    {"ContentService.Validate", {kAnyone, kNothing}},
    {"ContentService.GetTool", {kAnyone, kNothing}},
    {"ContentService.Render", {kAnyone, kNothing}},

    {"SessionService.StartTurn", {kSessionWriters, kNamed}},
    {"SessionService.Publish", {kSessionWriters, kNamed}},
    {"SessionService.AppendText", {kSessionWriters, kNamed}},
    {"SessionService.AppendData", {kSessionWriters, kNamed}},
    {"SessionService.AppendWork", {kSessionWriters, kNamed}},
    {"SessionService.AppendAnalytics", {kSessionWriters, kNamed}},
    {"SessionService.KeepTurnAlive", {kSessionWriters, kNamed}},
    {"SessionService.EndTurn", {kSessionWriters, kNamed}},
    {"SessionService.UpdateSession", {kSessionWriters, kNamed}},
    {"SessionService.DeleteSession", {kSessionWriters, kNamed}},
    {"SessionService.GetSession", {kAnyone, kNamed}},
    {"SessionService.ListSessions", {kAnyone, kAll}},
    {"SessionService.GetTurn", {kAnyone, kNamed}},
    {"SessionService.ListTurns", {kAnyone, kNamed}},

    {"PersonService.StartEpisode", {kPersonWriters, kNamed}},
    {"PersonService.RenewLease", {kPersonWriters, kNamed}},
    {"PersonService.SearchCapabilities", {kPersonWriters, kOwnerOnly}},
    {"PersonService.PrepareCapability", {kPersonWriters, kNamed}},
    {"PersonService.CallCapability", {kPersonWriters, kNamed}},
    {"PersonService.AppendText", {kPersonWriters, kNamed}},
    {"PersonService.AppendData", {kPersonWriters, kNamed}},
    {"PersonService.AppendWork", {kPersonWriters, kNamed}},
    {"PersonService.AppendAnalytics", {kPersonWriters, kNamed}},
    {"PersonService.Propose", {kPersonWriters, kNamed}},
    {"PersonService.CancelEpisode", {kPersonWriters, kNamed}},
    {"PersonService.FailEpisode", {kPersonWriters, kNamed}},
    {"PersonService.DeletePerson", {kPersonWriters, kNamed}},
    {"PersonService.GetPerson", {kAnyone, kNamed}},
    {"PersonService.ListPersons", {kAnyone, kAll}},
    {"PersonService.GetEpisode", {kAnyone, kNamed}},
    {"PersonService.ListEpisodes", {kAnyone, kNamed}},

    {"ReplayService.ListEntries", {kAnyone, kNamed}},
    {"ReplayService.Watch", {kAnyone, kNamed}},
    {"ReplayService.ListRows", {kAnyone, kNamed}},
    {"ReplayService.GetHistory", {kAnyone, kNamed}},
    {"ReplayService.Search", {kAnyone, kNamed}},

    {"ArchiveService.Export", {kWriters, kNamed}},
    {"ArchiveService.Import", {kWriters, kNamed}},

    {"PreviewService.CompileRules", {kWriters, kNothing}},
    {"PreviewService.Stream", {kWriters, kNamed}},

    {"AdminService.GetCaller", {kAnyone, kNothing}},
    {"AdminService.CreateToken", {kWriters, kNothing}},
    {"AdminService.RevokeToken", {kWriters, kNothing}},
    {"AdminService.ListTokens", {kOwnersAdmin, kNothing}},
    {"AdminService.GetStatus", {kOperators, kNothing}},
    {"AdminService.ListOwners", {kOperators, kNothing}},
    {"AdminService.ListStuckRuns", {kOperators, kNothing}},
    {"AdminService.ListPlugins", {kOperators, kNothing}},
    {"AdminService.ReloadPlugins", {kOperators, kNothing}},
    {"AdminService.Backup", {kOperators, kNothing}},
};

// In all that alice has stored, and in nothing else.
constexpr char kPrivate[] = "alices-affair";

struct Family {
  std::string logs;
  std::string runs;
  Role writer;
};
const Family kSessions{"sessions", "turns", kSessionWriter};
const Family kPersons{"persons", "episodes", kPersonWriter};

// A method, with the kind of name that it is given.
struct Case {
  std::string name;
  const MethodDescriptor& method;
  const Family& family;
  Rule rule;
};

std::vector<Case> EveryCase() {
  // The linker keeps only the descriptors that are used.
  v1::RenderRequest::descriptor();
  v1::CompileRulesRequest::descriptor();
  std::vector<Case> cases;
  for (const auto& entry :
       std::filesystem::directory_iterator(harness::SourcePath("proto/present/v1"))) {
    const std::string path = "present/v1/" + entry.path().filename().string();
    const auto* file = google::protobuf::DescriptorPool::generated_pool()->FindFileByName(path);
    if (file == nullptr) throw std::runtime_error("this test does not link " + path);
    for (int s = 0; s < file->service_count(); ++s) {
      const std::string service(file->service(s)->name());
      for (int m = 0; m < file->service(s)->method_count(); ++m) {
        const MethodDescriptor& method = *file->service(s)->method(m);
        const std::string name = service + "." + std::string(method.name());
        if (!kRules.contains(name)) throw std::runtime_error(name + " has no rule in this test");
        const Rule rule = kRules.at(name);
        if (service != "PersonService") cases.push_back({name, method, kSessions, rule});
        if (service == "PersonService" || (service != "SessionService" && rule.use == kNamed)) {
          cases.push_back({name, method, kPersons, rule});
        }
      }
    }
  }
  return cases;
}

struct Credentials {
  std::string token;
  std::string owner;
};

struct Result {
  absl::Status status;
  // The first, serialised.
  std::string reply;
};

class EveryMethod : public testing::TestWithParam<std::string> {
 protected:
  EveryMethod() {
    for (const Family* family : {&kSessions, &kPersons}) {
      Store(daemon_.Connect({.owner = "source"}), *family, "plain");
      files_[family] = Exported("source", *family);
      Store(alice_, *family, kPrivate);
    }
    before_ = AlicesData();
  }

  static void Store(const Client& client, const Family& family, const std::string& text) {
    if (&family == &kSessions) {
      Must(client.Call<v1::StartTurnResponse>(Json<v1::StartTurnRequest>(
          "{turn: 'sessions/known/turns/r', user_text: '" + text + "'}")));
    } else {
      Must(client.Call<v1::StartEpisodeResponse>(Json<v1::StartEpisodeRequest>(
          "{episode: 'persons/known/episodes/r', lease_duration: '3600s', worker: '" + text +
          "', input_text: '" + text + "'}")));
    }
  }

  std::string Exported(const std::string& owner, const Family& family) const {
    std::string file;
    const auto add = [&](const v1::ExportResponse& piece) {
      file += piece.jsonl();
      return absl::OkStatus();
    };
    EXPECT_TRUE(daemon_.Connect({.owner = owner}).Export(family.logs + "/known", add).ok());
    return file;
  }

  std::string AlicesData() const {
    return Exported("alice", kSessions) + Exported("alice", kPersons);
  }

  Credentials Token(const std::string& json) const { return {Must(Create(alice_, json)).secret()}; }

  // One request that suits any method: each takes the fields that it has.
  std::unique_ptr<client::Message> Request(const Case& c, const std::string& id) const {
    const std::string log = c.family.logs + "/" + id;
    const std::string run = log + "/" + c.family.runs + "/r";
    const bool of_run = c.name.ends_with("GetTurn") || c.name.ends_with("GetEpisode");
    const std::string json = absl::StrReplaceAll(
        R"({turn: '$run', episode: '$run', parent: '$log', name: '$name', start: {run: '$run',
            rules_json: '[{"stageId":"s"}]', stage_id: 's', lease_token: 'l'},
            call_id: '$id', request_id: '$id', worker: 'w', lease_token: 'l', $text title: 'x',
            kind: 'KIND_THOUGHT', data_json: '1', outcome: 'OUTCOME_CANCELLED', next: null,
            arguments_json: '{"summary":"x","blocks":[{"type":"markdown","text":"x"}]}',
            messages_json: '[{"systemMessage":{"text":{"parts":["x"]}}}]', sequence: 1,
            capability: 'PresentResponse', query: 'affair', id: '0123456789abcdef',
            role: 'ROLE_READER', whole_owner: true})",
        {{"$run", run},
         {"$log", log},
         {"$name", of_run ? run : log},
         {"$id", c.name},
         // A preview's event is its start or a text, not both.
         {"$text", c.name.starts_with("Preview") ? "" : "text: 'x',"}});
    std::unique_ptr<client::Message> request(New(c.method.input_type()));
    google::protobuf::util::JsonParseOptions options;
    options.ignore_unknown_fields = true;
    EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(json, request.get(), options).ok());
    if (c.name == "ArchiveService.Import") {
      static_cast<v1::ImportRequest&>(*request).set_jsonl(files_.at(&c.family));
    }
    return request;
  }

  static client::Message* New(const google::protobuf::Descriptor* type) {
    return google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New();
  }

  // Whether the transport can carry the method, once the caller has been admitted.
  static bool Carries(const Case& c) {
    return GetParam() == "gRPC" || !c.method.client_streaming() || !c.method.server_streaming();
  }

  Result Call(const Case& c, const Credentials& who, const std::string& id = "known") const {
    const std::unique_ptr<client::Message> request = Request(c, id);
    const std::string path = "/present.v1." + absl::StrReplaceAll(c.name, {{".", "/"}});
    if (GetParam() == "HTTP") {
      harness::Headers headers;
      if (!who.token.empty()) headers["authorization"] = "Bearer " + who.token;
      if (!who.owner.empty()) headers["present-owner"] = who.owner;
      const auto reply =
          harness::ConnectCall(daemon_.http_address(), path, request->SerializeAsString(), headers)
              .Next();
      return {reply.status(), reply.value_or("").value_or("")};
    }
    client::Transport& transport =
        transports_
            .try_emplace(who.token + " " + who.owner,
                         client::Options{
                             .address = daemon_.address(), .token = who.token, .owner = who.owner})
            .first->second;
    client::Stream stream(transport, path);
    const std::unique_ptr<client::Message> reply(New(c.method.output_type()));
    stream.Write(*request);
    stream.CloseWrites();
    if (stream.Read(*reply)) return {absl::OkStatus(), reply->SerializeAsString()};
    return {stream.Finish()};
  }

  static void ExpectAdmitted(const Case& c, const absl::Status& status) {
    if (!Carries(c)) {
      EXPECT_THAT(status, Fails(kUnimplemented, "gRPC"));
      return;
    }
    EXPECT_THAT(status.code(), testing::AnyOf(kOk, kNotFound, kAlreadyExists, kAborted,
                                              kFailedPrecondition, kInvalidArgument))
        << status;
    EXPECT_THAT(status.ToString(), Not(HasSubstr("present-owner")));
  }

  const std::vector<Case> cases_ = EveryCase();
  Daemon daemon_;
  const Client alice_ = daemon_.Connect({.owner = "alice"});
  std::map<const Family*, std::string> files_;
  std::string before_;
  mutable std::map<std::string, client::Transport> transports_;
};

TEST_P(EveryMethod, NeedsALiveToken) {
  const auto expired = Must(Create(alice_, "{role: 'ROLE_ADMIN', all_owners: true, ttl: '1s'}"));
  const auto revoked = Must(Create(alice_, "{role: 'ROLE_ADMIN', all_owners: true}"));
  const auto live = Must(Create(alice_, "{role: 'ROLE_ADMIN', all_owners: true}"));
  ASSERT_TRUE(WhoIs(With(daemon_, revoked)).ok());
  ASSERT_TRUE(Revoke(alice_, revoked).ok());
  ASSERT_TRUE(harness::Eventually([&] { return !WhoIs(With(daemon_, expired)).ok(); }));
  const auto spoilt = [](std::string token) {
    token.back() = token.back() == '0' ? '1' : '0';
    return token;
  };
  for (const std::string& token :
       {std::string(), expired.secret(), revoked.secret(), spoilt(live.secret()), live.token().id(),
        spoilt(daemon_.token()), daemon_.token() + "0"}) {
    for (const Case& c : cases_) {
      EXPECT_THAT(Call(c, {token, "alice"}).status, Fails(kUnauthenticated, "token")) << c.name;
    }
  }
  EXPECT_EQ(AlicesData(), before_);
  EXPECT_GE(cases_.size(), kRules.size());
}

TEST_P(EveryMethod, IsOpenToJustTheRolesOfItsRule) {
  for (const auto& [role, name] : {std::pair(kReader, "READER"),
                                   {kSessionWriter, "SESSION_WRITER"},
                                   {kPersonWriter, "PERSON_WRITER"},
                                   {kOwnersAdmin, "ADMIN"}}) {
    const Credentials who = Token(fmt::format("{{role: 'ROLE_{}', whole_owner: true}}", name));
    const bool writer = role == kSessionWriter || role == kPersonWriter;
    for (const Case& c : cases_) {
      SCOPED_TRACE(fmt::format("{} by a {}, in {}", c.name, name, c.family.logs));
      const bool out_of_reach = writer && c.rule.use == kNamed && role != c.family.writer;
      const absl::Status status = Call(c, who).status;
      if ((c.rule.roles & role) == 0 || (out_of_reach && Carries(c))) {
        EXPECT_THAT(status, Fails(kPermissionDenied, "token"));
      } else {
        ExpectAdmitted(c, status);
      }
    }
    if (role == kReader) {
      EXPECT_EQ(AlicesData(), before_);
    }
  }
  for (const Case& c : cases_) {
    SCOPED_TRACE(c.name);
    ExpectAdmitted(c, Call(c, {daemon_.token()}).status);
  }
}

TEST_P(EveryMethod, ShowsAnotherOwnersNameAsOneThatDoesNotExist) {
  const Credentials own = Token("{role: 'ROLE_READER', whole_owner: true}");
  std::set<std::string> revealing;
  for (const Case& c : cases_) {
    if (Call(c, own).reply.find(kPrivate) != std::string::npos) revealing.insert(c.name);
  }
  ASSERT_GE(revealing.size(), 8) << "the requests must be able to find something";

  const Credentials other = Token("{role: 'ROLE_ADMIN', whole_owner: true, owner: 'other'}");
  int count = 0;
  for (const Case& c : cases_) {
    SCOPED_TRACE(c.name + " in " + c.family.logs);
    EXPECT_THAT(Call(c, {other.token, "alice"}).status, Fails(kPermissionDenied, "token"));
    // A new owner each time, who has nothing that an earlier call made.
    const Credentials stranger = Token(
        fmt::format("{{role: 'ROLE_ADMIN', whole_owner: true, owner: 'stranger{}'}}", ++count));
    const Result known = Call(c, stranger);
    EXPECT_THAT(known.reply, Not(HasSubstr(kPrivate)));
    if (c.rule.use == kAll) {
      EXPECT_EQ(known.reply, "");
    }
    const Result unknown = Call(c, stranger, "fresh");
    EXPECT_EQ(known.status.ToString(),
              absl::StrReplaceAll(unknown.status.ToString(), {{"fresh", "known"}}));
    if (c.rule.use == kNamed) {
      EXPECT_EQ(known.reply.empty(), unknown.reply.empty());
    }
  }
  EXPECT_EQ(AlicesData(), before_);
}

TEST_P(EveryMethod, KeepsAConfinedTokenToItsOneLog) {
  for (const Family* family : {&kSessions, &kPersons}) {
    const Credentials who = Token("{role: 'ROLE_ADMIN', resource: '" + family->logs + "/know'}");
    for (const Case& c : cases_) {
      SCOPED_TRACE(c.name + " in " + c.family.logs);
      const Result result = Call(c, who);
      EXPECT_THAT(result.reply, Not(HasSubstr(kPrivate)));
      if (c.rule.use == kAll) {
        EXPECT_TRUE(result.status.ok()) << result.status;
        EXPECT_THAT(result.reply, Not(HasSubstr("/known")));
      }
      if (c.rule.use != kNamed || !Carries(c)) continue;
      EXPECT_THAT(result.status, Fails(kPermissionDenied, "reaches only"));
      EXPECT_EQ(result.status, Call(c, who, "fresh").status);
      if (&c.family == family) ExpectAdmitted(c, Call(c, who, "know").status);
    }
  }
  EXPECT_EQ(AlicesData(), before_);
}

TEST_P(EveryMethod, AsksATokenForAllOwnersToNameOne) {
  const std::map<const Family*, Credentials> backends{
      {&kSessions, Token("{role: 'ROLE_SESSION_WRITER', all_owners: true}")},
      {&kPersons, Token("{role: 'ROLE_PERSON_WRITER', all_owners: true}")}};
  for (const Case& c : cases_) {
    SCOPED_TRACE(c.name + " in " + c.family.logs);
    const std::string& token = backends.at(&c.family).token;
    if ((c.rule.roles & c.family.writer) == 0) {
      EXPECT_THAT(Call(c, {token, "bob"}).status, Fails(kPermissionDenied, "admin"));
      continue;
    }
    if (c.rule.use != kNothing) {
      EXPECT_THAT(Call(c, {token}).status, Fails(kInvalidArgument, "present-owner"));
    }
    EXPECT_THAT(Call(c, {token, "../alice"}).status, Fails(kInvalidArgument, "present-owner"));
    const Result result = Call(c, {token, "bob"});
    ExpectAdmitted(c, result.status);
    EXPECT_THAT(result.reply, Not(HasSubstr(kPrivate)));
  }
  EXPECT_EQ(AlicesData(), before_);
}

TEST_P(EveryMethod, LogsNothingThatARequestHolds) {
  for (const Case& c : cases_) {
    const std::string path = "/present.v1." + absl::StrReplaceAll(c.name, {{".", "/"}});
    const google::protobuf::Descriptor& type = *c.method.input_type();
    // One field at a time, so that the checks of the others do not hide it.
    for (int i = 0; i < type.field_count(); ++i) {
      const google::protobuf::FieldDescriptor& field = *type.field(i);
      if (field.type() != field.TYPE_STRING || field.is_repeated()) continue;
      const std::unique_ptr<client::Message> request = Request(c, "known");
      request->GetReflection()->SetString(request.get(), &field, "{\"a\": confidential }");
      if (GetParam() == "HTTP") {
        harness::ConnectCall(daemon_.http_address(), path, request->SerializeAsString(),
                             {{"authorization", "Bearer " + daemon_.token()},
                              {"present-owner", "alice"},
                              {"traceparent", "confidential"}})
            .Next()
            .IgnoreError();
        continue;
      }
      client::Transport transport({.data_dir = daemon_.data_dir(), .owner = "alice"});
      client::Stream stream(transport, path);
      const std::unique_ptr<client::Message> reply(New(c.method.output_type()));
      if (stream.Write(*request) && stream.CloseWrites()) stream.Read(*reply);
    }
    Call(c, {"confidential"});
  }
  const std::string log = daemon_.Stop().err;
  for (const Case& c : cases_) {
    EXPECT_THAT(log, HasSubstr(absl::StrReplaceAll(c.name, {{".", "/"}})));
  }
  EXPECT_THAT(log, Not(HasSubstr("confidential")));
}

INSTANTIATE_TEST_SUITE_P(Over, EveryMethod, testing::Values("gRPC", "HTTP"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace present::e2e
