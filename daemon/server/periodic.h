// Work that repeats.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "daemon/store/records.h"

namespace present::server {

// Runs `work` at once and then after each pause, until the thread is dropped.
inline std::jthread Every(store::Micros pause, std::function<void(std::stop_token)> work) {
  return std::jthread([pause, work = std::move(work)](std::stop_token stop) {
    std::mutex mutex;
    std::condition_variable_any wake;
    std::unique_lock lock(mutex);
    while (!stop.stop_requested()) {
      work(stop);
      wake.wait_for(lock, stop, std::chrono::microseconds(pause), [] { return false; });
    }
  });
}

}  // namespace present::server
