// The shapes of call, over raw buffers. They live on the queue's thread, and each deletes itself
// when it is over.
#pragma once

#include <grpcpp/grpcpp.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/async_unary_call.h>

#include <optional>
#include <string>

#include "daemon/json/text.h"
#include "daemon/server/gate.h"
#include "daemon/server/grpc_queue.h"

namespace present::server {

// One service of the API. Reflection lists these, and would not list a generic service's methods.
class RawService final : public grpc::Service {
 public:
  // Gives the method's index.
  int Add(const Method& method) {
    using Kind = grpc::internal::RpcMethod;
    const auto kind = method.unary    ? Kind::NORMAL_RPC
                      : method.source ? Kind::SERVER_STREAMING
                      : method.sink   ? Kind::CLIENT_STREAMING
                                      : Kind::BIDI_STREAMING;
    AddMethod(new grpc::internal::RpcServiceMethod(method.path.c_str(), kind, nullptr));
    MarkMethodRaw(count_);
    return count_++;
  }

  using grpc::Service::RequestAsyncBidiStreaming;
  using grpc::Service::RequestAsyncClientStreaming;
  using grpc::Service::RequestAsyncServerStreaming;
  using grpc::Service::RequestAsyncUnary;

 private:
  int count_ = 0;
};

struct Route {
  const Method& method;
  RawService& service;
  int index;
};

// What calls need of their server.
struct CallHost {
  explicit CallHost(Gate& gate) : gate(gate) {}
  virtual ~CallHost() = default;
  // Counts a call as in flight, and awaits the method's next.
  virtual void Arrive(const Route& route) = 0;
  virtual void Depart(const Route& route) = 0;

  Gate& gate;
  // Shared with what may answer after its stream has gone.
  std::shared_ptr<Queue> queue;
};

class Call : public Visitor {
 public:
  Call(CallHost& host, const Route& route) : host_(host), route_(route) {}
  virtual ~Call() {
    if (!pass_) return;
    pass_ = nullptr;
    host_.Depart(route_);
  }

  void Post(absl::AnyInvocable<void()> task) override { host_.queue->Post(std::move(task)); }

 protected:
  virtual void Begin(absl::Status admission) = 0;

  // Takes the request that has arrived through the gate.
  void Take(Pass::Next next) { pass_->Take(request_.Length(), std::move(next)); }

  // An open stream would otherwise keep two copies of its latest request, which no limit counts.
  void ForgetRequest() {
    request_.Clear();
    slice_ = grpc::Slice();
  }

  std::string_view Bytes() {
    if (!request_.TrySingleSlice(&slice_).ok() && !request_.DumpToSingleSlice(&slice_).ok())
      return {};
    return {reinterpret_cast<const char*>(slice_.begin()), slice_.size()};
  }

  // It shares the bytes.
  static grpc::ByteBuffer Buffer(run::SharedBytes bytes) {
    auto* held = new run::SharedBytes(std::move(bytes));
    const grpc::Slice slice(
        const_cast<char*>((*held)->data()), (*held)->size(),
        [](void* owner) { delete static_cast<run::SharedBytes*>(owner); }, held);
    return {&slice, 1};
  }

  // The one place where a status leaves the daemon. Clients refuse a long message.
  grpc::Status Outcome(const absl::Status& status) {
    pass_->Finish(status);
    return {static_cast<grpc::StatusCode>(status.code()),
            std::string(json::Head({status.message().data(), status.message().size()}, 1500))};
  }

  // Ends a call that has one reply.
  template <class Responder>
  void Reply(Responder& responder, absl::StatusOr<std::string> reply, Tag& sent) {
    const grpc::Status status = Outcome(reply.status());
    reply.ok() ? responder.Finish(Buffer(run::Share(*std::move(reply))), status, &sent)
               : responder.FinishWithError(status, &sent);
  }

  // A callback for any thread, which runs `step` on the queue's, unless the stream has ended.
  template <class Step>
  auto WhileOpen(Step step) {
    return [queue = host_.queue, open = std::weak_ptr(open_), step](auto result) {
      queue->Post([open, step, result = std::move(result)] {
        if (!open.expired()) step(result);
      });
    };
  }

  CallHost& host_;
  const Route& route_;
  const Method& method_ = route_.method;
  grpc::ServerCompletionQueue* const events_ = host_.queue->get();
  grpc::ServerContext context_;
  grpc::ByteBuffer request_;
  std::shared_ptr<Pass> pass_;
  // Set while a stream wants to hear from its method.
  std::shared_ptr<void> open_;
  Tag arrived_ = [this](bool ok) { ok ? Admit() : delete this; };

 private:
  // One that is sent twice gives ",", which is valid for none.
  std::string_view Header(const char* name) const {
    const auto [first, end] = context_.client_metadata().equal_range(name);
    if (first == end) return {};
    return std::next(first) == end ? std::string_view(first->second.data(), first->second.size())
                                   : ",";
  }

  void Admit() {
    host_.Arrive(route_);
    Arrival arrival{.authorization = Header("authorization"),
                    .owner = Header("present-owner"),
                    .traceparent = Header("traceparent")};
    arrival.by_socket = arrival.authorization.empty() && context_.peer().starts_with("unix:");
    pass_ = host_.gate.Open(method_, *this);
    pass_->Admit(arrival, [this](absl::Status admission) { Begin(std::move(admission)); });
  }

  grpc::Slice slice_;
};

class UnaryCall final : public Call {
 public:
  UnaryCall(CallHost& host, const Route& route) : Call(host, route) {
    route.service.RequestAsyncUnary(route.index, &context_, &request_, &responder_, events_,
                                    events_, &arrived_);
  }

  void End(const absl::Status&) override {}

 private:
  void Begin(absl::Status admission) override {
    if (!admission.ok()) return Reply(responder_, admission, sent_);
    Take([this](absl::Status taken) { taken.ok() ? Run() : Reply(responder_, taken, sent_); });
  }

  void Run() {
    method_.unary(pass_->caller(), Bytes(), [this](absl::StatusOr<std::string> reply) {
      if (host_.queue->IsCurrent()) return Reply(responder_, std::move(reply), sent_);
      Post([this, reply = std::move(reply)]() mutable {
        Reply(responder_, std::move(reply), sent_);
      });
    });
  }

  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
  Tag sent_ = [this](bool) { delete this; };
};

// A call with a stream of replies.
template <class Stream>
class RepliesCall : public Call {
 public:
  RepliesCall(CallHost& host, const Route& route) : Call(host, route) {
    context_.AsyncNotifyWhenDone(&done_);
  }

  void End(const absl::Status& why) override {
    if (!ending_) ending_ = why;
    open_ = nullptr;
    Advance();
  }

 protected:
  // Gives the method its start, and then calls Serve or End.
  virtual void Start() = 0;

  void Serve(std::shared_ptr<ByteSource> source) {
    source_ = std::move(source);
    connection_ = host_.queue->corks().ConnectionOf(context_.peer());
    open_ = std::make_shared<bool>();
    Advance();
  }

  // Does whatever comes next, once no write is under way.
  void Advance() {
    if (writing_) return;
    if (!ending_) return AskForNext();
    source_ = nullptr;
    if (!std::exchange(finished_, true)) {
      writing_ = true;
      stream_.Finish(Outcome(*ending_), &written_);
    } else if (is_done_ && !reading_) {
      delete this;
    }
  }

  Stream stream_{&context_};
  std::optional<absl::Status> ending_;
  bool reading_ = false;

 private:
  void Begin(absl::Status admission) override {
    if (is_done_) return End(absl::CancelledError());
    admission.ok() ? Start() : End(admission);
  }

  void AskForNext() {
    source_->Next(WhileOpen([this](const auto& next) { Send(next); }));
  }

  // A live stream puts all its news in its next message. So a saturated thread takes requests
  // first, and sends fewer, fuller messages instead of falling ever further behind.
  void AskWhenIdle() {
    host_.queue->WhenIdle([this, open = std::weak_ptr(open_)] {
      if (!open.expired()) AskForNext();
    });
  }

  void Send(const absl::StatusOr<std::optional<run::SharedBytes>>& next) {
    if (!next.ok() || !*next) return End(next.status());
    writing_ = true;
    host_.queue->corks().BeforeWrite(connection_);
    stream_.Write(Buffer(**next), &written_);
  }

  std::shared_ptr<ByteSource> source_;
  int connection_ = Corks::kNone;
  bool writing_ = false;
  bool finished_ = false;
  bool is_done_ = false;
  Tag written_ = [this](bool ok) {
    writing_ = false;
    if (!ok) return End(absl::CancelledError());
    method_.endless && !ending_ ? AskWhenIdle() : Advance();
  };
  Tag done_ = [this](bool) {
    is_done_ = true;
    // This can come before the call's own arrival.
    if (pass_) End(absl::CancelledError());
  };
};

class SourceCall final : public RepliesCall<grpc::ServerAsyncWriter<grpc::ByteBuffer>> {
 public:
  SourceCall(CallHost& host, const Route& route) : RepliesCall(host, route) {
    route.service.RequestAsyncServerStreaming(route.index, &context_, &request_, &stream_, events_,
                                              events_, &arrived_);
  }

 private:
  void Start() override {
    Take([this](absl::Status taken) {
      auto source = taken.ok() ? method_.source(pass_->caller(), Bytes()) : taken;
      ForgetRequest();
      source.ok() ? Serve(*std::move(source)) : End(source.status());
    });
  }
};

class DuplexCall final
    : public RepliesCall<grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>> {
 public:
  DuplexCall(CallHost& host, const Route& route) : RepliesCall(host, route) {
    route.service.RequestAsyncBidiStreaming(route.index, &context_, &stream_, events_, events_,
                                            &arrived_);
  }

 private:
  void Start() override {
    std::shared_ptr<ByteDuplex> duplex = method_.duplex(pass_->caller());
    duplex_ = duplex.get();
    Serve(std::move(duplex));
    Continue(absl::OkStatus());
  }

  void Continue(const absl::Status& status) {
    if (!status.ok()) return End(status);
    ForgetRequest();
    reading_ = true;
    stream_.Read(&request_, &read_);
  }

  // Valid until the call is ending.
  ByteDuplex* duplex_ = nullptr;
  Tag read_ = [this](bool ok) {
    reading_ = false;
    if (ending_) return Advance();
    if (!ok) return duplex_->EndRequests();
    Take([this](absl::Status taken) {
      if (!taken.ok()) return End(taken);
      duplex_->Add(Bytes(), WhileOpen([this](const absl::Status& added) { Continue(added); }));
    });
  };
};

class SinkCall final : public Call {
 public:
  SinkCall(CallHost& host, const Route& route) : Call(host, route) {
    route.service.RequestAsyncClientStreaming(route.index, &context_, &reader_, events_, events_,
                                              &arrived_);
  }

  // Once all the requests are in, the call gets the outcome that they have.
  void End(const absl::Status& why) override {
    if (sink_ && !complete_) Conclude(why);
  }

 private:
  void Begin(absl::Status admission) override {
    if (admission.ok()) sink_ = method_.sink(pass_->caller());
    open_ = std::make_shared<bool>();
    Continue(admission);
  }

  void Continue(const absl::Status& status) {
    if (!status.ok()) return Conclude(status);
    ForgetRequest();
    ++operations_;
    reader_.Read(&request_, &read_);
  }

  void Conclude(const absl::StatusOr<std::string>& reply) {
    open_ = nullptr;
    sink_ = nullptr;
    ++operations_;
    Reply(reader_, reply, settled_);
  }

  grpc::ServerAsyncReader<grpc::ByteBuffer, grpc::ByteBuffer> reader_{&context_};
  std::shared_ptr<ByteSink> sink_;
  bool complete_ = false;
  // The read and the reply that are under way.
  int operations_ = 0;
  Tag settled_ = [this](bool) {
    if (--operations_ == 0) delete this;
  };
  Tag read_ = [this](bool ok) {
    if (!open_) return settled_(ok);
    --operations_;
    complete_ = !ok;
    // The requests also end when the call is cancelled, but then nothing can be sent either.
    if (complete_) return reader_.SendInitialMetadata(&confirmed_);
    Take([this](absl::Status taken) {
      if (!taken.ok()) return Conclude(taken);
      sink_->Add(Bytes(), WhileOpen([this](const absl::Status& added) { Continue(added); }));
    });
  };
  Tag confirmed_ = [this](bool ok) {
    if (!ok) return Conclude(absl::CancelledError());
    sink_->Finish(WhileOpen([this](const auto& reply) { Conclude(reply); }));
  };
};

}  // namespace present::server
