// Stores and exports that an earlier presentd wrote must still give the replies that it gave.
// calls.txt has a method, a request and a reply on every three lines. A release's folder stays as
// it is, and a new format gets another: --gtest_also_run_disabled_tests --gtest_filter='*Make'
// fills it.
#include <fmt/format.h>

#include "absl/strings/str_split.h"
#include "daemon/json/document.h"
#include "daemon/json/writer.h"
#include "tests/fault/shifted_clock.h"
#include "tests/harness/postgres.h"
#include "tests/harness/require.h"
#include "tests/http/fixture.h"

namespace present::e2e {
namespace {

namespace fs = std::filesystem;
using harness::ReadFile;
using harness::Require;

constexpr std::array kFiles{"sessions.db", "persons.db", "tokens.db"};
constexpr std::array kLogs{"sessions/trimmed", "sessions/s", "persons/p"};

fs::path Kept(const std::string& name) {
  return harness::SourcePath("tests/stored/format-1") / name;
}

fs::path ExportPath(const fs::path& log) { return Kept(log.filename().string() + ".jsonl"); }

std::vector<std::string> Lines(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

std::string OutputOf(std::vector<std::string> argv) {
  const harness::Exit exit = harness::Run({std::move(argv)});
  Require(exit.status == 0, "success, not " + exit.err);
  return exit.out;
}

std::string Ctl(const fs::path& dir, std::vector<std::string> words) {
  words.insert(words.begin(), {harness::BuildPath("bin/presentctl"), "--data-dir", dir});
  return OutputOf(std::move(words));
}

std::string Call(const Daemon& daemon, const std::string& method, const std::string& request) {
  return Post(daemon, "/present.v1." + method, request).body;
}

// These daemons lack the plugin of the custom block.
void ExpectTheSameReplies(const Daemon& daemon, bool has_tokens) {
  const std::vector<std::string> lines = Lines(ReadFile(Kept("calls.txt")));
  for (std::size_t i = 0; i < lines.size(); i += 3) {
    if (!has_tokens && lines[i].starts_with("AdminService")) continue;
    EXPECT_EQ(Call(daemon, lines[i], lines.at(i + 1)), lines.at(i + 2)) << lines[i] << lines[i + 1];
  }
  for (const char* log : kLogs) {
    EXPECT_EQ(Ctl(daemon.data_dir(), {"export", log}), ReadFile(ExportPath(log)));
  }
  EXPECT_THAT(Call(daemon, "SessionService/Publish",
                   R"({"turn":"sessions/trimmed/turns/open","callId":"new","response":)"
                   R"({"summary":"New.","blocks":[{"markdown":{"text":"x"}}]}})"),
              HasSubstr(R"("sequence":"4")"));
  if (!has_tokens) return;
  const std::vector<std::string> secrets = Lines(ReadFile(Kept("live-and-revoked-tokens.txt")));
  const auto list = [&](const std::string& secret) {
    return Post(daemon, kListSessions, "{}", {{"authorization", "Bearer " + secret}}).status;
  };
  EXPECT_EQ(list(secrets.at(0)), 200);
  EXPECT_EQ(list(secrets.at(1)), 401);
}

TEST(FormatOne, TheEmbeddedStoreOpensAndGivesTheSameReplies) {
  const harness::TempDir dir;
  for (const char* file : kFiles) fs::copy(Kept(file), dir.path() / file);
  ExpectTheSameReplies(Daemon({.data_dir = dir.path()}), true);
  OutputOf({harness::BuildPath("bin/presentd"), "--check", dir.path()});
}

TEST(FormatOne, ADatabaseOpensAndGivesTheSameReplies) {
  const harness::Postgres server;
  harness::Sql(server.Url(), ReadFile(Kept("postgres.sql")));
  ExpectTheSameReplies(Daemon({.environment = {{"PRESENTD_DATABASE", server.Url()}}}), true);
}

TEST(FormatOne, TheExportsImportAndGiveTheSameReplies) {
  const Daemon daemon;
  for (const char* log : kLogs) Ctl(daemon.data_dir(), {"import", ExportPath(log)});
  ExpectTheSameReplies(daemon, false);
}

TEST(FormatOne, HoldsEveryKindOfEntryAndEveryOutcome) {
  std::string replay;
  const std::vector<std::string> lines = Lines(ReadFile(Kept("calls.txt")));
  for (std::size_t i = 0; i < lines.size(); i += 3) {
    if (lines[i] == "ReplayService/ListEntries") replay += lines.at(i + 2);
  }
  for (const auto* type : {v1::Kind_descriptor(), v1::Outcome_descriptor()}) {
    for (int i = 1; i < type->value_count(); ++i) {
      EXPECT_TRUE(replay.find('"' + type->value(i)->name() + '"') != std::string::npos)
          << type->value(i)->name();
    }
  }
}

// Writes with a daemon, and notes the calls that are to be repeated.
class Maker {
 public:
  Maker() {
    // An import refuses times that are ahead of its machine's.
    clock_.Shift(std::chrono::seconds(1'700'000'000 - std::time(nullptr)));
    daemon_.Restart({"--session-retention", "1s"});
    Send("SessionService/StartTurn", R"({"turn":"sessions/trimmed/turns/old","userText":"Old"})");
    Send("SessionService/EndTurn", R"({"turn":"sessions/trimmed/turns/old","outcome":1})");
    Write("SessionService/StartTurn", R"({"turn":"sessions/trimmed/turns/open","userText":"New"})");
    Require(harness::Eventually([&] {
              return Send("SessionService/GetSession", R"({"name":"sessions/trimmed"})",
                          "session/firstSequence") == "3";
            }),
            "a trim");
    daemon_.Restart({"--plugin-dir", harness::BuildPath("lib/presentd/examples")});
    Session();
    Person();
    Tokens();
  }

  void Keep() {
    daemon_.Restart({});
    for (const char* log : kLogs) {
      for (const char* form : {"FORM_TYPED", "FORM_JSON"}) {
        Note("ReplayService/ListEntries",
             fmt::format(R"({{"parent":"{}","view":"VIEW_FULL","form":"{}"}})", log, form));
      }
      Note("ReplayService/GetHistory", fmt::format(R"({{"parent":"{}"}})", log));
      harness::WriteFile(ExportPath(log), Ctl(daemon_.data_dir(), {"export", log}));
    }
    std::string calls;
    for (const auto& [method, request] : calls_) {
      const std::string reply = Send(method, request);
      Require(method.find("/List") != std::string::npos ||
                  method.find("/Get") != std::string::npos || method.ends_with("/Search") ||
                  reply.find(R"("duplicate":true)") != std::string::npos,
              "a duplicate, not " + reply);
      calls += fmt::format("{}\n{}\n{}\n", method, request, reply);
    }
    harness::WriteFile(Kept("calls.txt"), calls);
    daemon_.Stop();
    for (const char* file : kFiles) {
      harness::WriteFile(Kept(file), ReadFile(daemon_.data_dir() / file));
    }
    const harness::Postgres server;
    Ctl(daemon_.data_dir(), {"move", "--database", server.Url()});
    std::vector<std::string> dump = Lines(
        OutputOf({harness::Postgres::Program("pg_dump"), "--inserts", "--no-owner", server.Url()}));
    std::erase_if(dump, [](const std::string& line) { return line[0] == '\\' || line[0] == '-'; });
    harness::WriteFile(Kept("postgres.sql"), fmt::format("{}\n", fmt::join(dump, "\n")));
  }

 private:
  // Gives the reply, or the text at a path in it.
  std::string Send(const std::string& method, const std::string& request,
                   const std::string& path = "") {
    const HttpReply reply = Post(daemon_, "/present.v1." + method, request);
    Require(reply.status == 200 && reply.body.find("violations\":[{") == std::string::npos,
            "success, not " + reply.body);
    if (path.empty()) return reply.body;
    const json::Document document = Require(json::Document::Parse(reply.body));
    const json::Value* value = &document.root();
    for (const fs::path& key : fs::path(path)) {
      value = value->Find(key.string());
      Require(value != nullptr, path + " in " + reply.body);
    }
    return std::string(value->text);
  }

  void Note(const std::string& method, const std::string& request) {
    calls_.emplace_back(method, request);
  }

  void Write(const std::string& method, const std::string& request) {
    Send(method, request);
    Note(method, request);
  }

  static std::string Quoted(std::string_view text) {
    std::string out;
    json::AppendString(out, text);
    return out;
  }

  void Session() {
    int id = 0;
    const auto write = [&](const char* method, const std::string& fields, int turn = 1) {
      Write(std::string("SessionService/") + method,
            fmt::format(R"({{"turn":"sessions/s/turns/{}",{}}})", turn, fields));
    };
    const auto append = [&](const char* method, const std::string& fields) {
      write(method, fmt::format(R"("requestId":"r{}",{})", ++id, fields));
    };
    write("StartTurn", R"("userText":"Which depot? 北京 🚀\u0000")");
    for (const char* kind : {"THOUGHT", "PROGRESS", "PARTIAL_ANSWER", "USER_TEXT", "ANSWER"}) {
      append("AppendText", fmt::format(R"("kind":"KIND_{0}","text":"Some {0}.")", kind));
    }
    append("AppendData", R"("text":"Usage","dataJson":"[ 3.10 ]","view":"VIEW_FULL")");
    // The entry has the first 100 rows, and a part the rest.
    std::vector<std::string> rows(101, R"({"cells":[{"value":"1"}]})");
    rows.back() = R"({"cells":[{"value":"0.5","formatted":"50%"}]})";
    append(
        "AppendWork",
        fmt::format(
            R"("steps":[{{"query":{{"name":"q","question":"How many?","sql":"SELECT n"}}}},)"
            R"({{"result":{{"name":"q","columns":[{{"name":"n"}}],"rows":[{}]}}}},)"
            R"({{"thought":{{"summary":"Drawing","text":"Bars will do."}}}},)"
            R"({{"chart":{{"specJson":{}}}}},{{"followUps":{{"questions":["And next year?"]}}}}])",
            fmt::join(rows, ","), Quoted(R"({"mark":"bar","data":{"url":"a.csv"}})")));
    Note("ReplayService/ListRows", R"({"parent":"sessions/s","sequence":9,"skip":99})");
    append("AppendAnalytics",
           R"("messagesJson":)" + Quoted(R"({"systemMessage":{"novel":{"a":1}}})"));
    write("Publish", R"("callId":"typical","argumentsJson":)" +
                         Quoted(ReadFile(harness::SourcePath("tests/cases/typical.json"))));
    write("Publish",
          R"("callId":"custom","holdImages":true,"argumentsJson":)" +
              Quoted(R"({"summary":"To do.","phase":"Final","blocks":[{"type":"checklist",)"
                     R"("items":[{"task":"Sign the lease"}]}]})"));
    append("AppendWork", R"("steps":[{"error":"The warehouse is away."}])");
    write("EndTurn", R"("outcome":"OUTCOME_FAILED","reason":"No data")");
    write("StartTurn", R"("userText":"Again","replaces":"sessions/s/turns/1")", 2);
    write("EndTurn", R"("outcome":"OUTCOME_INTERRUPTED")", 2);
    Send("SessionService/UpdateSession", R"({"name":"sessions/s","title":"Depots"})");
    Note("SessionService/ListSessions", "{}");
    Note("SessionService/ListTurns", R"({"parent":"sessions/s"})");
    Note("ReplayService/Search", R"({"parent":"sessions/s","query":"to do"})");
  }

  void Person() {
    const auto start = [&](int episode) {
      const std::string name = fmt::format(R"("episode":"persons/p/episodes/{}")", episode);
      return fmt::format(R"({},"leaseToken":"{}")", name,
                         Send("PersonService/StartEpisode",
                              "{" + name + R"(,"worker":"w","inputText":"Hello"})", "leaseToken"));
    };
    const std::string first = "{" + start(1);
    const std::string capability = first + R"(,"capability":"PresentResponse")";
    Send("PersonService/PrepareCapability", capability + "}");
    Write(
        "PersonService/CallCapability",
        capability +
            R"(,"callId":"c","response":{"summary":"Hi.","blocks":[{"markdown":{"text":"x"}}]}})");
    Write("PersonService/Propose",
          first + R"(,"requestId":"p","stateJson":"{\"mood\": 1.50}","reply":"Bye.","next":null})");
    start(2);
    Write("PersonService/CancelEpisode", R"({"episode":"persons/p/episodes/2","reason":"Enough"})");
    Note("PersonService/GetPerson", R"({"name":"persons/p"})");
    Note("PersonService/ListEpisodes", R"({"parent":"persons/p"})");
  }

  void Tokens() {
    const auto create = [&] {
      return Send("AdminService/CreateToken",
                  R"({"role":"ROLE_READER","wholeOwner":true,"label":"Viewer"})", "secret");
    };
    const std::string live = create();
    const std::string revoked = create();
    // A secret has its token's id after the prefix.
    Send("AdminService/RevokeToken", fmt::format(R"({{"id":"{}"}})", revoked.substr(4, 16)));
    harness::WriteFile(Kept("live-and-revoked-tokens.txt"), live + "\n" + revoked + "\n");
    Note("AdminService/ListTokens", "{}");
  }

  fault::ShiftedClock clock_;
  Daemon daemon_{{.environment = clock_.environment()}};
  std::vector<std::pair<std::string, std::string>> calls_;
};

TEST(FormatOne, DISABLED_Make) { Maker().Keep(); }

}  // namespace
}  // namespace present::e2e
