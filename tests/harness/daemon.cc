#include "tests/harness/daemon.h"

#include <re2/re2.h>

#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <utility>

#include "daemon/local/data_dir.h"
#include "tests/harness/log_check.h"
#include "tests/harness/postgres.h"

namespace present::harness {
namespace {

client::Client Connected(client::Options options) {
  // The largest requests take an instrumented daemon longer than a client waits by default.
  if (kSanitized && options.attempt_timeout == client::Options().attempt_timeout) {
    options.attempt_timeout = kPatience;
  }
  absl::StatusOr<client::Client> client = client::Client::Connect(std::move(options));
  if (!client.ok()) throw std::runtime_error(client.status().ToString());
  return *std::move(client);
}

std::string ProcPath(pid_t pid, const char* name) {
  return "/proc/" + std::to_string(pid) + "/" + name;
}

double MegabytesAt(pid_t pid, std::string_view key) {
  const std::string status = ReadFile(ProcPath(pid, "status"));
  return std::stod(status.substr(status.find(key) + key.size())) / 1024;
}

}  // namespace

Daemon::Daemon(DaemonOptions options) : options_(std::move(options)) {
  if (options_.data_dir.empty()) options_.data_dir = temp_.path() / "data";
  if (!options_.environment.contains("PRESENTD_DATABASE")) {
    options_.environment["PRESENTD_DATABASE"] = ChosenDatabase(data_dir());
  }
  Start();
}

Daemon::~Daemon() {
  const std::string logs = earlier_logs_ + log();
  process_.reset();
  // A test may go on to look at a folder of its own, so that is left as it is.
  const std::string leak = FindLeak(logs, temp_.path() / "data");
  if (leak.empty()) return;
  std::cerr << "presentd logged content or a token: " << leak << '\n';
  std::abort();
}

std::string Daemon::token() const {
  const std::string text = ReadFile(data_dir() / local::kTokenFile);
  return text.substr(0, text.find('\n'));
}

double Daemon::Megabytes() const { return MegabytesAt(pid(), "VmRSS:"); }

double Daemon::PeakMegabytes() const { return MegabytesAt(pid(), "VmHWM:"); }

std::ptrdiff_t Daemon::Descriptors() const {
  return std::distance(std::filesystem::directory_iterator(ProcPath(pid(), "fd")), {});
}

client::Client Daemon::Connect(client::Options options) const {
  options.data_dir = data_dir();
  return Connected(std::move(options));
}

client::Client Daemon::ConnectTcp(client::Options options) const {
  options.address = address();
  options.token = token();
  return Connected(std::move(options));
}

Exit Daemon::Stop(int signal) {
  Signal(signal);
  return process_->Wait();
}

void Daemon::Restart() {
  Stop();
  Start();
}

void Daemon::Restart(std::vector<std::string> flags) {
  options_.flags = std::move(flags);
  Restart();
}

void Daemon::Start() {
  Command command{options_.program, options_.environment};
  command.argv.insert(command.argv.end(), {"--data-dir", data_dir(), "--listen", address_});
  command.argv.insert(command.argv.end(), options_.flags.begin(), options_.flags.end());
  // As a variable, so that a test's flag wins and a peer need not know it.
  command.environment.emplace("PRESENTD_HTTP_LISTEN", http_address_);
  command.environment.emplace("PRESENTD_LOG_LEVEL", "debug");
  if (process_) earlier_logs_ += log();
  process_.emplace(command);

  const RE2 listening(R"re("message":"listening".*"address":"([^"]+)")re");
  const bool settled = Eventually(
      [&] { return !process_->Running() || RE2::PartialMatch(log(), listening, &address_); });
  if (!settled || !process_->Running()) {
    throw std::runtime_error(command.argv[0] + " did not start; it wrote: " + log());
  }
  RE2::PartialMatch(log(), R"re("http_address":"([^"]+)")re", &http_address_);
}

}  // namespace present::harness
