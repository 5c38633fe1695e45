// The target of requests: Connect's framing, and the two codecs under it.
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <deque>

#include "daemon/json/document.h"
#include "daemon/server/http_connect.h"
#include "daemon/server/http_json.h"
#include "daemon/server/wire.h"
#include "present/v1/admin.pb.h"
#include "present/v1/archive.pb.h"
#include "present/v1/person.pb.h"
#include "present/v1/replay.pb.h"
#include "present/v1/session.pb.h"
#include "tests/fuzz/targets.h"

namespace present::fuzz {
namespace {

namespace pb = google::protobuf;
using Requests = std::vector<std::string>;

constexpr std::size_t kMaxRequest = 2000;

template <class Request>
const pb::MethodDescriptor* MethodOf(const char* name) {
  return Request::descriptor()->file()->service(0)->FindMethodByName(name);
}

// Between them they have every shape, and every kind of field.
const pb::MethodDescriptor& ChosenMethod(unsigned char choice) {
  static const std::array methods = {
      MethodOf<v1::PublishRequest>("Publish"),     MethodOf<v1::AppendWorkRequest>("AppendWork"),
      MethodOf<v1::StartTurnRequest>("StartTurn"), MethodOf<v1::ProposeRequest>("Propose"),
      MethodOf<v1::WatchRequest>("Watch"),         MethodOf<v1::ImportRequest>("Import"),
      MethodOf<v1::BackupRequest>("Backup"),       MethodOf<v1::GetStatusRequest>("GetStatus")};
  return *methods.at(choice % methods.size());
}

std::unique_ptr<pb::Message> New(const pb::Descriptor& type) {
  return std::unique_ptr<pb::Message>(
      pb::MessageFactory::generated_factory()->GetPrototype(&type)->New());
}

void CheckEqual(const pb::Message& first, const pb::Message& second, std::string_view property) {
  pb::util::DefaultFieldComparator comparator;
  comparator.set_treat_nan_as_equal(true);
  pb::util::MessageDifferencer differencer;
  differencer.set_field_comparator(&comparator);
  if (!differencer.Compare(first, second)) {
    Check(false, property, first.DebugString() + "\n" + second.DebugString());
  }
}

void CheckBinary(const pb::Descriptor& type, const std::string& bytes) {
  const auto ours = New(type);
  const auto theirs = New(type);
  const absl::Status status = server::Parse(bytes, *ours);
  if (!theirs->ParseFromString(bytes)) return CheckRefusal(status);
  Check(status.ok(), "what Protobuf parses is parsed", status.ToString());
  CheckEqual(*ours, *theirs, "it is parsed as Protobuf parses it");
}

bool CheckJson(const pb::Descriptor& type, std::string_view text) {
  const absl::StatusOr<std::string> bytes = server::FromJson(type, text);
  if (!bytes.ok()) {
    CheckRefusal(bytes.status());
    return false;
  }
  const auto message = New(type);
  Check(message->ParseFromString(*bytes), "JSON becomes a valid message");
  const std::string written = server::ToJson(type, *bytes).value();
  const absl::StatusOr<std::string> read = server::FromJson(type, written);
  const auto again = New(type);
  Check(read.ok() && again->ParseFromString(*read), "we read the JSON that we write", written);
  CheckEqual(*again, *message, "JSON loses nothing");
  again->Clear();
  Check(pb::util::JsonStringToMessage(written, again.get()).ok(), "Protobuf reads it too", written);
  return true;
}

struct Envelope {
  char flags;
  std::string message;
};

// Nothing unless `bytes` are whole envelopes.
std::optional<std::vector<Envelope>> Envelopes(std::string_view bytes) {
  std::vector<Envelope> envelopes;
  while (!bytes.empty()) {
    if (bytes.size() < 5) return std::nullopt;
    std::size_t size = 0;
    for (const char c : bytes.substr(1, 4)) size = size * 256 + static_cast<unsigned char>(c);
    if (bytes.size() - 5 < size) return std::nullopt;
    envelopes.push_back({bytes[0], std::string(bytes.substr(5, size))});
    bytes.remove_prefix(5 + size);
  }
  return envelopes;
}

// The requests in a body, if the protocol allows it.
std::optional<Requests> Framed(const pb::MethodDescriptor& types, std::string_view body) {
  const bool streams = types.client_streaming() || types.server_streaming();
  const auto envelopes = streams ? Envelopes(body) : std::vector<Envelope>{{0, std::string(body)}};
  if (!envelopes || (!types.client_streaming() && envelopes->size() != 1)) return std::nullopt;
  Requests requests;
  for (const auto& [flags, message] : *envelopes) {
    if (flags != 0 || message.size() > kMaxRequest) return std::nullopt;
    requests.push_back(message);
  }
  return requests;
}

// Admits everyone, and holds requests to their size.
class OpenGate final : public server::Gate {
  struct OpenPass final : server::Pass {
    void Admit(const server::Arrival&, Next next) override { next(absl::OkStatus()); }
    void Take(std::size_t bytes, Next next) override {
      next(bytes > kMaxRequest ? absl::ResourceExhaustedError("too large") : absl::OkStatus());
    }
    const access::Bearer& caller() const override { return bearer; }
    void Finish(const absl::Status&) override {}

    access::Bearer bearer;
  };

  std::shared_ptr<server::Pass> Open(const server::Method&, server::Visitor&) override {
    return std::make_shared<OpenPass>();
  }
  void Review() override {}
  void Stop() override {}
};

// A method of any shape, which keeps its requests and has nothing to say.
struct Recorder final : server::ByteSource, server::ByteSink {
  void Next(run::Done<std::optional<run::SharedBytes>> done) override {
    done(std::optional<run::SharedBytes>());
  }
  void Add(std::string_view request, std::function<void(absl::Status)> done) override {
    requests.emplace_back(request);
    done(absl::OkStatus());
  }
  void Finish(run::Done<std::string> done) override { done(std::string()); }

  Requests requests;
};

server::Method Recording(const pb::MethodDescriptor& types,
                         const std::shared_ptr<Recorder>& recorder) {
  server::Method method{.max_request_bytes = kMaxRequest};
  if (types.client_streaming()) {
    method.sink = [recorder](const access::Bearer&) { return recorder; };
  } else if (types.server_streaming()) {
    method.source = [recorder](const access::Bearer&, std::string_view request) {
      recorder->requests.emplace_back(request);
      return std::shared_ptr<server::ByteSource>(recorder);
    };
  } else {
    method.unary = [recorder](const access::Bearer&, std::string_view request, auto done) {
      recorder->requests.emplace_back(request);
      recorder->Finish(done);
    };
  }
  return method;
}

// Leads an exchange as the server does, and gives the body of its response.
std::string Lead(server::Exchange& exchange, const server::HttpRequest& request,
                 const std::vector<std::string_view>& pieces, absl::Status& outcome) {
  std::deque<absl::AnyInvocable<void()>> posted;
  exchange.post = [&](absl::AnyInvocable<void()> task) { posted.push_back(std::move(task)); };
  int answers = 0;
  const auto note = [&](const absl::Status& status) {
    outcome = status;
    ++answers;
  };
  const auto settle = [&] {
    for (; !posted.empty(); posted.pop_front()) posted.front()();
    Check(std::exchange(answers, 0) == 1, "each step is answered once");
  };
  exchange.Begin(request, note);
  settle();
  for (const std::string_view piece : pieces) {
    if (!outcome.ok()) break;
    exchange.Add(piece, note);
    settle();
  }
  if (!outcome.ok()) return exchange.Carry(outcome).body;
  std::string body;
  server::HttpResponse part{.has_more = true};
  while (part.has_more) {
    exchange.Next([&](server::Exchange::Message message) {
      note(message.status());
      part = exchange.Carry(std::move(message));
    });
    settle();
    body += part.body;
  }
  return body;
}

// The requests that reach the method, if the call succeeds.
std::optional<Requests> Post(const pb::MethodDescriptor& types, bool in_json,
                             const std::vector<std::string_view>& pieces) {
  const auto recorder = std::make_shared<Recorder>();
  const server::Method method = Recording(types, recorder);
  const std::string type = std::string(method.unary ? "application/" : "application/connect+") +
                           (in_json ? "json" : "proto");
  const server::HttpRequest request{.method = "POST", .headers = {{"Content-Type", type}}};
  OpenGate gate;
  server::ArrivingBytes arriving;
  // No input is long enough to go to a worker.
  store::Workers workers(0);
  const std::shared_ptr<server::Exchange> exchange =
      RouteConnect(request, {method, types, workers}, gate, arriving).exchange;
  absl::Status outcome;
  std::string end = Lead(*exchange, request, pieces, outcome);
  if (!method.unary) {
    const auto envelopes = Envelopes(end);
    Check(envelopes && !envelopes->empty() && envelopes->back().flags == 2,
          "a stream's response is envelopes, and the last ends it");
    end = envelopes->back().message;
  }
  if (outcome.ok()) return recorder->requests;
  if (!absl::IsResourceExhausted(outcome)) CheckRefusal(outcome);
  Check(json::Document::Parse(end).ok() && end.find(R"("code":)") != std::string::npos,
        "an error is JSON with a code", end);
  return std::nullopt;
}

}  // namespace

// The first byte chooses the method, the second is `p` for the binary codec, and the body follows.
bool FuzzConnect(std::string_view input) {
  if (input.size() < 2) return false;
  const pb::LogSilencer silencer;
  const pb::MethodDescriptor& types = ChosenMethod(input[0]);
  const bool in_json = input[1] != 'p';
  const std::string_view body = input.substr(2);
  if (in_json) CheckJson(*types.output_type(), body);

  std::optional<Requests> sent = Framed(types, body);
  bool is_good = sent.has_value();
  for (const std::string& request : sent.value_or(Requests())) {
    if (!in_json) CheckBinary(*types.input_type(), request);
    is_good = is_good && (!in_json || CheckJson(*types.input_type(), request));
  }
  for (const std::optional<Requests>& got :
       {Post(types, in_json, {body}), Post(types, in_json, Cut(body))}) {
    Check(got.has_value() == is_good, "a call succeeds just if its body keeps the protocol");
    Check(!is_good || (in_json ? got->size() == sent->size() : got == sent),
          "the method gets what was sent");
  }
  return is_good;
}

}  // namespace present::fuzz
