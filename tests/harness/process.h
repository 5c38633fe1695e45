// Child processes for tests and benchmarks.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace present::harness {

// How long the harness waits for anything before it gives up.
inline constexpr std::chrono::seconds kPatience{60};

struct Command {
  // The program, as a path or a name on PATH, and its arguments.
  std::vector<std::string> argv;
  // Added to this process's environment, from which every PRESENTD_ variable is left out.
  std::map<std::string, std::string> environment;
  std::string input;
};

struct Exit {
  // The exit code, or 128 plus the number of the signal.
  int status = 0;
  std::string out;
  std::string err;
};

// A running program. It is killed with this object, and also when the thread that started it ends,
// so that a test that crashes leaves nothing behind.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  // What it has written so far.
  std::string out() const;
  std::string err() const;

  bool Running();
  void Signal(int signal);
  Exit Wait(std::chrono::seconds patience = kPatience);

 private:
  int out_;
  int err_;
  pid_t pid_;
  std::optional<int> status_;
};

// Runs a program to its end.
Exit Run(const Command& command);

bool IsOnPath(const std::string& program);

// Polls `condition`. Gives false if it has not held within kPatience.
bool Eventually(const std::function<bool()>& condition);

}  // namespace present::harness
