// Every method through every interface, one call at a time, on a new store and on a full one.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "daemon/json/document.h"
#include "daemon/server/http_json.h"
#include "tests/bench/filler.h"
#include "tests/bench/measure.h"
#include "tests/bench/methods.h"
#include "tests/bench/parts.h"
#include "tests/harness/http.h"

namespace present::bench {
namespace {

namespace pb = google::protobuf;
using Owned = std::unique_ptr<pb::Message>;

enum Interface { kGrpc, kBinary, kJson, kSdk, kCommand, kInterfaces };
constexpr std::array<const char*, kInterfaces> kNames = {"gRPC", "Connect", "in JSON", "SDK",
                                                         "presentctl"};

// A call is repeated for about this long, after one that warms it up.
constexpr double kRepeatMs = 40;
constexpr int kMostRepeats = 9;
// The first call is the figure if it takes this long.
constexpr double kOnceMs = 150;
// A call that takes this long through gRPC waits for the store, whatever its interface.
constexpr double kOnlyGrpcMs = 1000;
constexpr int kListed = 10;

Owned New(const pb::Descriptor& type) {
  return Owned(pb::MessageFactory::generated_factory()->GetPrototype(&type)->New());
}

std::string PathOf(const pb::MethodDescriptor& method) {
  return fmt::format("/{}/{}", method.service()->full_name(), method.name());
}

// Makes calls of one daemon. Each is timed from its request in the interface's own form, such as
// a message or a command line, to its last reply in that form.
class Caller {
 public:
  explicit Caller(const harness::Daemon& daemon)
      : daemon_(daemon),
        transport_({.data_dir = daemon.data_dir(), .attempt_timeout = harness::kPatience}),
        sdk_({{"node", harness::SourcePath("client/js/bench/calls.js"), daemon.data_dir()}}) {
    Require(harness::Eventually([&] { return sdk_.out().ends_with('\n') || !sdk_.Running(); }) &&
                sdk_.Running(),
            "the SDK to start: " + sdk_.err());
    to_sdk_.emplace(fmt::format("127.0.0.1:{}", std::stoi(sdk_.out())));
  }

  // The median milliseconds, or 0 if the interface does not offer the call.
  double Measure(const Call& call, Interface interface) {
    const pb::MethodDescriptor& method =
        *pb::DescriptorPool::generated_pool()->FindMethodByName("present.v1." + call.method);
    const bool is_two_way = method.client_streaming() && method.server_streaming();
    if (interface == kCommand ? call.command.empty()
                              : is_two_way && (interface == kBinary || interface == kJson)) {
      return 0;
    }
    const auto once = [&] {
      const Outcome outcome = Make(FillBlanks(client_, call), method, interface);
      const std::string& expected = interface == kCommand ? call.shown : call.expected;
      Require(outcome.text.find(expected) != std::string::npos,
              fmt::format("{} from {} {} through {}, and not {:.300}", expected, call.method,
                          call.variant, kNames[interface], outcome.text));
      return outcome.milliseconds;
    };
    const double first = once();
    if (first > kOnceMs) return first;
    Samples samples(std::clamp(static_cast<int>(kRepeatMs / first) | 1, 1, kMostRepeats));
    std::ranges::generate(samples, once);
    return Median(std::move(samples));
  }

 private:
  struct Outcome {
    double milliseconds;
    // The first reply and the last, in JSON, or what a command has printed.
    std::string text;
  };

  Outcome Make(const Call& call, const pb::MethodDescriptor& method, Interface interface) {
    if (interface == kCommand) return RunCommand(call);
    if (interface == kSdk) return ThroughSdk(call);
    if (interface == kJson) return OverConnect(method, call.requests, {});
    std::vector<Owned> requests;
    for (const std::string& json : call.requests) {
      Require(requests.emplace_back(New(*method.input_type()))
                  ->ParseFromString(Require(server::FromJson(*method.input_type(), json))),
              "a request");
    }
    return interface == kGrpc ? OverGrpc(method, requests) : OverConnect(method, {}, requests);
  }

  Outcome OverGrpc(const pb::MethodDescriptor& method, const std::vector<Owned>& requests) {
    const Owned first = New(*method.output_type());
    Owned last = New(*method.output_type());
    const double milliseconds = Milliseconds([&] {
      if (!method.client_streaming() && !method.server_streaming()) {
        return Require(transport_.Call(*requests[0], *first, harness::kPatience));
      }
      client::Stream stream(transport_, PathOf(method));
      for (const Owned& request : requests) stream.Write(*request);
      stream.CloseWrites();
      if (stream.Read(*first)) {
        for (Owned next = New(*method.output_type()); stream.Read(*next);) next.swap(last);
      }
      Require(stream.Finish());
    });
    return {milliseconds, JsonOf(*first) + (last->ByteSizeLong() > 0 ? JsonOf(*last) : "")};
  }

  // Takes the requests in JSON or as messages.
  Outcome OverConnect(const pb::MethodDescriptor& method, std::vector<std::string> bodies,
                      const std::vector<Owned>& messages) {
    const bool in_json = messages.empty();
    const bool streams = method.client_streaming() || method.server_streaming();
    const harness::Headers headers = {
        {"authorization", "Bearer " + daemon_.token()},
        {"content-type",
         fmt::format("application/{}{}", streams ? "connect+" : "", in_json ? "json" : "proto")}};
    const Owned reply = New(*method.output_type());
    std::vector<std::string> ends;
    const auto take = [&](std::string bytes) {
      Require(in_json ? json::Document::Parse(bytes).ok() : reply->ParseFromString(bytes),
              "a reply that parses");
      if (ends.size() == 2) ends.pop_back();
      ends.push_back(std::move(bytes));
    };
    const double milliseconds = Milliseconds([&] {
      for (const Owned& message : messages) bodies.push_back(message->SerializeAsString());
      std::string body;
      for (const std::string& one : bodies) body += streams ? harness::Envelope(one) : one;
      harness::HttpReply head =
          http_.Fetch(harness::HttpRequest("POST", PathOf(method), headers, body));
      if (head.status != 200) Require(false, "a reply, and not " + head.body);
      if (!streams) return take(std::move(head.body));
      Require(head.body.empty(), "a reply, and not " + head.body);
      // The daemon sends one envelope in each chunk.
      while (const std::optional<std::string> chunk = http_.ReceiveChunk()) {
        chunk->front() == 0 ? take(chunk->substr(5))
                            : Require(chunk->substr(5) == "{}", "a good end, and not " + *chunk);
      }
    });
    std::string text;
    for (const std::string& end : ends) {
      text += in_json ? end : Require(server::ToJson(*method.output_type(), end));
    }
    return {milliseconds, text};
  }

  Outcome ThroughSdk(const Call& call) {
    const harness::HttpReply reply = to_sdk_->Fetch(harness::HttpRequest(
        "POST", "/" + call.method, {}, "[" + absl::StrJoin(call.requests, ",") + "]"));
    Require(reply.status == 200, "a reply through the SDK, and not " + reply.body.substr(0, 300));
    return {std::stod(reply.headers.at("milliseconds")), reply.body};
  }

  Outcome RunCommand(const Call& call) {
    const harness::TempDir folder(harness::BuildPath(""));
    harness::Command command{
        absl::StrSplit(absl::StrReplaceAll(call.command, {{"%folder%", folder.path().string()}}),
                       ' '),
        {{"PRESENTD_DATA_DIR", daemon_.data_dir()}},
        call.input};
    command.argv.insert(command.argv.begin(), harness::BuildPath("bin/presentctl"));
    harness::Exit exit;
    const double milliseconds = Milliseconds([&] { exit = harness::Run(command); });
    Require(exit.status == (call.shown == "✗" ? 1 : 0),
            fmt::format("{} to end as it should: {}", call.command, exit.err));
    return {milliseconds, exit.out + exit.err};
  }

  const harness::Daemon& daemon_;
  const client::Client client_ = daemon_.Connect();
  client::Transport transport_;
  harness::HttpClient http_{daemon_.http_address()};
  harness::Process sdk_;
  std::optional<harness::HttpClient> to_sdk_;
};

struct Figure {
  std::string call;
  Interface interface;
  double milliseconds;
};

// Prints a table, and gives its figures in its order.
std::vector<Figure> MeasureStore(const char* title, int entries) {
  const Server server;
  if (entries > 0) Fill(server.daemon(), entries);
  const std::vector<Call> calls = PrepareCalls(server.daemon());
  Caller caller(server.daemon());
  fmt::print("\n{:<52}", title);
  for (const char* name : kNames) fmt::print("{:>11}", name);
  std::vector<Figure> figures;
  for (const Call& call : calls) {
    const std::string name = absl::StrReplaceAll(call.method, {{"Service", ""}}) +
                             (call.variant.empty() ? "" : ", " + call.variant);
    fmt::print("\n  {:<50}", name);
    bool is_skipped = false;
    for (const Interface interface : {kGrpc, kBinary, kJson, kSdk, kCommand}) {
      const double milliseconds = is_skipped ? 0 : caller.Measure(call, interface);
      is_skipped |= interface == kGrpc && milliseconds > kOnlyGrpcMs;
      figures.push_back({name, interface, milliseconds});
      fmt::print("{:>11}", milliseconds > 0 ? fmt::format("{:.2f}", milliseconds) : "");
    }
    std::fflush(stdout);
  }
  fmt::print("\n");
  return figures;
}

}  // namespace

void MeasureInterfaces(Report& report) {
  const std::vector<Figure> empty = MeasureStore("On an empty store, ms", 0);
  const std::vector<Figure> full = MeasureStore("On a million entries, ms", 1'000'000);
  // Lists the calls with the highest scores, each through the interface that gives it that.
  const auto list = [&](const char* title, const std::function<double(std::size_t)>& score) {
    std::vector<std::size_t> worst;
    for (std::size_t row = 0; row < full.size(); row += kInterfaces) {
      worst.push_back(row);
      for (std::size_t i = row; i < row + kInterfaces; ++i) {
        if (score(i) > score(worst.back())) worst.back() = i;
      }
    }
    std::ranges::sort(worst, std::greater(), score);
    report.Section(title, "1,000,000", "empty");
    for (const std::size_t i : std::span(worst).first(kListed)) {
      report.Compare(fmt::format("{} ({})", full[i].call, kNames[full[i].interface]),
                     full[i].milliseconds, empty[i].milliseconds);
    }
  };
  list("What grows most with the store, ms", [&](std::size_t i) {
    return full[i].interface == kGrpc ? full[i].milliseconds / empty[i].milliseconds : 0;
  });
  list("The slowest calls, ms", [&](std::size_t i) { return full[i].milliseconds; });
}

}  // namespace present::bench
