// A real presentd for one test.
#pragma once

#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace present::harness {

// A sanitizer keeps freed memory and adds its own, so bounds on memory hold only without one.
#ifdef PRESENT_SANITIZED
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

struct DaemonOptions {
  // Flags besides --data-dir and --listen.
  std::vector<std::string> flags;
  std::map<std::string, std::string> environment;
  // By default a new folder, removed with the Daemon.
  std::filesystem::path data_dir;
  // What comes before the flags: presentd, a wrapper around it, or a peer that behaves like it.
  std::vector<std::string> program = {BuildPath("bin/presentd")};
};

class Daemon {
 public:
  // Starts it on free ports and waits until it listens. Throws, with its log, if it exits instead.
  explicit Daemon(DaemonOptions options = {});
  // Ends the program if anything that the daemon has logged holds content or a token.
  ~Daemon();

  pid_t pid() const { return process_->pid(); }
  // `127.0.0.1:PORT`.
  const std::string& address() const { return address_; }
  const std::string& http_address() const { return http_address_; }
  const std::filesystem::path& data_dir() const { return options_.data_dir; }
  std::string token() const;
  // The memory that it has resident, and the most that it has had, in MiB.
  double Megabytes() const;
  double PeakMegabytes() const;
  // How many files and connections it has open.
  std::ptrdiff_t Descriptors() const;
  // Standard error since the latest start.
  std::string log() const { return process_->err(); }

  // A client on the socket, or on the port with the token.
  client::Client Connect(client::Options options = {}) const;
  client::Client ConnectTcp(client::Options options = {}) const;

  void Signal(int signal) { process_->Signal(signal); }
  // Signals it and waits for it to exit.
  Exit Stop(int signal = SIGTERM);
  void Kill() { Stop(SIGKILL); }
  // Starts it again on the same folder and ports, after a Stop if it still runs.
  void Restart();
  void Restart(std::vector<std::string> flags);

 private:
  void Start();

  DaemonOptions options_;
  TempDir temp_;
  std::string address_ = "127.0.0.1:0";
  std::string http_address_ = "127.0.0.1:0";
  std::string earlier_logs_;
  std::optional<Process> process_;
};

}  // namespace present::harness
