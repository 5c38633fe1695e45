// A line on a terminal that shows long work going on.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace present::cli {

// Shows nothing for quick work, or if standard error is not a terminal.
class Progress {
 public:
  Progress(std::string activity, std::string unit);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Clear(); }

  // `total` is 0 if it is not known.
  void Update(std::int64_t done, std::int64_t total = 0);
  // Makes room for other output.
  void Clear();

 private:
  std::string activity_;
  std::string unit_;
  std::chrono::steady_clock::time_point next_;
  bool shown_ = false;
};

}  // namespace present::cli
