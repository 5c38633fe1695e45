#include "daemon/host/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "daemon/json/text.h"

namespace present::host {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr std::size_t kMaxLineBytes = 1 << 20;
constexpr std::size_t kErrorTailBytes = 1000;

// Only the daemon's end does not block.
bool OpenPipe(Descriptor& ours, Descriptor& theirs, bool we_write) {
  std::array<int, 2> ends;
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  ours = Descriptor(ends[we_write ? 1 : 0]);
  theirs = Descriptor(ends[we_write ? 0 : 1]);
  return fcntl(ours.get(), F_SETFL, O_NONBLOCK) == 0;
}

// Appends what has arrived. False at the end of the stream.
bool ReadSome(const Descriptor& from, std::string& into) {
  std::array<char, 65536> buffer;
  const ssize_t size = read(from.get(), buffer.data(), buffer.size());
  if (size > 0) into.append(buffer.data(), size);
  return size > 0 || (size < 0 && errno == EAGAIN);
}

std::vector<char*> Terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Spawn(const std::filesystem::path& folder,
                                                    std::vector<std::string> command) {
  const auto failed = [&](int error) {
    return absl::UnavailableError(
        fmt::format("cannot run {}: {}", command[0], std::generic_category().message(error)));
  };
  auto child = std::make_unique<Child>();
  std::array<Descriptor, 3> standard;
  if (!OpenPipe(child->input_, standard[0], true) ||
      !OpenPipe(child->output_, standard[1], false) ||
      !OpenPipe(child->errors_, standard[2], false)) {
    return failed(errno);
  }

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, standard[fd].get(), fd);
  posix_spawn_file_actions_addclosefrom_np(&actions, 3);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  std::vector<std::string> environment = {"LANG=C.UTF-8"};
  if (const char* path = std::getenv("PATH")) environment.push_back(fmt::format("PATH={}", path));

  pid_t pid = 0;
  const int error = posix_spawnp(&pid, command[0].c_str(), &actions, &attributes,
                                 Terminated(command).data(), Terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return failed(error);
  child->pid_ = pid;
  return child;
}

Child::~Child() {
  if (pid_ == 0) return;
  // Nothing else reaps the child, so its id cannot have been given to another process.
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

absl::StatusOr<std::string> Child::Exchange(std::string_view line, milliseconds deadline) {
  const Clock::time_point end = Clock::now() + deadline;
  std::string answer;
  while (true) {
    if (!line.empty()) {
      const ssize_t written = write(input_.get(), line.data(), line.size());
      // If the child has closed its input, its output or the deadline will say why.
      if (written < 0 && errno != EAGAIN) line = {};
      if (written > 0) line.remove_prefix(written);
    }
    const auto left = std::chrono::ceil<milliseconds>(end - Clock::now());
    if (left.count() <= 0) {
      return absl::UnavailableError(
          fmt::format("it did not answer in {} ms; does it end each answer with a line feed, and "
                      "flush its output?",
                      deadline.count()));
    }
    std::array<pollfd, 3> fds = {{{output_.get(), POLLIN},
                                  {errors_.get(), POLLIN},
                                  {line.empty() ? -1 : input_.get(), POLLOUT}}};
    poll(fds.data(), fds.size(), static_cast<int>(left.count()));
    if (fds[1].revents != 0) ReadErrors();
    if (fds[0].revents == 0) continue;

    const std::size_t searched = answer.size();
    if (absl::Status status = ReadOutput(answer); !status.ok()) return status;
    if (answer.size() > kMaxLineBytes) return absl::UnavailableError("its answer is over 1 MiB");
    const std::size_t line_end = answer.find('\n', searched);
    if (line_end == std::string::npos) continue;
    if (line_end + 1 == answer.size() && line.empty()) return answer;
    return absl::UnavailableError("it did not answer one line with one line");
  }
}

absl::Status Child::Idle(int wake) {
  while (true) {
    std::array<pollfd, 3> fds = {
        {{output_.get(), POLLIN}, {errors_.get(), POLLIN}, {wake, POLLIN}}};
    poll(fds.data(), fds.size(), -1);
    if (fds[1].revents != 0) ReadErrors();
    if (fds[0].revents != 0) {
      std::string unasked;
      const absl::Status status = ReadOutput(unasked);
      return status.ok() ? absl::UnavailableError("it wrote without being asked") : status;
    }
    if (fds[2].revents != 0) return absl::OkStatus();
  }
}

void Child::Dismiss() {
  input_ = Descriptor();
  AwaitExit(milliseconds(1000));
}

std::string Child::last_words() {
  ReadErrors();
  std::string words = error_tail_;
  std::ranges::replace_if(
      words, [](unsigned char c) { return c < ' '; }, ' ');
  std::ranges::replace_if(
      words, [](unsigned char c) { return c > '~'; }, '?');
  return std::string(json::Trim(words));
}

absl::Status Child::ReadOutput(std::string& into) {
  if (ReadSome(output_, into)) return absl::OkStatus();
  const std::string ending = AwaitExit(milliseconds(100));
  return absl::UnavailableError(ending.empty() ? "it closed its output" : ending);
}

void Child::ReadErrors() {
  if (!ReadSome(errors_, error_tail_)) errors_ = Descriptor();
  error_tail_.erase(0, error_tail_.size() - std::min(error_tail_.size(), kErrorTailBytes));
}

std::string Child::AwaitExit(milliseconds patience) const {
  const Clock::time_point end = Clock::now() + patience;
  siginfo_t info = {};
  while (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0 &&
         Clock::now() < end) {
    std::this_thread::sleep_for(milliseconds(2));
  }
  if (info.si_pid == 0) return "";
  return fmt::format("it {} {}",
                     info.si_code == CLD_EXITED ? "exited with status" : "was ended by signal",
                     info.si_status);
}

}  // namespace present::host
