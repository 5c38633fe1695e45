// Times through the other interfaces, with the C++ client on the socket.

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>

#include "daemon/json/text.h"
#include "present/v1/person.pb.h"
#include "present/v1/session.pb.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {
namespace {

constexpr int kResponses = 2000;
constexpr int kEntries = kResponses + 1;
constexpr int kRepeats = 5;
constexpr char kSession[] = "sessions/s";
constexpr char kTurn[] = "sessions/s/turns/1";

double PerSecond(int count, double milliseconds) { return count * 1000 / milliseconds; }

// Fills the Session while a watcher notes when each response reaches it.
void MeasureWatch(const client::Client& client, const std::string& arguments, Report& report) {
  v1::StartTurnRequest start;
  start.set_turn(kTurn);
  Require(client.Call<v1::StartTurnResponse>(start));

  std::vector<Clock::time_point> sent;
  std::vector<Clock::time_point> seen;
  std::promise<absl::Status> watched;
  const std::jthread watcher([&](std::stop_token stop) {
    v1::WatchRequest request;
    request.set_parent(kSession);
    request.set_after_sequence(1);
    const auto note = [&](const v1::WatchResponse& message) {
      seen.insert(seen.end(), message.entries_size(), Clock::now());
      return seen.size() < kResponses;
    };
    watched.set_value(client.Watch(request, {.on_message = note, .stop = std::move(stop)}));
  });
  v1::PublishRequest publish;
  publish.set_turn(kTurn);
  publish.set_arguments_json(arguments);
  for (int i = 0; i < kResponses; ++i) {
    publish.set_call_id(std::to_string(i));
    sent.push_back(Clock::now());
    Require(Require(client.Call<v1::PublishResponse>(publish)).accepted(), "a publication");
  }
  std::future<absl::Status> end = watched.get_future();
  Require(end.wait_for(harness::kPatience) == std::future_status::ready, "the watch to catch up");
  Require(end.get());

  Samples delays(kResponses);
  for (int i = 0; i < kResponses; ++i) {
    delays[i] = std::chrono::duration<double, std::milli>(seen.at(i) - sent[i]).count();
  }
  std::sort(delays.begin(), delays.end());
  report.Figure("from a Publish call to its watcher, median ms", Median(delays));
  report.Figure("from a Publish call to its watcher, 99th percentile ms",
                delays[kResponses * 99 / 100]);
}

double ReplayRate(const client::Client& client, v1::Form form) {
  v1::ListEntriesRequest request;
  request.set_parent(kSession);
  request.set_form(form);
  request.set_page_size(1000);
  return PerSecond(kEntries, MedianMilliseconds(kRepeats, [&] {
                     int count = 0;
                     Require(client.ForEachPage<v1::ListEntriesResponse>(
                         request, [&](const v1::ListEntriesResponse& page) {
                           count += page.entries_size();
                           return true;
                         }));
                     Require(count == kEntries, "every entry to be replayed");
                   }));
}

double HistoryMilliseconds(const client::Client& client) {
  v1::GetHistoryRequest request;
  request.set_parent(kSession);
  return MedianMilliseconds(101, [&] {
    Require(Require(client.Call<v1::GetHistoryResponse>(request)).truncated(), "a full budget");
  });
}

void MeasureArchive(const client::Client& client, Report& report) {
  std::string archive;
  const double export_ms = MedianMilliseconds(kRepeats, [&] {
    archive.clear();
    Require(client.Export(kSession, [&](const v1::ExportResponse& piece) {
      archive += piece.jsonl();
      return absl::OkStatus();
    }));
  });
  const double import_ms = MedianMilliseconds(kRepeats, [&] {
    std::string_view rest = archive;
    const auto imported = Require(client.Import("sessions/" + client::NewId(), [&] {
      std::string piece(json::Head(rest, 256 << 10));
      rest.remove_prefix(piece.size());
      return piece;
    }));
    Require(imported.entry_count() == kEntries, "every entry to be imported");
  });
  report.Figure("Export, entries/s", PerSecond(kEntries, export_ms));
  report.Figure("Import, entries/s", PerSecond(kEntries, import_ms));
}

double CapabilityMilliseconds(const client::Client& client, const std::string& arguments) {
  v1::StartEpisodeRequest start;
  start.set_episode("persons/p/episodes/1");
  start.set_worker("bench");
  v1::PrepareCapabilityRequest prepare;
  prepare.set_episode(start.episode());
  prepare.set_lease_token(Require(client.Call<v1::StartEpisodeResponse>(start)).lease_token());
  prepare.set_capability("PresentResponse");
  Require(client.Call<v1::PrepareCapabilityResponse>(prepare));

  v1::CallCapabilityRequest call;
  call.set_episode(start.episode());
  call.set_lease_token(prepare.lease_token());
  call.set_capability(prepare.capability());
  constexpr std::string_view kSummary = R"("summary":")";
  int calls = 0;
  return MedianMilliseconds(1001, [&] {
    call.set_call_id(std::to_string(++calls));
    // The same content twice would be a duplicate, which stores no entry.
    call.set_arguments_json(arguments);
    call.mutable_arguments_json()->insert(arguments.find(kSummary) + kSummary.size(),
                                          call.call_id());
    const auto reply = Require(client.Call<v1::CallCapabilityResponse>(call));
    Require(reply.accepted() && !reply.duplicate(), "a new entry for each call");
  });
}

double CommandMilliseconds(const harness::Daemon& daemon, std::vector<std::string> argv,
                           int repeats) {
  argv.insert(argv.begin(),
              {harness::BuildPath("bin/presentctl"), "--data-dir", daemon.data_dir()});
  return MedianMilliseconds(repeats, [&] { OutputOf({argv}); });
}

}  // namespace

void MeasureInterfaces(Report& report) {
  report.Section("A Session of 2,000 × typical.json");
  const Server server;
  const client::Client client = server.daemon().Connect();
  const std::string arguments = harness::ReadFile(CasePath("typical"));
  MeasureWatch(client, arguments, report);
  report.Figure("ListEntries, typed, entries/s", ReplayRate(client, v1::FORM_TYPED));
  report.Figure("ListEntries, JSON, entries/s", ReplayRate(client, v1::FORM_JSON));
  report.Figure("GetHistory of 64 KiB, ms", HistoryMilliseconds(client));
  MeasureArchive(client, report);
  report.Figure("CallCapability, one at a time, ms", CapabilityMilliseconds(client, arguments));
  report.Figure("presentctl validate, start to exit, ms",
                CommandMilliseconds(server.daemon(), {"validate", CasePath("typical")}, 21));
  report.Figure("presentctl replay, all of it drawn, ms",
                CommandMilliseconds(server.daemon(), {"replay", kSession}, kRepeats));
}

}  // namespace present::bench
