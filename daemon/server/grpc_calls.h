// The three shapes of call, over raw buffers. They live on the queue's thread, and each deletes
// itself when it is over.
#pragma once

#include <grpcpp/grpcpp.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/async_unary_call.h>

#include <optional>
#include <string>

#include "daemon/json/text.h"
#include "daemon/server/grpc_queue.h"
#include "daemon/server/method.h"

namespace present::server {

// One service of the API. Reflection lists these, and would not list a generic service's methods.
class RawService final : public grpc::Service {
 public:
  // Gives the method's index.
  int Add(const Method& method) {
    using Kind = grpc::internal::RpcMethod;
    const auto kind = method.unary    ? Kind::NORMAL_RPC
                      : method.source ? Kind::SERVER_STREAMING
                                      : Kind::CLIENT_STREAMING;
    AddMethod(new grpc::internal::RpcServiceMethod(method.path.c_str(), kind, nullptr));
    MarkMethodRaw(count_);
    return count_++;
  }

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

class Call;

// What calls need of their server.
struct CallHost {
  virtual ~CallHost() = default;
  // Counts the call as in flight, awaits the method's next, and says whether this one may run.
  virtual absl::Status Admit(Call& call) = 0;
  virtual void Report(const Call& call, const absl::Status& status) = 0;
  virtual void Release(Call& call) = 0;

  // Shared with what may answer after its stream has gone.
  std::shared_ptr<Queue> queue;
};

class Call {
 public:
  Call(CallHost& host, const Route& route) : route(route), method(route.method), host_(host) {}
  virtual ~Call() {
    if (admitted_) host_.Release(*this);
  }

  // Ends an endless stream.
  virtual void Close(const absl::Status&) {}

  const Route& route;
  const Method& method;
  grpc::ServerContext context;
  run::Caller caller;

 protected:
  virtual void Begin(absl::Status admission) = 0;

  std::string_view Bytes() {
    if (!request_.TrySingleSlice(&slice_).ok() && !request_.DumpToSingleSlice(&slice_).ok())
      return {};
    return {reinterpret_cast<const char*>(slice_.begin()), slice_.size()};
  }

  static grpc::ByteBuffer Buffer(const std::string& bytes) {
    const grpc::Slice slice(bytes);
    return {&slice, 1};
  }

  // The one place where a status leaves the daemon. Clients refuse a long message.
  grpc::Status Outcome(const absl::Status& status) {
    host_.Report(*this, status);
    return {static_cast<grpc::StatusCode>(status.code()),
            std::string(json::Head({status.message().data(), status.message().size()}, 1500))};
  }

  // Ends a call that has one reply.
  template <class Responder>
  void Reply(Responder& responder, const absl::StatusOr<std::string>& reply) {
    const grpc::Status status = Outcome(reply.status());
    reply.ok() ? responder.Finish(Buffer(*reply), status, &over_)
               : responder.FinishWithError(status, &over_);
  }

  CallHost& host_;
  grpc::ServerCompletionQueue* const events_ = host_.queue->get();
  grpc::ByteBuffer request_;
  Tag over_ = [this](bool) { delete this; };
  Tag arrived_ = [this](bool ok) {
    admitted_ = ok;
    ok ? Begin(host_.Admit(*this)) : delete this;
  };

 private:
  bool admitted_ = false;
  grpc::Slice slice_;
};

class UnaryCall final : public Call {
 public:
  UnaryCall(CallHost& host, const Route& route) : Call(host, route) {
    route.service.RequestAsyncUnary(route.index, &context, &request_, &responder_, events_, events_,
                                    &arrived_);
  }

 private:
  void Begin(absl::Status admission) override {
    if (!admission.ok()) return Reply(responder_, admission);
    method.unary(caller, Bytes(), [this](absl::StatusOr<std::string> reply) {
      if (host_.queue->IsCurrent()) return Reply(responder_, reply);
      host_.queue->Post([this, reply = std::move(reply)] { Reply(responder_, reply); });
    });
  }

  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context};
};

class SourceCall final : public Call {
 public:
  SourceCall(CallHost& host, const Route& route) : Call(host, route) {
    context.AsyncNotifyWhenDone(&done_);
    route.service.RequestAsyncServerStreaming(route.index, &context, &request_, &writer_, events_,
                                              events_, &arrived_);
  }

  void Close(const absl::Status& status) override {
    if (!ending_) ending_ = status;
    Advance();
  }

 private:
  void Begin(absl::Status admission) override {
    if (is_done_) return Close(absl::CancelledError());
    if (!admission.ok()) return Close(admission);
    absl::StatusOr<std::shared_ptr<ByteSource>> source = method.source(caller, Bytes());
    if (!source.ok()) return Close(source.status());
    source_ = *std::move(source);
    Advance();
  }

  // Does whatever comes next, once no operation is under way.
  void Advance() {
    if (writing_) return;
    if (!ending_) {
      return source_->Next([queue = host_.queue, self = std::weak_ptr(self_)](auto next) {
        queue->Post([self, next = std::move(next)] {
          if (const auto call = self.lock()) (*call)->Send(next);
        });
      });
    }
    self_ = nullptr;
    source_ = nullptr;
    if (!std::exchange(finished_, true)) {
      writing_ = true;
      writer_.Finish(Outcome(*ending_), &written_);
    } else if (is_done_) {
      delete this;
    }
  }

  void Send(const absl::StatusOr<std::optional<std::string>>& next) {
    if (!next.ok() || !*next) return Close(next.status());
    writing_ = true;
    writer_.Write(Buffer(**next), &written_);
  }

  grpc::ServerAsyncWriter<grpc::ByteBuffer> writer_{&context};
  std::shared_ptr<ByteSource> source_;
  // Expires when the call wants no more messages.
  std::shared_ptr<SourceCall*> self_ = std::make_shared<SourceCall*>(this);
  std::optional<absl::Status> ending_;
  bool writing_ = false;
  bool finished_ = false;
  bool is_done_ = false;
  Tag written_ = [this](bool ok) {
    writing_ = false;
    ok ? Advance() : Close(absl::CancelledError());
  };
  Tag done_ = [this](bool) {
    is_done_ = true;
    // This can come before the call's own arrival.
    if (source_ || ending_) Close(absl::CancelledError());
  };
};

class SinkCall final : public Call {
 public:
  SinkCall(CallHost& host, const Route& route) : Call(host, route) {
    route.service.RequestAsyncClientStreaming(route.index, &context, &reader_, events_, events_,
                                              &arrived_);
  }

 private:
  void Begin(absl::Status admission) override {
    if (admission.ok()) sink_ = method.sink(caller);
    Continue(admission);
  }

  void Continue(const absl::Status& status) {
    status.ok() ? reader_.Read(&request_, &read_) : Reply(reader_, status);
  }

  grpc::ServerAsyncReader<grpc::ByteBuffer, grpc::ByteBuffer> reader_{&context};
  std::shared_ptr<ByteSink> sink_;
  Tag read_ = [this](bool ok) {
    if (ok) {
      return sink_->Add(Bytes(), [this](absl::Status status) {
        host_.queue->Post([this, status] { Continue(status); });
      });
    }
    // The requests also end when the call is cancelled, but then nothing can be sent either.
    reader_.SendInitialMetadata(&confirmed_);
  };
  Tag confirmed_ = [this](bool ok) {
    if (!ok) return Reply(reader_, absl::CancelledError());
    sink_->Finish([this](absl::StatusOr<std::string> reply) {
      host_.queue->Post([this, reply] { Reply(reader_, reply); });
    });
  };
};

}  // namespace present::server
