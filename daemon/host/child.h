// A child process that answers a line with a line.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/host/descriptor.h"

namespace present::host {

// For one thread, which must block SIGPIPE. After an error, a Child is good only for last_words().
class Child {
 public:
  // Runs `command` in `folder`, in a process group of its own, with default signal handling, no
  // descriptor of the daemon's, and of its environment only PATH.
  static absl::StatusOr<std::unique_ptr<Child>> Spawn(const std::filesystem::path& folder,
                                                      std::vector<std::string> command);
  // Kills the process group.
  ~Child();

  // `line` ends in a line feed.
  absl::StatusOr<std::string> Exchange(std::string_view line, std::chrono::milliseconds deadline);
  // Waits until `wake` is readable. It is an error if the child exits or writes first.
  absl::Status Idle(int wake);
  // Ends the child's input, and gives it a moment to exit.
  void Dismiss();

  // The end of what it wrote to standard error, in ASCII.
  std::string last_words();

 private:
  // Reads what has arrived.
  absl::Status ReadOutput(std::string& into);
  void ReadErrors();
  // How the child ended, if it does so within `patience`.
  std::string AwaitExit(std::chrono::milliseconds patience) const;

  pid_t pid_ = 0;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::string error_tail_;
};

}  // namespace present::host
