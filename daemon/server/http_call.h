// A call of the method table over HTTP, whatever its framing.
#pragma once

#include <atomic>
#include <memory>

#include "daemon/server/gate.h"
#include "daemon/server/http_exchange.h"
#include "daemon/server/method.h"
#include "daemon/store/workers.h"
#include "google/protobuf/descriptor.h"

namespace present::server {

// A method, with what its JSON needs.
struct Procedure {
  const Method& method;
  const google::protobuf::MethodDescriptor& types;
  // They read large requests.
  store::Workers& workers;
};

// Leads the call through the gate to its method. A subclass frames the messages.
class HttpCall : public Exchange, private Visitor {
 public:
  ~HttpCall() override;

  void Begin(const HttpRequest& request, Done done) override;
  void Next(std::function<void(Message)> done) final;
  HttpResponse Carry(Message message) final;

 protected:
  HttpCall(Gate& gate, const Procedure& procedure, bool in_json);

  // The request of a method that takes one, once the body has ended. For a method that takes a
  // stream, only its status counts.
  virtual absl::StatusOr<std::string> TakeLastRequest() = 0;
  virtual HttpResponse FrameReply(std::string reply) = 0;
  virtual HttpResponse FrameEnd(const absl::Status& status) = 0;

  // Fails if a request of this size is over the method's limit.
  void CheckSize(std::size_t bytes, Done done);
  // Gives a request to a method that takes a stream.
  void Feed(std::string request, Done done);
  const std::string& owner() const { return pass_->caller().owner; }

  const Method& method_;
  const bool in_json_;

 private:
  void Post(absl::AnyInvocable<void()> task) override { post(std::move(task)); }
  void End(const absl::Status& why) override { fail(why); }

  // Waits for the owner's turn, and then gives the request in binary.
  void Decode(std::string request, std::function<void(absl::StatusOr<std::string>)> done);
  void DecodeOnWorker(std::string json, run::Done<std::string> done);
  void Invoke(std::string_view request, std::function<void(Message)> done);
  // Keeps the call, and its place in the gate, until the method is done, even if the client goes.
  template <class Result, class Callback>
  std::function<void(Result)> Held(Callback done);

  const google::protobuf::MethodDescriptor& types_;
  store::Workers& workers_;
  std::shared_ptr<Pass> pass_;
  std::shared_ptr<ByteSource> source_;
  std::shared_ptr<ByteSink> sink_;
  std::atomic<bool> is_held_ = false;
  bool has_replied_ = false;
  bool has_ended_ = false;
  absl::Status outcome_ = absl::CancelledError();
};

}  // namespace present::server
