#include "tests/fault/worker.h"

#include <fmt/core.h>

#include <thread>

#include "client/cpp/preview.h"
#include "present/v1/admin.pb.h"
#include "present/v1/person.pb.h"
#include "present/v1/session.pb.h"
#include "tests/harness/process.h"
#include "tests/harness/require.h"

namespace present::fault {
namespace {

using harness::Require;

template <class Value>
absl::Status Keep(absl::StatusOr<Value> result, Value& value) {
  if (result.ok()) value = *result;
  return result.status();
}

template <class Record>
void MoveAll(std::vector<Record>& from, std::vector<Record>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

}  // namespace

bool IsLost(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
}

absl::StatusOr<Entries> ListAll(const client::Client& client, const std::string& name) {
  v1::ListEntriesRequest request;
  request.set_parent(name);
  request.set_view(v1::VIEW_FULL);
  request.set_form(v1::FORM_JSON);
  request.set_page_size(1000);
  Entries entries;
  absl::Status status = client.ForEachPage<v1::ListEntriesResponse>(request, [&](const auto& page) {
    entries.insert(entries.end(), page.entries().begin(), page.entries().end());
    return true;
  });
  if (!status.ok()) return status;
  return entries;
}

Worker::Worker(client::Client client, Setting setting)
    : client_(std::move(client)),
      setting_(std::move(setting)),
      person_(fmt::format("persons/p{}", setting_.seed / 2)),
      random_(setting_.seed) {}

void Worker::Step() {
  const auto choice = random_() % 20;
  if (choice < 9) return Turn(kSharedSession);
  if (choice < 14) return Episode();
  if (choice < 17) return CopyAndDelete();
  if (choice < 19) return Search();
  Call<v1::ReloadPluginsResponse>(v1::ReloadPluginsRequest());
}

void Worker::Report(History& history) {
  if (commits_ > 0) {
    v1::GetPersonRequest request;
    request.set_name(person_);
    history.state_drifts.push_back(commits_ -
                                   Call<v1::GetPersonResponse>(request).person().state_version());
  }
  MoveAll(record_.writes, history.writes);
  MoveAll(record_.listings, history.listings);
  MoveAll(record_.stale_resumes, history.stale_resumes);
  MoveAll(record_.tokens, history.tokens);
  history.deleted.merge(record_.deleted);
  history.search_hits.merge(record_.search_hits);
}

absl::Status Worker::Persist(const std::function<absl::Status()>& call) {
  const auto deadline = std::chrono::steady_clock::now() + harness::kPatience;
  absl::Status status = call();
  for (; IsLost(status) && std::chrono::steady_clock::now() < deadline; status = call()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  setting_.on_answer();
  return status;
}

template <class Reply, class Request>
Reply Worker::Call(const Request& request) {
  Reply reply;
  Require(Persist([&] { return Keep(client_.CallOnce<Reply>(request), reply); }));
  return reply;
}

template <class Reply, class Request>
Reply Worker::Send(const Request& request, Write write) {
  Reply reply;
  for (int times = OneIn(5) ? 2 : 1; times > 0; --times) {
    const absl::Status status = Persist([&] {
      absl::Status tried = Keep(client_.CallOnce<Reply>(request), reply);
      // A daemon that is away refuses many tries alike.
      if (tried.ok() || write.attempts.empty() || write.attempts.back().code != tried.code()) {
        write.attempts.push_back({tried.code(), reply.sequence(), reply.duplicate()});
      }
      return tried;
    });
    if (!write.reuses_id) Require(status);
  }
  record_.writes.push_back(std::move(write));
  return reply;
}

std::string Worker::NewId() { return fmt::format("{}-{}", setting_.seed, ++count_); }

std::string Worker::NewText() { return setting_.owner + kSaid + NewId(); }

std::string Worker::Arguments(const std::string& summary) {
  const std::array blocks{
      std::string(R"({"type":"checklist","items":[{"task":"Sign the lease"}]})"),
      fmt::format(R"({{"type":"image","url":"{}","alt":"A"}})", setting_.url),
      fmt::format(R"({{"type":"markdown","text":"[A]({}) {}"}})", setting_.url,
                  std::string(random_() % 9000, 'x'))};
  return fmt::format(R"({{"summary":"{}","blocks":[{}]}})", summary, blocks[random_() % 3]);
}

void Worker::Turn(const std::string& session) {
  const Log log{setting_.owner, session};
  const std::string turn = session + "/turns/" + NewId();
  const bool abandons = session == kSharedSession && OneIn(10);
  v1::StartTurnRequest start;
  start.set_turn(turn);
  start.set_user_text(NewText());
  if (abandons) start.mutable_abandon_after()->set_seconds(1);
  Send<v1::StartTurnResponse>(start, {log, turn, {start.user_text()}});
  if (abandons) return;
  if (OneIn(3)) Preview(turn);
  for (auto count = static_cast<int>(random_() % 5); count >= 0; --count) Speak(log, turn, count);
  // A final response ends nothing.
  if (session == kSharedSession && OneIn(10)) return;
  v1::EndTurnRequest end;
  end.set_turn(turn);
  end.set_outcome(static_cast<v1::Outcome>(1 + random_() % 3));
  Send<v1::EndTurnResponse>(end, {log, turn, {}, end.outcome()});
}

void Worker::Speak(const Log& log, const std::string& turn, int number) {
  const std::string id = std::to_string(number);
  const std::string text = NewText();
  if (OneIn(3)) {
    const std::string answer = NewText();
    v1::AppendAnalyticsRequest request;
    request.set_turn(turn);
    request.set_request_id(id);
    request.set_messages_json(
        fmt::format(R"({{"systemMessage":{{"text":{{"textType":2,"parts":["{}"]}}}}}})"
                    R"({{"systemMessage":{{"text":{{"parts":["{}"]}}}}}})",
                    text, answer));
    Send<v1::AppendAnalyticsResponse>(request, {log, turn, {text, answer}});
    return;
  }
  v1::PublishRequest request;
  request.set_turn(turn);
  request.set_call_id(id);
  if (OneIn(5)) {
    // A refusal does not use up the id.
    request.set_arguments_json(fmt::format(R"({{"summary":"{}","blocks":[7]}})", NewText()));
    Require(!Call<v1::PublishResponse>(request).accepted(), "a refusal");
  }
  request.set_arguments_json(Arguments(text));
  Send<v1::PublishResponse>(request, {log, turn, {text}});
  if (!OneIn(5)) return;
  const std::string other = NewText();
  request.set_arguments_json(Arguments(other));
  Send<v1::PublishResponse>(request,
                            {.log = log, .run = turn, .texts = {other}, .reuses_id = true});
}

void Worker::Episode() {
  const Log log{setting_.owner, person_};
  const std::string episode = person_ + "/episodes/" + NewId();
  v1::StartEpisodeRequest start;
  start.set_episode(episode);
  start.set_worker("w");
  start.set_request_id("start");
  start.set_input_text(NewText());
  start.mutable_lease_duration()->set_seconds(3600);
  const auto lease = Send<v1::StartEpisodeResponse>(start, {log, episode, {start.input_text()}});
  record_.tokens.push_back(lease.lease_token());
  const auto leased = [&](auto request) {
    request.set_episode(episode);
    request.set_lease_token(lease.lease_token());
    return request;
  };

  auto prepare = leased(v1::PrepareCapabilityRequest());
  prepare.set_capability("PresentResponse");
  Call<v1::PrepareCapabilityResponse>(prepare);
  const std::string summary = NewText();
  auto call = leased(v1::CallCapabilityRequest());
  call.set_capability(prepare.capability());
  call.set_call_id("call");
  call.set_arguments_json(Arguments(summary));
  Send<v1::CallCapabilityResponse>(call, {log, episode, {summary}});

  if (OneIn(4)) {
    v1::CancelEpisodeRequest cancel;
    cancel.set_episode(episode);
    Send<v1::CancelEpisodeResponse>(cancel, {log, episode, {}, v1::OUTCOME_CANCELLED});
    return;
  }
  auto commit = leased(v1::ProposeRequest());
  commit.set_request_id("commit");
  commit.set_reply(NewText());
  commit.set_state_json(std::to_string(commits_));
  commit.set_expected_state_version(lease.state_version());
  commit.mutable_next()->set_null_value({});
  Send<v1::ProposeResponse>(commit, {log, episode, {commit.reply()}, v1::OUTCOME_COMPLETED});
  ++commits_;
}

void Worker::CopyAndDelete() {
  const Log log{setting_.owner, "sessions/" + NewId()};
  const Log copy{setting_.owner, log.name + "-copy"};
  Turn(log.name);
  Entries entries;
  Require(Persist([&] { return Keep(ListAll(client_, log.name), entries); }));
  std::string archive;
  Require(Persist([&] {
    archive.clear();
    return client_.Export(log.name, [&](const v1::ExportResponse& piece) {
      archive += piece.jsonl();
      return absl::OkStatus();
    });
  }));
  int tries = 0;
  const absl::Status imported = Persist([&] {
    ++tries;
    std::string_view rest = archive;
    const auto next_piece = [&] {
      std::string piece(rest.substr(0, 1500));
      rest.remove_prefix(piece.size());
      return piece;
    };
    return client_.Import(copy.name, next_piece).status();
  });
  if (tries == 1 || !absl::IsAlreadyExists(imported)) Require(imported);
  record_.listings.push_back({.log = copy, .entries = entries});

  v1::DeleteSessionRequest erase;
  erase.set_name(log.name);
  Call<v1::DeleteSessionResponse>(erase);
  Turn(log.name);
  v1::WatchRequest stale;
  stale.set_parent(log.name);
  stale.set_after_cursor(entries.front().cursor());
  record_.stale_resumes.push_back(client_.Watch(stale, {[](const auto&) { return false; }}).code());
  Call<v1::DeleteSessionResponse>(erase);
  record_.deleted.insert(log);
}

void Worker::Preview(const std::string& turn) {
  v1::CallStart start;
  start.set_rules_json(R"([{"stageId":"s"}])");
  start.set_stage_id("s");
  start.set_run(turn);
  client::PreviewStream stream(client_, start);
  stream.Text(kDraftOnly);
  if (const absl::Status status = stream.End(); !IsLost(status)) Require(status);
}

void Worker::Search() {
  v1::SearchRequest request;
  request.set_query(kSaid);
  request.set_page_size(5);
  const auto reply = Call<v1::SearchResponse>(request);
  for (const v1::Hit& hit : reply.hits())
    record_.search_hits.emplace(setting_.owner, hit.snippet());
}

}  // namespace present::fault
