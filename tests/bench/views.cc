// Large results, and main views with much hidden between their entries.

#include <fmt/core.h>

#include "present/v1/session.pb.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"
#include "tests/fuzz/awkward.h"

namespace present::bench {
namespace {

void Start(const client::Client& client, const std::string& turn) {
  v1::StartTurnRequest start;
  start.set_turn(turn);
  Require(client.Call<v1::StartTurnResponse>(start));
}

std::int64_t Append(const client::Client& client, const std::string& turn,
                    const std::string& json) {
  v1::AppendAnalyticsRequest request;
  request.set_turn(turn);
  request.set_messages_json(json);
  return Require(client.Call<v1::AppendAnalyticsResponse>(std::move(request))).sequence();
}

std::string ResultOf(int rows) {
  std::string json = R"({"systemMessage":{"data":{"result":{"name":"orders","data":[)";
  for (int i = 0; i < rows; ++i) {
    json += fmt::format(
        R"({}{{"id":"{}","customer":"Customer {}","city":"深圳","day":"2026-03-{:02}","total":"{}.{:02}","note":null}})",
        i == 0 ? "" : ",", 900'000'000 + i, i % 977, 1 + i % 28, i * 7 % 9000, i % 100);
  }
  return json + "]}}}}";
}

struct ResultCost {
  double in;
  double out;
  double csv;
  double megabytes;
};

ResultCost CostOfResult(int rows) {
  const Server server;
  const client::Client client = server.daemon().Connect();
  const std::string turn = "sessions/s/turns/t";
  const std::string json = ResultOf(rows);
  Start(client, turn);
  const double idle = server.daemon().PeakMegabytes();
  v1::ListRowsRequest request;
  request.set_parent(turn);
  request.set_sequence(Append(client, turn, json));
  const auto page_out = [&] {
    int count = 0;
    Require(client.ForEachPage<v1::ListRowsResponse>(request, [&](const auto& page) {
      count += page.rows_size();
      return true;
    }));
    Require(count == rows, "every row is paged");
  };
  page_out();
  const double megabytes = server.daemon().PeakMegabytes() - idle;
  const harness::Command csv{{harness::BuildPath("bin/presentctl"), "--data-dir",
                              server.daemon().data_dir(), "csv", turn, "2"}};
  return {MedianMilliseconds(5, [&] { Append(client, turn, json); }),
          MedianMilliseconds(5, page_out), MedianMilliseconds(3, [&] { OutputOf(csv); }),
          megabytes};
}

// A call's time, and how far it raises a new daemon's peak memory.
void MeasureLargestCall(const std::string& what, std::string json, std::string_view refusal,
                        Report& report) {
  const Server server;
  const client::Client client = server.daemon().Connect();
  Start(client, fuzz::kTurn);
  const fuzz::Call call = fuzz::AppendAnalytics(std::move(json));
  const double idle = server.daemon().PeakMegabytes();
  fuzz::Answer answer;
  const double time = Milliseconds([&] { answer = call(client); });
  Require(answer.accepted == refusal.empty() && answer.text.find(refusal) != std::string::npos,
          "another answer than: " + answer.text);
  report.Figure(what + ", MiB", server.daemon().PeakMegabytes() - idle);
  report.Figure(what + ", ms", time);
}

// A Session of 100 answers, with this many thoughts before each.
v1::ListEntriesRequest Fill(const client::Client& client, int hidden) {
  v1::ListEntriesRequest request;
  request.set_parent(fmt::format("sessions/hidden{}", hidden));
  const std::string turn = request.parent() + "/turns/t";
  Start(client, turn);
  std::string json;
  for (int i = 0; i < hidden; ++i) {
    json +=
        R"({"systemMessage":{"text":{"textType":"THOUGHT","parts":["Checking","One more join."]}}})";
  }
  json += R"({"systemMessage":{"text":{"parts":["Sales rose by 3.8% on the year."]}}})";
  for (int i = 0; i < 100; ++i) Append(client, turn, json);
  return request;
}

}  // namespace

void MeasureViews(Report& report) {
  const ResultCost large = CostOfResult(50'000);
  const ResultCost small = CostOfResult(5'000);
  const Target proportional{Target::kAtMost, 15};
  report.Section("A result of six columns", "50,000 rows", "5,000 rows");
  report.Compare("AppendAnalytics, ms", large.in, small.in, proportional);
  report.Compare("ListRows, every page, ms", large.out, small.out, proportional);
  report.Compare("presentctl csv, ms", large.csv, small.csv, proportional);
  report.Compare("Growth of the daemon's peak memory, MiB", large.megabytes, small.megabytes,
                 proportional);

  report.Section("The largest calls of AppendAnalytics");
  MeasureLargestCall("240,000 rows", ResultOf(240'000), "", report);
  MeasureLargestCall("2,000,000 digits, refused once parsed",
                     R"({"a":[)" + fuzz::Copies("1,", 1'999'997) + "1]}", "the message is over",
                     report);
  MeasureLargestCall("32 MiB of digits, refused",
                     R"({"a":[)" + fuzz::Copies("1,1,1,1,1,1,1,1,", 2'097'000) + "1]}",
                     "2000000 values", report);

  const Server server;
  const client::Client client = server.daemon().Connect();
  const std::array requests{Fill(client, 1000), Fill(client, 0)};
  std::array<Samples, 2> times;
  for (std::size_t i = 0; i < 400; ++i) {
    times[i % 2].push_back(Milliseconds([&] {
      Require(Require(client.Call<v1::ListEntriesResponse>(requests[i % 2])).entries_size() == 100,
              "the page is full");
    }));
  }
  report.Section("A page of 100 entries of the main view", "1,000 hidden between", "none");
  report.Compare("ListEntries, ms", Median(times[0]), Median(times[1]), Target{Target::kAtMost, 2});
}

}  // namespace present::bench
