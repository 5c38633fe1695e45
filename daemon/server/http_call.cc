#include "daemon/server/http_call.h"

#include "daemon/server/http_json.h"

namespace present::server {
namespace {

// Each exchange frames a copy of its own.
run::Done<std::optional<run::SharedBytes>> Copying(std::function<void(Exchange::Message)> done) {
  return [done = std::move(done)](absl::StatusOr<std::optional<run::SharedBytes>> next) {
    if (!next.ok()) return done(std::move(next).status());
    done(*next ? std::optional(***next) : std::nullopt);
  };
}

// JSON of this size takes the server's thread a few milliseconds at most.
constexpr std::size_t kMaxInlineJsonBytes = 128 << 10;

}  // namespace

HttpCall::HttpCall(Gate& gate, const Procedure& procedure, bool in_json)
    : method_(procedure.method),
      in_json_(in_json),
      types_(procedure.types),
      workers_(procedure.workers),
      pass_(gate.Open(method_, *this)) {
  endless = method_.endless;
}

HttpCall::~HttpCall() { pass_->Finish(outcome_); }

void HttpCall::Begin(const HttpRequest& request, Done done) {
  pass_->Admit({.authorization = request.Header("authorization"),
                .owner = request.Header("present-owner"),
                .traceparent = request.Header("traceparent")},
               std::move(done));
}

void HttpCall::CheckSize(std::size_t bytes, Done done) {
  bytes > method_.max_request_bytes ? pass_->Take(bytes, std::move(done)) : done(absl::OkStatus());
}

template <class Result, class Callback>
std::function<void(Result)> HttpCall::Held(Callback done) {
  is_held_ = true;
  return [this, self = shared_from_this(), done = std::move(done)](Result result) {
    is_held_ = false;
    done(std::move(result));
  };
}

void HttpCall::Decode(std::string request, std::function<void(absl::StatusOr<std::string>)> done) {
  const std::size_t bytes = request.size();
  pass_->Take(bytes, [this, request = std::move(request),
                      done = std::move(done)](absl::Status status) mutable {
    if (!status.ok()) return done(std::move(status));
    if (!in_json_) return done(std::move(request));
    if (request.size() > kMaxInlineJsonBytes) {
      return DecodeOnWorker(std::move(request), std::move(done));
    }
    done(FromJson(*types_.input_type(), request));
  });
}

void HttpCall::DecodeOnWorker(std::string json, run::Done<std::string> done) {
  using Bytes = absl::StatusOr<std::string>;
  auto resume = Held<Bytes>([this, done = std::move(done)](Bytes bytes) {
    if (!has_ended_) done(std::move(bytes));
  });
  workers_.Post([this, json = std::move(json), resume = std::move(resume)](std::size_t) mutable {
    Bytes bytes = FromJson(*types_.input_type(), json);
    std::string().swap(json);
    post([bytes = std::move(bytes), resume]() mutable { resume(std::move(bytes)); });
  });
}

void HttpCall::Feed(std::string request, Done done) {
  Decode(std::move(request), [this, done = std::move(done)](absl::StatusOr<std::string> bytes) {
    if (!bytes.ok()) return done(bytes.status());
    if (!sink_) sink_ = method_.sink(pass_->caller());
    sink_->Add(*bytes, Held<absl::Status>(done));
  });
}

void HttpCall::Next(std::function<void(Message)> done) {
  if (source_) return source_->Next(Copying(std::move(done)));
  if (has_replied_) return done(std::optional<std::string>());
  absl::StatusOr<std::string> request = TakeLastRequest();
  if (!request.ok()) return done(request.status());
  if (method_.sink) return Invoke({}, std::move(done));
  Decode(*std::move(request),
         [this, done = std::move(done)](absl::StatusOr<std::string> bytes) mutable {
           bytes.ok() ? Invoke(*bytes, std::move(done)) : done(bytes.status());
         });
}

void HttpCall::Invoke(std::string_view request, std::function<void(Message)> done) {
  if (method_.source) {
    auto source = method_.source(pass_->caller(), request);
    if (!source.ok()) return done(source.status());
    source_ = *std::move(source);
    return source_->Next(Copying(std::move(done)));
  }
  has_replied_ = true;
  run::Done<std::string> reply = Held<absl::StatusOr<std::string>>(
      [done = std::move(done)](absl::StatusOr<std::string> result) {
        result.ok() ? done(std::optional(*std::move(result))) : done(result.status());
      });
  if (method_.unary) return method_.unary(pass_->caller(), request, std::move(reply));
  if (!sink_) sink_ = method_.sink(pass_->caller());
  sink_->Finish(std::move(reply));
}

HttpResponse HttpCall::Carry(Message message) {
  if (in_json_ && message.ok() && *message) {
    absl::StatusOr<std::string> json = ToJson(*types_.output_type(), **message);
    message = json.ok() ? Message(std::optional(*std::move(json))) : Message(json.status());
  }
  HttpResponse part =
      message.ok() && *message ? FrameReply(std::move(**message)) : FrameEnd(message.status());
  if (part.has_more) return part;
  has_ended_ = true;
  outcome_ = message.status();
  if (!is_held_) pass_->Finish(outcome_);
  return part;
}

}  // namespace present::server
