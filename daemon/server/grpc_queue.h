// The one thread that drives gRPC. A completion queue never sleeps on a call, as the threads of the
// callback API do when idle.
#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "daemon/server/grpc_corks.h"

namespace present::server {

// What the address given to a gRPC operation points at.
using Tag = absl::AnyInvocable<void(bool ok)>;

class Queue {
 public:
  using Task = absl::AnyInvocable<void()>;

  explicit Queue(std::unique_ptr<grpc::ServerCompletionQueue> queue) : queue_(std::move(queue)) {}

  grpc::ServerCompletionQueue* get() const { return queue_.get(); }
  // Whatever is written in one step of the thread is a burst.
  Corks& corks() { return corks_; }

  void Start() {
    thread_ = std::thread([this] {
      current_ = this;
      while (Step()) {
      }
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

  bool IsCurrent() const { return current_ == this; }

  // Runs `task` on the queue's thread, never inline. The replies of one commit share one wake-up,
  // and the thread's own tasks need none. Thread-safe.
  void Post(Task task) {
    if (IsCurrent()) return own_.push_back(std::move(task));
    std::lock_guard lock(mutex_);
    if (stopped_) return;
    posted_.push_back(std::move(task));
    if (posted_.size() == 1) alarm_.Set(get(), gpr_inf_past(GPR_CLOCK_MONOTONIC), &woken_);
  }

  // Runs `task` once the thread has nothing else to do, or it has waited kLongestWait. Only for the
  // queue's thread.
  void WhenIdle(Task task) { idle_.push_back({Clock::now() + kLongestWait, std::move(task)}); }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::milliseconds kLongestWait{100};
  // Each look for other work is a system call, so this many idle tasks share one.
  static constexpr int kIdleTasksAtOnce = 16;

  struct IdleTask {
    Clock::time_point due;
    Task task;
  };

  // False once the queue has shut down.
  bool Step() {
    void* tag = nullptr;
    bool ok = false;
    const auto deadline = (idle_.empty() ? gpr_inf_future : gpr_inf_past)(GPR_CLOCK_MONOTONIC);
    const auto next = queue_->AsyncNext(&tag, &ok, deadline);
    if (next == grpc::CompletionQueue::SHUTDOWN) return false;
    if (next == grpc::CompletionQueue::GOT_EVENT) (*static_cast<Tag*>(tag))(ok);
    for (int i = 0; i < kIdleTasksAtOnce && !idle_.empty(); ++i) {
      if (next == grpc::CompletionQueue::GOT_EVENT && Clock::now() < idle_.front().due) break;
      own_.push_back(std::move(idle_.front().task));
      idle_.pop_front();
    }
    while (!own_.empty()) {
      running_.swap(own_);
      for (Task& task : running_) task();
      running_.clear();
    }
    corks_.EndBurst();
    return true;
  }

  static inline thread_local const Queue* current_ = nullptr;

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::thread thread_;
  Corks corks_;
  grpc::Alarm alarm_;
  // `own_` is empty between steps.
  Tag woken_ = [this](bool) {
    std::lock_guard lock(mutex_);
    own_.swap(posted_);
  };
  std::vector<Task> own_;
  std::vector<Task> running_;
  std::deque<IdleTask> idle_;

  std::mutex mutex_;
  std::vector<Task> posted_;
  bool stopped_ = false;
};

}  // namespace present::server
