#include "daemon/server/http_connect.h"

#include <fmt/core.h>

#include <charconv>

#include "absl/strings/ascii.h"

namespace present::server {
namespace {

// A message of a stream follows a byte of flags and its length, in four bytes.
constexpr std::size_t kEnvelopeBytes = 5;
constexpr char kEndOfStream = 2;

std::string Enveloped(char flags, std::string_view message) {
  std::string bytes(1, flags);
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(message.size() >> shift);
  bytes += message;
  return bytes;
}

std::size_t LengthIn(std::string_view envelope) {
  std::size_t length = 0;
  for (const char c : envelope.substr(1, 4)) length = length << 8 | static_cast<unsigned char>(c);
  return length;
}

class ConnectCall final : public HttpCall {
 public:
  ConnectCall(Gate& gate, const Procedure& procedure, ArrivingBytes& arriving, std::string type)
      : HttpCall(gate, procedure, type.ends_with("json")),
        arriving_(arriving),
        type_(std::move(type)) {}

  ~ConnectCall() override { Hold(0).IgnoreError(); }

  // Reads the protocol's headers. What is wrong with them ends the call at Begin.
  void Configure(const HttpRequest& request) {
    const std::string_view version = request.Header("connect-protocol-version");
    if (!version.empty() && version != "1") {
      fault_ = absl::InvalidArgumentError("connect-protocol-version must be 1");
    }
    for (const std::string_view name : {"content-encoding", "connect-content-encoding"}) {
      if (!request.Header(name).empty() && request.Header(name) != "identity") {
        fault_ = absl::UnimplementedError(fmt::format("the only {} is identity", name));
      }
    }
    if (const std::string_view text = request.Header("connect-timeout-ms"); !text.empty()) {
      std::int64_t count = 0;
      if (text.size() > 10 || std::from_chars(text.begin(), text.end(), count).ptr != text.end() ||
          count <= 0) {
        fault_ = absl::InvalidArgumentError(
            "connect-timeout-ms must be a positive number of at most 10 digits");
      } else {
        timeout = std::chrono::milliseconds(count);
      }
    }
  }

  void Begin(const HttpRequest& request, Done done) override {
    if (!fault_.ok()) return done(fault_);
    // A stream's envelopes give its sizes.
    const std::size_t bytes = method_.unary ? request.body_bytes : 0;
    HttpCall::Begin(request, [this, bytes, done = std::move(done)](absl::Status status) {
      if (status.ok() && method_.duplex) {
        status = absl::UnimplementedError("a two-way stream needs HTTP/2: use the gRPC port");
      }
      status.ok() ? CheckSize(bytes, done) : done(std::move(status));
    });
  }

  void Add(std::string_view piece, Done done) override {
    if (absl::Status status = Hold(body_.size() + piece.size()); !status.ok()) return done(status);
    body_ += piece;
    method_.unary ? CheckSize(body_.size(), std::move(done)) : Unwrap(std::move(done));
  }

 private:
  absl::Status Hold(std::size_t bytes) {
    // Ordinary requests are never refused for the sake of large ones.
    if (bytes <= 64 << 10) bytes = 0;
    if (bytes == held_) return absl::OkStatus();
    absl::Status status = arriving_.Resize(owner(), held_, bytes);
    if (status.ok()) held_ = bytes;
    return status;
  }

  // Checks the envelope at the front of the body, and feeds each whole message to a sink.
  void Unwrap(Done done) {
    if (body_.size() < kEnvelopeBytes) return done(absl::OkStatus());
    if (body_[0] != 0) return done(Misframed());
    const std::size_t length = LengthIn(body_);
    if (body_.size() < kEnvelopeBytes + length) return CheckSize(length, std::move(done));
    if (!method_.sink) {
      return done(body_.size() == kEnvelopeBytes + length ? absl::OkStatus() : Misframed());
    }
    std::string message = body_.substr(kEnvelopeBytes, length);
    body_.erase(0, kEnvelopeBytes + length);
    Feed(std::move(message),
         [this, weak = weak_from_this(), done = std::move(done)](absl::Status status) {
           if (!status.ok()) return done(std::move(status));
           post([this, weak, done] {
             if (const auto alive = weak.lock()) Unwrap(done);
           });
         });
  }

  absl::Status Misframed() const {
    return absl::InvalidArgumentError(
        fmt::format("the body must be {}: a zero byte, the length in four bytes, and the message",
                    method_.sink ? "whole envelopes" : "one envelope"));
  }

  absl::StatusOr<std::string> TakeLastRequest() override {
    Hold(0).IgnoreError();
    std::string body = std::move(body_);
    if (method_.unary || (method_.sink && body.empty())) return body;
    if (body.size() < kEnvelopeBytes || body.size() != kEnvelopeBytes + LengthIn(body)) {
      return Misframed();
    }
    return body.substr(kEnvelopeBytes);
  }

  HttpResponse FrameReply(std::string reply) override {
    return method_.unary ? Part(std::move(reply), false) : Part(Enveloped(0, reply), true);
  }

  HttpResponse FrameEnd(const absl::Status& status) override {
    return method_.unary ? ErrorResponse(status)
                         : Part(Enveloped(kEndOfStream, EndOfStreamJson(status)), false);
  }

  HttpResponse Part(std::string body, bool has_more) const {
    HttpResponse part{.body = std::move(body), .has_more = has_more};
    part.With("Content-Type", type_);
    return part;
  }

  ArrivingBytes& arriving_;
  const std::string type_;
  absl::Status fault_;
  std::string body_;
  std::size_t held_ = 0;
};

}  // namespace

absl::Status ArrivingBytes::Resize(const std::string& owner, std::size_t from, std::size_t to) {
  constexpr std::size_t kForEachOwner = 128 << 20;
  constexpr std::size_t kInAll = 512 << 20;
  std::size_t& held = by_owner_[owner];
  const bool fits = held - from + to <= kForEachOwner && total_ - from + to <= kInAll;
  if (fits) {
    held += to - from;
    total_ += to - from;
  }
  if (held == 0) by_owner_.erase(owner);
  return fits ? absl::OkStatus()
              : absl::ResourceExhaustedError("too many large requests are arriving; try again");
}

HttpRoute RouteConnect(const HttpRequest& request, const Procedure& procedure, Gate& gate,
                       ArrivingBytes& arriving) {
  if (request.method != "POST") return {WrongMethod("POST")};
  const std::string_view header = request.Header("content-type");
  std::string type(header.substr(0, header.find_first_of("; \t")));
  absl::AsciiStrToLower(&type);
  const std::string_view stem = procedure.method.unary ? "application/" : "application/connect+";
  const std::string_view codec =
      type.starts_with(stem) ? std::string_view(type).substr(stem.size()) : "";
  if (codec != "json" && codec != "proto") {
    const std::string types = fmt::format("{0}json, {0}proto", stem);
    return {
        ErrorResponse(absl::InvalidArgumentError("the Content-Type must be one of " + types), 415)
            .With("Accept-Post", types)};
  }
  auto call = std::make_unique<ConnectCall>(gate, procedure, arriving, std::move(type));
  call->Configure(request);
  return {.exchange = std::move(call)};
}

}  // namespace present::server
