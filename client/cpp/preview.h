// Sends a model's output to PreviewService.Stream, and gets its drafts back.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "client/cpp/client.h"
#include "present/v1/preview.pb.h"

namespace present::client {

// For one thread. Keep it until the answers are stored: its end withdraws the drafts that nothing
// has replaced. It is not resumed, and an error is no error for the run.
class PreviewStream {
 public:
  using OnUpdate = std::function<void(const v1::DraftUpdate&)>;

  // Starts the first model call. `on_update` is called on another thread.
  PreviewStream(const Client& client, const v1::CallStart& start, OnUpdate on_update = {});
  ~PreviewStream();

  // These give false once the stream is over; End then says why.
  bool Start(const v1::CallStart& start);
  bool Text(const std::string& piece);
  bool Tool(const v1::ToolPiece& piece);
  // Ends the model call, and waits until all of its drafts have been given.
  absl::Status End(bool failed = false);

 private:
  void ReadAll();

  const std::shared_ptr<Transport> transport_;
  const OnUpdate on_update_;
  Duplex call_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool call_ended_ = false;
  bool over_ = false;
  std::optional<absl::Status> outcome_;
  std::thread reader_;
};

}  // namespace present::client
