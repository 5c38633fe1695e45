#include "tests/bench/methods.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "absl/strings/str_replace.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "daemon/server/http_json.h"
#include "present/v1/admin.pb.h"
#include "present/v1/person.pb.h"
#include "present/v1/session.pb.h"
#include "tests/bench/inputs.h"
#include "tests/bench/measure.h"

namespace present::bench {
namespace {

using client::Client;
using Calls = std::vector<Call>;

constexpr int kTypicalResponses = 2000;
constexpr int kManyRows = 5000;
// The fields that name a run.
constexpr char kTurn[] = R"("turn":"%turn%")";
constexpr char kEpisode[] = R"("episode":"%episode%","leaseToken":"%lease%")";
// What a write to a new run gives.
constexpr char kStored[] = R"("sequence":")";

template <class Reply, class Request>
Reply Send(const Client& client, std::string_view json) {
  Request request;
  Require(request.ParseFromString(Require(server::FromJson(*Request::descriptor(), json))),
          "a request");
  return Require(client.Call<Reply>(request));
}

std::string Quoted(std::string_view text) {
  std::string quoted;
  json::AppendString(quoted, text);
  return quoted;
}

void StartTurn(const Client& client, const std::string& turn) {
  Send<v1::StartTurnResponse, v1::StartTurnRequest>(
      client, fmt::format(R"({{"turn":"{}","abandonAfter":"600s"}})", turn));
}

// Gives the lease, and has the capability prepared.
std::string StartEpisode(const Client& client, const std::string& episode) {
  const auto started = Send<v1::StartEpisodeResponse, v1::StartEpisodeRequest>(
      client, fmt::format(R"({{"episode":"{}","worker":"w"}})", episode));
  Send<v1::PrepareCapabilityResponse, v1::PrepareCapabilityRequest>(
      client, fmt::format(R"({{"episode":"{}","leaseToken":"{}","capability":"PresentResponse"}})",
                          episode, started.lease_token()));
  return started.lease_token();
}

void StoreTurn(const Client& client, const std::string& turn, const std::vector<Input>& inputs) {
  StartTurn(client, turn);
  v1::PublishRequest publish;
  publish.set_turn(turn);
  for (const Input& input : inputs) {
    publish.set_call_id(client::NewId());
    publish.set_arguments_json(input.arguments);
    Require(Require(client.Call<v1::PublishResponse>(publish)).accepted() == input.accepted,
            "the verdict on " + input.name);
  }
  Send<v1::EndTurnResponse, v1::EndTurnRequest>(
      client, fmt::format(R"({{"turn":"{}","outcome":"OUTCOME_COMPLETED"}})", turn));
}

// One result, as a step and as a message of Conversational Analytics.
std::pair<std::string, std::string> ResultOf(int rows) {
  std::string cells;
  std::string data;
  for (int i = 0; i < rows; ++i) {
    const char* comma = i == 0 ? "" : ",";
    cells += fmt::format(R"({}{{"cells":[{{"value":"{}"}},{{"value":"仓库 \"{}\""}},{{}}]}})",
                         comma, i * 37, i % 97);
    data += fmt::format(R"({}{{"n":{},"depot":"仓库 \"{}\"","note":null}})", comma, i * 37, i % 97);
  }
  return {R"({"result":{"columns":[{"name":"n"},{"name":"depot"},{"name":"note"}],"rows":[)" +
              cells + "]}}",
          R"({"systemMessage":{"data":{"result":{"data":[)" + data + "]}}}}"};
}

// clang-format off
void AddReads(Calls& calls) {
  calls.insert(calls.end(), {
    {"AdminService.Backup", "", {"{}"}, "byteCount", "backup %folder%", "✓"},
    {"AdminService.GetStatus", "", {"{}"}, R"("ready":true)", "status", "is ready"},
    {"AdminService.GetCaller", "", {"{}"}, "ROLE_ADMIN", "token show", "admin"},
    {"AdminService.ListOwners", "", {"{}"}, "usage", "owners", "default"},
    {"AdminService.ListPlugins", "", {"{}"}, "timeline", "plugins", "timeline"},
    {"AdminService.ReloadPlugins", "", {"{}"}, "timeline", "plugins reload", "timeline"},
    {"AdminService.ListStuckRuns", "", {R"({"silentFor":"1s"})"}, "sessions/rows", "stuck --silent-for 1s", "sessions/rows"},
    {"AdminService.CreateToken", "", {R"({"role":"ROLE_READER","wholeOwner":true})"}, "secret", "--json token create reader", "secret"},
    {"AdminService.ListTokens", "", {"{}"}, "ROLE_READER", "token list", "reader"},
    {"AdminService.RevokeToken", "", {R"({"id":"%token%"})"}, "{}", "token revoke %token%", "Revoked"},
    {"ContentService.GetTool", "", {R"({"dialect":"DIALECT_OPENAI_STRICT"})"}, "timeline", "tool", "timeline"},
    {"PreviewService.CompileRules", "", {R"({"declarationsJson":"{\"stages\":[{\"id\":\"a\",\"preview\":\"text\"}],\"tools\":[]}"})"}, "stageId"},
    {"SessionService.GetSession", "", {R"({"name":"sessions/typical"})"}, "lastSequence"},
    {"SessionService.ListSessions", "", {"{}"}, "sessions/typical", "list sessions", "sessions/typical"},
    {"SessionService.GetTurn", "", {R"({"name":"sessions/typical/turns/1"})"}, "COMPLETED"},
    {"SessionService.ListTurns", "", {R"({"parent":"sessions/typical"})"}, "COMPLETED", "list sessions/typical", "completed"},
    {"PersonService.SearchCapabilities", "", {R"({"query":"present"})"}, "PresentResponse"},
    {"PersonService.GetPerson", "", {R"({"name":"persons/p"})"}, "lastSequence"},
    {"PersonService.ListPersons", "", {"{}"}, "persons/p", "list persons", "persons/p"},
    {"PersonService.GetEpisode", "", {R"({"name":"persons/p/episodes/1"})"}, "RUN_STATUS"},
    {"PersonService.ListEpisodes", "", {R"({"parent":"persons/p"})"}, "episodes/1", "list persons/p", "episodes/1"},
    {"ReplayService.ListRows", "5,000", {R"({"parent":"sessions/rows","sequence":2,"pageSize":5000})"}, "184963", "csv sessions/rows 2", "184963"},
    {"ReplayService.Search", "no hit in one Session", {R"({"parent":"sessions/varied","query":"zeppelin"})"}, "{}", "search zeppelin sessions/varied", "Nothing found"},
    {"ReplayService.Search", "everywhere", {R"({"query":"THE"})"}, "snippet", "search THE", "sessions/"},
  });
  for (const std::string name : {"varied", "typical"}) {
    const std::string session = "sessions/" + name;
    for (const std::string form : {"JSON", "TYPED"}) {
      const std::string what = name + (form == "JSON" ? "" : ", typed");
      const std::string flag = form == "JSON" ? "--json " : "";
      const std::string content = form == "JSON" ? R"("responseJson")" : R"("blocks":)";
      calls.insert(calls.end(), {
        {"ReplayService.ListEntries", what + ", 100", {fmt::format(R"({{"parent":"{}","form":"FORM_{}"}})", session, form)}, content, fmt::format("{}replay --last 100 {}", flag, session), session},
        {"ReplayService.Watch", what + ", all", {fmt::format(R"({{"parent":"{}/turns/1","form":"FORM_{}"}})", session, form)}, content, fmt::format("{}watch {}/turns/1", flag, session), session},
      });
    }
    calls.insert(calls.end(), {
      {"ReplayService.GetHistory", name, {R"({"parent":")" + session + "\"}"}, "assistant", "history " + session, "assistant"},
      {"ArchiveService.Export", name, {R"({"name":")" + session + "\"}"}, "entriesSent", "export " + session, R"("record":"end")"},
    });
  }
}

void AddWrites(Calls& calls) {
  calls.insert(calls.end(), {
    {"SessionService.StartTurn", "", {R"({"turn":"sessions/%id%/turns/1","userText":"库存？"})"}, kStored},
    {"SessionService.KeepTurnAlive", "", {R"({"turn":"%turn%"})"}, "expireTime"},
    {"SessionService.EndTurn", "", {R"({"turn":"%turn%","outcome":"OUTCOME_COMPLETED"})"}, kStored},
    {"SessionService.UpdateSession", "", {R"({"name":"%session%","title":"库存"})"}, "库存"},
    {"SessionService.DeleteSession", "", {R"({"name":"%session%"})"}, "{}", "delete --yes %session%", "Deleted"},
    {"PersonService.StartEpisode", "", {R"({"episode":"persons/%id%/episodes/1","worker":"w"})"}, "leaseToken"},
    {"PersonService.RenewLease", "", {fmt::format("{{{}}}", kEpisode)}, "leaseExpireTime"},
    {"PersonService.PrepareCapability", "", {fmt::format(R"({{{},"capability":"PresentResponse"}})", kEpisode)}, "schemaJson"},
    {"PersonService.CancelEpisode", "", {R"({"episode":"%episode%"})"}, kStored},
    {"PersonService.FailEpisode", "", {fmt::format(R"({{{},"reason":"No data"}})", kEpisode)}, kStored},
    {"PersonService.DeletePerson", "", {R"({"name":"%person%"})"}, "{}", "delete --yes %person%", "Deleted"},
  });
  for (const int rows : {10, kManyRows}) {
    const std::string size = rows == kManyRows ? "large" : "small";
    const auto [step, message] = ResultOf(rows);
    const std::string value = Quoted(message);
    const std::string text = Quoted(json::Head(message, 16'000));
    calls.push_back({"PersonService.Propose", size, {fmt::format(R"({{{},"requestId":"r","stateJson":{},"reply":"好","next":null}})", kEpisode, value)}, R"("committed":true)"});
    for (const std::string service : {"SessionService", "PersonService"}) {
      const bool in_turn = service == "SessionService";
      const auto with = [&](const char* fields, const std::string& last) {
        return fmt::format(R"({{{},"requestId":"r",{}{}}})", in_turn ? kTurn : kEpisode, fields, last);
      };
      calls.insert(calls.end(), {
        {service + ".AppendText", size, {with(R"("kind":"KIND_THOUGHT","text":)", text)}, kStored},
        {service + ".AppendData", size, {with(R"("text":"Stock","dataJson":)", value)}, kStored},
        {service + ".AppendWork", size, {with(R"("steps":[)", step + "]")}, kStored},
        {service + ".AppendAnalytics", size, {with(R"("messagesJson":)", value)}, kStored, in_turn ? "analytics --turn %turn%" : "", "depot", message},
      });
    }
  }
}

// `typed` is the input as a Response, or empty to send its text.
void AddResponse(Calls& calls, const Input& input, const std::string& typed) {
  const std::string what = input.name + (typed.empty() ? "" : ", typed");
  const std::string content = typed.empty() ? R"("argumentsJson":)" + Quoted(input.arguments) : R"("response":)" + typed;
  const std::string verdict = input.accepted ? R"("accepted":true)" : R"("violations":)";
  const auto command = [&](const char* text) { return typed.empty() ? text : ""; };
  calls.insert(calls.end(), {
    {"ContentService.Validate", what, {"{" + content + "}"}, verdict, command("validate"), input.accepted ? "Accepted" : "✗", input.arguments},
    {"SessionService.Publish", what, {fmt::format(R"({{{},"callId":"c",{}}})", kTurn, content)}, verdict, command("publish --turn %turn%"), input.accepted ? "✓" : "✗", input.arguments},
    {"PersonService.CallCapability", what, {fmt::format(R"({{{},"capability":"PresentResponse","callId":"c",{}}})", kEpisode, content)}, verdict},
  });
  if (input.accepted) calls.push_back({"ContentService.Render", what, {"{" + content + "}"}, "markdown"});
}
// clang-format on

void AddResponses(const Client& client, const std::vector<Input>& inputs, Calls& calls) {
  const auto stored = Send<v1::ListEntriesResponse, v1::ListEntriesRequest>(
      client, R"({"parent":"sessions/varied","afterSequence":1})");
  int next = 0;
  for (const Input& input : inputs) {
    AddResponse(calls, input, "");
    if (input.accepted) AddResponse(calls, input, JsonOf(stored.entries().at(next++).response()));
  }
}

Call PreviewOf(const Input& input) {
  Call call{"PreviewService.Stream", input.name, {}, "DRAFT_KIND_RESPONSE", "preview", "\n[",
            input.arguments};
  call.requests = {
      R"({"start":{"stageId":"a","rulesJson":"[{\"stageId\":\"a\",\"toolId\":\"PresentResponse\"}]"}})",
      R"({"tool":{"name":"PresentResponse"}})"};
  for (std::string_view rest = input.arguments; !rest.empty();) {
    const std::string_view piece = json::Head(rest, 256);
    rest.remove_prefix(piece.size());
    call.requests.push_back(R"({"tool":{"arguments":)" + Quoted(piece) + "}}");
  }
  call.requests.emplace_back(R"({"end":{}})");
  return call;
}

Call ImportOf(const Client& client, const std::string& name) {
  Call call{"ArchiveService.Import",     name,      {}, "entryCount",
            "import --as sessions/%id%", "Imported"};
  Require(client.Export("sessions/" + name, [&](const v1::ExportResponse& piece) {
    const char* as = call.requests.empty() ? R"("name":"sessions/%id%",)" : "";
    call.requests.push_back(fmt::format(R"({{{}"jsonl":{}}})", as, Quoted(piece.jsonl())));
    call.input += piece.jsonl();
    return absl::OkStatus();
  }));
  return call;
}

void RequireEveryMethod(const Calls& calls) {
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  for (const auto& entry :
       std::filesystem::directory_iterator(harness::SourcePath("proto/present/v1"))) {
    const auto* file = pool.FindFileByName("present/v1/" + entry.path().filename().string());
    Require(file != nullptr, entry.path().string() + " to be linked");
    for (int s = 0; s < file->service_count(); ++s) {
      for (int m = 0; m < file->service(s)->method_count(); ++m) {
        const std::string name =
            fmt::format("{}.{}", file->service(s)->name(), file->service(s)->method(m)->name());
        Require(std::ranges::count(calls, name, &Call::method) > 0, "a call of " + name);
      }
    }
  }
}

}  // namespace

std::string JsonOf(const client::Message& message) {
  return Require(server::ToJson(*message.GetDescriptor(), message.SerializeAsString()));
}

std::vector<Call> PrepareCalls(const harness::Daemon& daemon) {
  const Client client = daemon.Connect();
  const std::vector<Input> inputs = GeneratedInputs();
  StoreTurn(client, "sessions/varied/turns/1", inputs);
  StoreTurn(client, "sessions/typical/turns/1",
            {kTypicalResponses, Input{"typical", harness::ReadFile(CasePath("typical"))}});
  StartTurn(client, "sessions/rows/turns/1");
  Send<v1::AppendWorkResponse, v1::AppendWorkRequest>(
      client, R"({"turn":"sessions/rows/turns/1","steps":[)" + ResultOf(kManyRows).first + "]}");
  StartEpisode(client, "persons/p/episodes/1");
  // ListStuckRuns wants runs that have been silent for this long.
  std::this_thread::sleep_for(std::chrono::seconds(1));

  Calls calls;
  AddReads(calls);
  AddWrites(calls);
  AddResponses(client, inputs, calls);
  for (const Input& input : inputs) {
    if (input.accepted) calls.push_back(PreviewOf(input));
  }
  for (const char* name : {"varied", "typical"}) calls.push_back(ImportOf(client, name));
  RequireEveryMethod(calls);
  return calls;
}

Call FillBlanks(const Client& client, Call call) {
  std::string& request = call.requests.front();
  const auto has = [&](const char* blank) { return request.find(blank) != std::string::npos; };
  const std::string id = client::NewId();
  std::map<std::string, std::string> blanks = {{"%id%", id},
                                               {"%session%", "sessions/" + id},
                                               {"%turn%", "sessions/" + id + "/turns/1"},
                                               {"%person%", "persons/" + id},
                                               {"%episode%", "persons/" + id + "/episodes/1"}};
  if (has("%turn%") || has("%session%")) StartTurn(client, blanks["%turn%"]);
  if (has("%episode%") || has("%person%")) {
    blanks["%lease%"] = StartEpisode(client, blanks["%episode%"]);
  }
  if (has("%token%")) {
    blanks["%token%"] = Send<v1::CreateTokenResponse, v1::CreateTokenRequest>(
                            client, R"({"role":"ROLE_READER","wholeOwner":true})")
                            .token()
                            .id();
  }
  absl::StrReplaceAll(blanks, &request);
  absl::StrReplaceAll(blanks, &call.command);
  return call;
}

}  // namespace present::bench
