#include "tests/bench/streams.h"

#include <fmt/core.h>
#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <charconv>
#include <deque>

#include "present/v1/preview.pb.h"
#include "present/v1/session.pb.h"
#include "tests/bench/load.h"

namespace present::bench {
namespace {

using client::Message;
using Stub = grpc::TemplatedGenericStub<Message, Message>;
using Tag = std::function<void()>;

constexpr std::size_t kPieces = 200;
constexpr std::chrono::microseconds kInterval{20'000};
// A piece is the time at which it is due, in digits.
constexpr std::size_t kPieceSize = 16;

std::int64_t Micros(Clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::microseconds>(time.time_since_epoch()).count();
}

// A streaming call that writes its requests in order, and always reads.
template <class Request, class Reply>
class Call {
 public:
  Call(Stub& stub, grpc::CompletionQueue& queue, const std::string& token,
       std::function<void(const Reply&)> on_reply)
      : on_reply_(std::move(on_reply)) {
    context.AddMetadata("authorization", "Bearer " + token);
    call_ = stub.PrepareCall(&context, client::MethodPath(Request(), reply_), &queue);
    call_->StartCall(&started_);
  }

  void Write(Request request) {
    requests_.push_back(std::move(request));
    if (!writing_) WriteNext();
  }

  grpc::ClientContext context;

 private:
  void WriteNext() {
    writing_ = !requests_.empty();
    if (!writing_) return;
    call_->Write(requests_.front(), &written_);
    requests_.pop_front();
  }

  const std::function<void(const Reply&)> on_reply_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> call_;
  std::deque<Request> requests_;
  bool writing_ = true;
  Reply reply_;
  Tag written_ = [this] { WriteNext(); };
  Tag read_ = [this] {
    on_reply_(reply_);
    call_->Read(&reply_, &read_);
  };
  Tag started_ = [this] {
    call_->Read(&reply_, &read_);
    WriteNext();
  };
};

class Streams {
 public:
  explicit Streams(const harness::Daemon& daemon)
      : token_(daemon.token()),
        to_write_(Dial(daemon.address())),
        to_watch_(Dial(daemon.address())) {}

  // The operations in flight point into the calls.
  ~Streams() {
    for (auto& call : engines_) call.context.TryCancel();
    for (auto& call : watchers_) call.context.TryCancel();
    queue_.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok);) {
    }
  }

  // Returns once the turn's watcher has a draft.
  void Add(const std::string& turn) {
    v1::WatchRequest watch;
    watch.set_parent(turn);
    watchers_.emplace_back(to_watch_, queue_, token_, [this](const auto& news) { Time(news); })
        .Write(watch);
    auto& engine = engines_.emplace_back(to_write_, queue_, token_, [](const auto&) {});
    v1::StreamRequest request;
    request.mutable_start()->set_rules_json(R"([{"stageId":"s","toolId":"PresentResponse"}])");
    request.mutable_start()->set_stage_id("s");
    request.mutable_start()->set_run(turn);
    engine.Write(request);
    request.mutable_tool()->set_name("PresentResponse");
    request.mutable_tool()->set_arguments(R"({"blocks":[{"type":"markdown","text":"Times: )");
    engine.Write(request);
    while (snapshots_ < watchers_.size()) Require(Step(harness::kPatience), "a first draft");
  }

  Samples Run() {
    const std::size_t count = engines_.size();
    const Clock::time_point start = Clock::now();
    for (std::size_t i = 0; i < count * kPieces; ++i) {
      const Clock::time_point due =
          start + kInterval * static_cast<int>(i) / static_cast<int>(count);
      while (Step(due - Clock::now())) {
      }
      v1::StreamRequest request;
      request.mutable_tool()->set_arguments(fmt::format("{:0{}}", Micros(due), kPieceSize));
      engines_[i % count].Write(std::move(request));
    }
    while (delays_.size() < count * kPieces) Require(Step(harness::kPatience), "every piece");
    return delays_;
  }

 private:
  // False if nothing happens in that time.
  bool Step(Clock::duration patience) {
    void* tag = nullptr;
    bool ok = false;
    const auto deadline = std::chrono::system_clock::now() + patience;
    if (queue_.AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) return false;
    Require(ok, "every stream to stay open");
    (*static_cast<Tag*>(tag))();
    return true;
  }

  void Time(const v1::WatchResponse& news) {
    const std::int64_t now = Micros(Clock::now());
    for (const v1::DraftUpdate& update : news.drafts()) {
      for (const v1::DraftChange& change : update.changes()) {
        if (change.path().empty()) ++snapshots_;
        const std::string& text = change.append_text();
        for (std::size_t at = 0; at < text.size(); at += kPieceSize) {
          std::int64_t due = 0;
          std::from_chars(&text[at], &text[at] + kPieceSize, due);
          delays_.push_back(static_cast<double>(now - due) / 1000);
        }
      }
    }
  }

  const std::string token_;
  grpc::CompletionQueue queue_;
  Stub to_write_;
  Stub to_watch_;
  std::deque<Call<v1::StreamRequest, v1::StreamResponse>> engines_;
  std::deque<Call<v1::WatchRequest, v1::WatchResponse>> watchers_;
  std::size_t snapshots_ = 0;
  Samples delays_;
};

}  // namespace

Samples DelaysToWatchers(const harness::Daemon& daemon, int count) {
  const client::Client client = daemon.Connect();
  Streams streams(daemon);
  for (int i = 0; i < count; ++i) {
    v1::StartTurnRequest start;
    start.set_turn(fmt::format("sessions/{}/turns/t", i));
    Require(client.Call<v1::StartTurnResponse>(start));
    streams.Add(start.turn());
  }
  return streams.Run();
}

}  // namespace present::bench
