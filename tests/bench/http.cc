// Publish and replay over Connect, in JSON and in binary, beside gRPC.

#include "tests/harness/http.h"

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include <array>
#include <deque>
#include <future>

#include "daemon/json/document.h"
#include "daemon/json/writer.h"
#include "daemon/server/http_json.h"
#include "present/v1/session.pb.h"
#include "tests/bench/load.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {
namespace {

using std::chrono::seconds;

constexpr int kRounds = 3;
constexpr int kInFlight = 64;
constexpr int kPageSize = 100;

enum Wire { kGrpc, kBinary, kJson };

std::string TurnOf(int lane) { return fmt::format("sessions/s{}/turns/1", lane); }

// Each lane publishes to a Session of its own. Over HTTP it also has its own connection.
class Traffic {
 public:
  explicit Traffic(const harness::Daemon& daemon)
      : load_(daemon), authorization_("Bearer " + daemon.token()) {
    const client::Client client = daemon.Connect();
    for (int lane = 0; lane < kInFlight; ++lane) {
      v1::StartTurnRequest start;
      start.set_turn(TurnOf(lane));
      Require(client.Call<v1::StartTurnResponse>(start));
      connections_.emplace_back(daemon.http_address());
    }
    v1::PublishRequest content;
    content.set_arguments_json(harness::ReadFile(CasePath("typical")));
    binary_content_ = content.SerializeAsString();
    json::AppendString(json_content_, content.arguments_json());
  }

  // Gives the calls a second.
  double Publish(Wire wire, int lanes) {
    const Clock::time_point start = Clock::now();
    const std::int64_t before = calls_;
    const auto has_time = [end = start + seconds(1)] { return Clock::now() < end; };
    wire == kGrpc ? PublishOverGrpc(lanes, has_time) : PublishOverHttp(wire, lanes, has_time);
    return static_cast<double>(calls_ - before) * 1000 / MillisecondsSince(start);
  }

  // Gives the milliseconds for a page, which the client also parses.
  double Replay(Wire wire, v1::Form form) {
    v1::ListEntriesRequest request;
    request.set_parent("sessions/s0");
    request.set_form(form);
    request.set_page_size(kPageSize);
    const std::string bytes = request.SerializeAsString();
    const std::string call =
        Call(wire, "/present.v1.ReplayService/ListEntries",
             wire == kJson ? Require(server::ToJson(*request.GetDescriptor(), bytes)) : bytes);
    return MedianMilliseconds(100, [&] {
      if (wire == kGrpc) {
        bool is_sent = false;
        load_.Run(1, [&](int) {
          return std::exchange(is_sent, true) ? std::nullopt
                                              : std::optional(Load::Call{&request, &page_});
        });
        return Require(page_.entries_size() == kPageSize, "a full page");
      }
      const std::string body = connections_[0].Fetch(call).body;
      if (wire == kBinary) {
        return Require(page_.ParseFromString(body) && page_.entries_size() == kPageSize,
                       "a full page");
      }
      const json::Document page = Require(json::Document::Parse(body));
      const json::Value* entries = page.root().Find("entries");
      Require(entries != nullptr && entries->children.size() == kPageSize, "a full page");
    });
  }

  // The last that was replayed in binary.
  const v1::ListEntriesResponse& page() const { return page_; }

  std::string NextPublication(Wire wire, int lane) {
    if (wire == kJson) {
      return fmt::format(R"({{"turn":"{}","callId":"{}","argumentsJson":{}}})", TurnOf(lane),
                         ++calls_, json_content_);
    }
    return Addressed(lane).SerializeAsString() + binary_content_;
  }

  std::string Call(Wire wire, std::string_view path, std::string_view body) const {
    return fmt::format(
        "POST {} HTTP/1.1\r\nHost: localhost\r\nAuthorization: {}\r\n"
        "Content-Type: application/{}\r\nContent-Length: {}\r\n\r\n{}",
        path, authorization_, wire == kJson ? "json" : "proto", body.size(), body);
  }

 private:
  const v1::PublishRequest& Addressed(int lane) {
    request_.set_turn(TurnOf(lane));
    request_.set_call_id(std::to_string(++calls_));
    return request_;
  }

  void PublishOverGrpc(int lanes, const std::function<bool()>& has_time) {
    std::vector<std::optional<v1::PublishResponse>> replies(lanes);
    load_.Run(lanes, [&](int lane) -> std::optional<Load::Call> {
      std::optional<v1::PublishResponse>& reply = replies[lane];
      Require(!reply || (reply->accepted() && !reply->duplicate()), "a new entry for each call");
      if (!has_time()) return std::nullopt;
      return Load::Call{&Addressed(lane), &reply.emplace(), binary_content_};
    });
  }

  // Replies come in about the order of their calls, so the lanes are served in turn.
  void PublishOverHttp(Wire wire, int lanes, const std::function<bool()>& has_time) {
    const auto send = [&](int lane) {
      connections_[lane].Send(
          Call(wire, "/present.v1.SessionService/Publish", NextPublication(wire, lane)));
    };
    for (int lane = 0; lane < lanes; ++lane) send(lane);
    v1::PublishResponse reply;
    for (bool again = true; again;) {
      again = has_time();
      for (int lane = 0; lane < lanes; ++lane) {
        const std::string body = connections_[lane].Receive().body;
        Require(wire == kJson
                    ? body.starts_with(R"({"accepted":true)") &&
                          body.find(R"("duplicate")") == std::string::npos
                    : reply.ParseFromString(body) && reply.accepted() && !reply.duplicate(),
                "a new entry for each call");
        if (again) send(lane);
      }
    }
  }

  Load load_;
  std::string authorization_;
  std::deque<harness::HttpClient> connections_;
  std::string binary_content_;
  std::string json_content_;
  v1::PublishRequest request_;
  v1::ListEntriesResponse page_;
  std::int64_t calls_ = 0;
};

// Both sides go between text and serialised bytes, as the method table needs.
void CompareJson(Report& report, Traffic& traffic) {
  namespace util = google::protobuf::util;
  const auto compare = [&](const char* what, const auto& ours, const auto& theirs) {
    report.Compare(what, MedianMilliseconds(101, ours) * 1000,
                   MedianMilliseconds(101, theirs) * 1000);
  };
  report.Section("The JSON mapping, µs", "presentd", "Protobuf");
  const std::string text = traffic.NextPublication(kJson, 0);
  compare(
      "reading a Publish of typical.json",
      [&] { Require(server::FromJson(*v1::PublishRequest::descriptor(), text)); },
      [&] {
        v1::PublishRequest request;
        Require(
            util::JsonStringToMessage(text, &request).ok() && !request.SerializeAsString().empty(),
            "a request");
      });
  for (const v1::Form form : {v1::FORM_JSON, v1::FORM_TYPED}) {
    traffic.Replay(kBinary, form);
    const std::string bytes = traffic.page().SerializeAsString();
    compare(
        form == v1::FORM_JSON ? "writing a page in FORM_JSON" : "writing a page in FORM_TYPED",
        [&] { Require(server::ToJson(*v1::ListEntriesResponse::descriptor(), bytes)); },
        [&] {
          v1::ListEntriesResponse page;
          std::string json;
          Require(page.ParseFromString(bytes) && util::MessageToJsonString(page, &json).ok(),
                  "JSON");
        });
  }
}

// What one writer's largest request costs, and what it costs another caller meanwhile.
void CompareLargestRequest(Report& report) {
  constexpr char kAppendWork[] = "/present.v1.SessionService/AppendWork";
  v1::AppendWorkRequest request;
  request.set_turn(TurnOf(0));
  request.set_request_id("r");
  v1::DataResult& result = *request.add_steps()->mutable_result();
  v1::DataRow row;
  for (int i = 0; i < 10; ++i) {
    result.add_columns()->set_name(std::to_string(i));
    row.add_cells()->set_value("1");
  }
  for (int i = 0; i < 190'000; ++i) *result.add_rows() = row;
  const std::string bytes = request.SerializeAsString();

  struct Cost {
    double milliseconds = 0;
    double longest_wait = 0;
    double megabytes = 0;
  };
  const auto cost = [&](Wire wire, const std::string& body) {
    const Server server;
    const Traffic traffic(server.daemon());
    const std::string call = traffic.Call(wire, kAppendWork, body);
    harness::HttpClient other(server.daemon().http_address());
    Cost cost;
    std::future<double> sent = std::async(std::launch::async, [&] {
      harness::HttpClient writer(server.daemon().http_address());
      return Milliseconds([&] { Require(writer.Fetch(call).status == 200, "a stored result"); });
    });
    const std::string small = traffic.Call(kJson, "/present.v1.AdminService/GetCaller", "{}");
    while (sent.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready) {
      cost.longest_wait =
          std::max(cost.longest_wait,
                   Milliseconds([&] { Require(other.Fetch(small).status == 200, "an answer"); }));
    }
    cost.milliseconds = sent.get();
    cost.megabytes = server.daemon().PeakMegabytes();
    return cost;
  };
  const Cost json = cost(kJson, Require(server::ToJson(*request.GetDescriptor(), bytes)));
  const Cost binary = cost(kBinary, bytes);
  report.Section("AppendWork of 1,900,000 cells over Connect", "JSON", "binary");
  report.Compare("the call, ms", json.milliseconds, binary.milliseconds);
  report.Compare("another caller's longest wait, ms", json.longest_wait, binary.longest_wait);
  report.Compare("the daemon's peak memory, MiB", json.megabytes, binary.megabytes);
}

}  // namespace

void MeasureHttp(Report& report) {
  const Server server;
  Traffic traffic(server.daemon());
  struct Row {
    const char* what;
    std::function<double(Wire)> measure;
    std::array<Samples, 3> samples;
  };
  std::array<Row, 4> rows = {{
      {"Publish, 64 in flight, calls/s",
       [&](Wire wire) { return traffic.Publish(wire, kInFlight); }},
      {"Publish, one at a time, calls/s", [&](Wire wire) { return traffic.Publish(wire, 1); }},
      {"100 entries in FORM_JSON, ms",
       [&](Wire wire) { return traffic.Replay(wire, v1::FORM_JSON); }},
      {"100 entries in FORM_TYPED, ms",
       [&](Wire wire) { return traffic.Replay(wire, v1::FORM_TYPED); }},
  }};
  for (int round = 0; round < kRounds; ++round) {
    for (Row& row : rows) {
      for (const Wire wire : {kGrpc, kBinary, kJson})
        row.samples[wire].push_back(row.measure(wire));
    }
  }
  for (const Wire wire : {kBinary, kJson}) {
    report.Section(
        wire == kJson ? "Connect in JSON, typical.json" : "Connect in binary, typical.json",
        "Connect", "gRPC");
    for (const Row& row : rows) {
      report.Compare(row.what, Median(row.samples[wire]), Median(row.samples[kGrpc]));
    }
  }
  CompareJson(report, traffic);
  CompareLargestRequest(report);
}

}  // namespace present::bench
