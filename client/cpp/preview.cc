#include "client/cpp/preview.h"

#include <utility>

namespace present::client {

PreviewStream::PreviewStream(const Client& client, const v1::CallStart& start, OnUpdate on_update)
    : transport_(client.transport_),
      on_update_(std::move(on_update)),
      call_(*transport_, MethodPath(v1::StreamRequest(), v1::StreamResponse()), LogOf(start)),
      reader_([this] { ReadAll(); }) {
  Start(start);
}

PreviewStream::~PreviewStream() {
  call_.Cancel();
  reader_.join();
  if (!outcome_) call_.Finish().IgnoreError();
}

bool PreviewStream::Start(const v1::CallStart& start) {
  v1::StreamRequest request;
  *request.mutable_start() = start;
  return !outcome_ && call_.Write(request);
}

bool PreviewStream::Text(const std::string& piece) {
  v1::StreamRequest request;
  request.set_text(piece);
  return !outcome_ && call_.Write(request);
}

bool PreviewStream::Tool(const v1::ToolPiece& piece) {
  v1::StreamRequest request;
  *request.mutable_tool() = piece;
  return !outcome_ && call_.Write(request);
}

absl::Status PreviewStream::End(bool failed) {
  if (outcome_) return *outcome_;
  v1::StreamRequest request;
  request.mutable_end()->set_failed(failed);
  call_.Write(request);
  std::unique_lock lock(mutex_);
  const auto answered = [this] { return call_ended_ || over_; };
  if (!changed_.wait_for(lock, transport_->options().stream_silence, answered)) {
    call_.Cancel();
    changed_.wait(lock, [this] { return over_; });
    call_.Finish().IgnoreError();
    return outcome_.emplace(absl::DeadlineExceededError("the daemon has stopped answering"));
  }
  if (std::exchange(call_ended_, false)) return absl::OkStatus();
  return outcome_.emplace(call_.Finish());
}

void PreviewStream::ReadAll() {
  for (v1::StreamResponse reply; call_.Read(reply);) {
    for (const v1::DraftUpdate& update : reply.drafts()) {
      if (on_update_) on_update_(update);
    }
    if (!reply.call_ended()) continue;
    const std::lock_guard lock(mutex_);
    call_ended_ = true;
    changed_.notify_one();
  }
  const std::lock_guard lock(mutex_);
  over_ = true;
  changed_.notify_one();
}

}  // namespace present::client
