// The one thread that drives gRPC. A completion queue never sleeps on a call, as the threads of the
// callback API do when idle.
#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace present::server {

// What the address given to a gRPC operation points at.
using Tag = absl::AnyInvocable<void(bool ok)>;

class Queue {
 public:
  explicit Queue(std::unique_ptr<grpc::ServerCompletionQueue> queue) : queue_(std::move(queue)) {}

  grpc::ServerCompletionQueue* get() const { return queue_.get(); }

  void Start() {
    thread_ = std::thread([this] {
      void* tag = nullptr;
      for (bool ok = false; queue_->Next(&tag, &ok);) (*static_cast<Tag*>(tag))(ok);
    });
  }

  // Tasks that are posted from now on are dropped.
  void Stop() {
    {
      std::lock_guard lock(mutex_);
      stopped_ = true;
    }
    queue_->Shutdown();
    thread_.join();
  }

  bool IsCurrent() const { return std::this_thread::get_id() == thread_.get_id(); }

  // Runs `task` on the queue's thread. The replies of one commit share one wake-up. Thread-safe.
  void Post(absl::AnyInvocable<void()> task) {
    std::lock_guard lock(mutex_);
    if (stopped_) return;
    posted_.push_back(std::move(task));
    if (posted_.size() == 1) alarm_.Set(get(), gpr_inf_past(GPR_CLOCK_MONOTONIC), &woken_);
  }

 private:
  void RunPosted() {
    {
      std::lock_guard lock(mutex_);
      running_.swap(posted_);
    }
    for (auto& task : running_) task();
    running_.clear();
  }

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::thread thread_;
  grpc::Alarm alarm_;
  Tag woken_ = [this](bool) { RunPosted(); };
  std::vector<absl::AnyInvocable<void()>> running_;

  std::mutex mutex_;
  std::vector<absl::AnyInvocable<void()>> posted_;
  bool stopped_ = false;
};

}  // namespace present::server
