#include "client/cpp/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <random>
#include <utility>

namespace present::client {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

// Pauses that double up to a limit, with jitter so that clients do not all come back at once.
class Backoff {
 public:
  milliseconds Next() {
    std::random_device random;
    const milliseconds pause(
        std::uniform_int_distribution(ceiling_.count() / 2, ceiling_.count())(random));
    ceiling_ = std::min(ceiling_ * 2, milliseconds(2000));
    return pause;
  }

 private:
  milliseconds ceiling_{50};
};

void Sleep(milliseconds pause, const std::stop_token& stop = {}) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
}

// CANCELLED is what a call gets that reaches a gRPC server as it shuts down.
bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status);
}

void Advance(v1::WatchRequest& request, const v1::WatchResponse& message) {
  if (!message.bookmark().cursor().empty()) {
    request.set_after_cursor(message.bookmark().cursor());
  } else if (!message.entries().empty()) {
    request.set_after_cursor(message.entries().rbegin()->cursor());
  }
}

}  // namespace

std::string NewId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

absl::StatusOr<Client> Client::Connect(Options options) {
  if (!FitsHeader(options.token) || !FitsHeader(options.owner)) {
    return absl::InvalidArgumentError(fmt::format("the {} must be printable ASCII without spaces",
                                                  FitsHeader(options.token) ? "owner" : "token"));
  }
  auto transport = std::make_shared<Transport>(std::move(options));
  if (absl::Status status = transport->Reach(); !status.ok()) return status;
  return Client(std::move(transport));
}

absl::Status Client::Retry(const Message& request, Message& reply) const {
  const Options& options = transport_->options();
  const Clock::time_point deadline = Clock::now() + options.deadline;
  const auto left = [&] { return std::chrono::ceil<milliseconds>(deadline - Clock::now()); };
  for (Backoff backoff;;) {
    absl::Status status =
        transport_->Call(request, reply, std::min(options.attempt_timeout, left()));
    if (!IsTransient(status)) return status;
    const milliseconds pause = backoff.Next();
    // A last try with no time to succeed would only hide this status behind a timeout.
    if (left() < 2 * pause) return status;
    Sleep(pause);
  }
}

absl::Status Client::Watch(v1::WatchRequest request, const Watcher& watcher) const {
  v1::WatchResponse message;
  Backoff backoff;
  bool lost = false;
  while (!watcher.stop.stop_requested()) {
    Stream stream(*transport_, MethodPath(request, message), watcher.stop, LogOf(request));
    stream.Write(request);
    stream.CloseWrites();
    while (stream.Read(message)) {
      lost = false;
      backoff = {};
      Advance(request, message);
      if (!watcher.on_message(message)) return absl::OkStatus();
    }
    absl::Status status = stream.Finish();
    if (watcher.stop.stop_requested()) break;
    if (!IsTransient(status)) return status;
    if (!std::exchange(lost, true) && watcher.on_lost) watcher.on_lost(status);
    Sleep(backoff.Next(), watcher.stop);
  }
  return absl::OkStatus();
}

absl::Status Client::Export(
    const std::string& name,
    const std::function<absl::Status(const v1::ExportResponse&)>& on_piece) const {
  v1::ExportRequest request;
  request.set_name(name);
  return ForEachReply<v1::ExportResponse>(request, on_piece);
}

absl::StatusOr<v1::ImportResponse> Client::Import(
    const std::string& name, const std::function<absl::StatusOr<std::string>()>& next_piece) const {
  v1::ImportRequest request;
  request.set_name(name);
  v1::ImportResponse reply;
  Stream stream(*transport_, MethodPath(request, reply), {}, LogOf(request));
  for (;; request.clear_name()) {
    absl::StatusOr<std::string> piece = next_piece();
    if (!piece.ok()) return piece.status();
    request.set_jsonl(*std::move(piece));
    if (request.jsonl().empty() || !stream.Write(request)) break;
  }
  stream.CloseWrites();
  stream.Read(reply);
  if (absl::Status status = stream.Finish(); !status.ok()) return status;
  return reply;
}

}  // namespace present::client
