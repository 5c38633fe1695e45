#include "tests/harness/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <thread>

#include "tests/harness/files.h"

namespace present::harness {
namespace {

int Checked(long result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return static_cast<int>(result);
}

// The standard streams are files in memory: unlike pipes they never fill up.
int MemoryFile(std::string_view content = {}) {
  const int file = Checked(memfd_create("stream", MFD_CLOEXEC), "memfd_create");
  Checked(pwrite(file, content.data(), content.size(), 0), "pwrite");
  Checked(fcntl(file, F_SETFL, O_APPEND), "fcntl");
  return file;
}

std::string Content(int file) { return ReadFile("/proc/self/fd/" + std::to_string(file)); }

std::vector<std::string> Environment(const std::map<std::string, std::string>& added) {
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!text.starts_with("PRESENTD_") && !added.contains(text.substr(0, text.find('=')))) {
      all.push_back(text);
    }
  }
  for (const auto& [name, value] : added) all.emplace_back(name).append("=").append(value);
  return all;
}

std::vector<char*> Pointers(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Process::Process(const Command& command) : out_(MemoryFile()), err_(MemoryFile()) {
  const int in = MemoryFile(command.input);
  const std::vector<std::string> environment = Environment(command.environment);
  const std::vector<char*> argv = Pointers(command.argv);
  const std::vector<char*> envp = Pointers(environment);
  pid_ = Checked(fork(), "fork");
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(in, STDIN_FILENO);
    dup2(out_, STDOUT_FILENO);
    dup2(err_, STDERR_FILENO);
    execvpe(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  close(in);
}

Process::~Process() {
  if (!status_) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(out_);
  close(err_);
}

std::string Process::out() const { return Content(out_); }

std::string Process::err() const { return Content(err_); }

bool Process::Running() {
  int status = 0;
  if (!status_ && Checked(waitpid(pid_, &status, WNOHANG), "waitpid") == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

void Process::Signal(int signal) {
  if (Running()) Checked(kill(pid_, signal), "kill");
}

Exit Process::Wait(std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (Running()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("a program has not exited; it wrote: " + err());
    }
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return {*status_, out(), err()};
}

Exit Run(const Command& command) { return Process(command).Wait(); }

bool IsOnPath(const std::string& program) {
  return Run({{"sh", "-c", "command -v \"$0\"", program}}).status == 0;
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace present::harness
