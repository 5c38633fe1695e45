#include "tests/fault/trial.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <stdexcept>

#include "present/v1/person.pb.h"
#include "present/v1/session.pb.h"
#include "tests/harness/require.h"

namespace present::fault {
namespace {

using harness::Require;

constexpr std::array kOwners{"ann", "bob"};
constexpr unsigned kWorkers = 4;
// A backup starts after each this many answers.
constexpr std::int64_t kAnswersPerBackup = 150;
// At full speed, the store would grow by more with each backup that is waited for.
constexpr std::chrono::milliseconds kPauseForBackup{40};

int PortOfListening(int socket) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  Require(bind(socket, generic, size) == 0 && listen(socket, 8) == 0 &&
              getsockname(socket, generic, &size) == 0,
          "a port to listen on");
  return ntohs(address.sin_port);
}

}  // namespace

Trial::Trial(unsigned seed, std::chrono::milliseconds pause)
    : bait_(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)),
      daemon_(
          {.flags = {"--log-level", "debug", "--plugin-dir",
                     harness::BuildPath("lib/presentd/examples"), "--disable-type", "schedule"}}) {
  const std::string url = fmt::format("http://127.0.0.1:{}/a.png", PortOfListening(bait_));
  const auto on_answer = [this, pause] {
    ++answers_;
    std::this_thread::sleep_for(slowed_ ? kPauseForBackup : pause);
  };
  for (unsigned i = 0; i < kWorkers; ++i) {
    const std::string owner = kOwners[i % 2];
    const client::Client client = Connect(owner);
    const unsigned own_seed = seed * kWorkers + i;
    Worker& worker =
        workers_.emplace_back(client, Worker::Setting{owner, own_seed, url, on_answer});
    threads_.push_back(Start([&worker](std::stop_token stop) {
      while (!stop.stop_requested()) worker.Step();
    }));
    Watch& watch = watches_.emplace_back();
    watch.reading = {.log = {owner, kSharedSession}, .main_only = i >= 2};
    watch.thread = Start([=, this, &watch](auto stop) { Follow(watch, client, own_seed, stop); });
  }
  if (!is_embedded()) return;
  threads_.push_back(Start([this](std::stop_token stop) {
    // Ever more rarely, as the store grows.
    for (std::int64_t due = kAnswersPerBackup; !stop.stop_requested();) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      if (answers_ < due && !slowed_) continue;
      BackUp();
      due = answers_ + kAnswersPerBackup + answers_ / 20;
    }
  }));
}

Trial::~Trial() { close(bait_); }

client::Client Trial::Connect(const std::string& owner) const {
  return daemon_.Connect({.owner = owner});
}

std::jthread Trial::Start(std::function<void(std::stop_token)> work) {
  return std::jthread([this, work = std::move(work)](std::stop_token stop) {
    try {
      work(stop);
    } catch (const std::exception& error) {
      const std::lock_guard lock(mutex_);
      failure_ = error.what();
    }
  });
}

void Trial::RequireNoFailure() {
  const std::lock_guard lock(mutex_);
  if (!failure_.empty()) throw std::runtime_error(failure_);
}

// Hangs up at random, to resume from its cursor.
void Trial::Follow(Watch& watch, const client::Client& client, unsigned seed,
                   std::stop_token stop) {
  std::mt19937 random(seed);
  v1::WatchRequest request;
  request.set_parent(kSharedSession);
  request.set_view(watch.reading.main_only ? v1::VIEW_MAIN : v1::VIEW_FULL);
  request.set_form(v1::FORM_JSON);
  const auto on_message = [&](const v1::WatchResponse& message) {
    for (const v1::Entry& entry : message.entries()) {
      watch.reading.entries.push_back(entry);
      request.set_after_cursor(entry.cursor());
      watch.reached = entry.sequence();
      if (random() % 200 == 0) return false;
    }
    drafts_ += message.drafts_size();
    if (message.has_bookmark()) watch.reached = message.bookmark().sequence();
    return true;
  };
  while (!stop.stop_requested()) {
    const absl::Status status =
        client.Watch(v1::WatchRequest(request), {.on_message = on_message, .stop = stop});
    if (!stop.stop_requested()) Require(status);
  }
}

// A backup that a kill cuts short must fail. One that succeeds is restored and served, and must
// have all that a watcher had been shown before it began.
void Trial::BackUp() {
  const harness::TempDir folder;
  const std::string path = folder.path() / "backup";
  const std::string restored = folder.path() / "data";
  const std::array<std::int64_t, kOwners.size()> shown{watches_[0].reached, watches_[1].reached};
  const harness::Exit made = harness::Run(
      {{harness::BuildPath("bin/presentctl"), "--data-dir", daemon_.data_dir(), "backup", path}});
  if (made.status != 0) {
    ++cut_backups_;
    return Require(!std::filesystem::exists(path), "nothing of a backup that failed");
  }
  const std::string presentd = harness::BuildPath("bin/presentd");
  for (const harness::Exit& exit :
       {harness::Run({{presentd, "--check", path}}),
        harness::Run({{presentd, "--data-dir", restored, "--restore", path}})}) {
    Require(exit.status == 0, "a sound backup, not " + exit.out + exit.err);
  }
  const harness::Daemon served({.data_dir = restored});
  for (std::size_t i = 0; i < kOwners.size(); ++i) {
    const Log& log = watches_[i].reading.log;
    if (shown[i] == 0) continue;
    Entries entries = Require(ListAll(served.Connect({.owner = log.owner}), log.name));
    Require(std::ssize(entries) >= shown[i], "a backup to have what was shown before it");
    // That daemon ends abandoned turns itself.
    while (std::ssize(entries) > shown[i] &&
           entries.back().end().outcome() == v1::OUTCOME_INTERRUPTED)
      entries.pop_back();
    // A cursor covers its entry's content, and a long trial has no room for every copy.
    for (const v1::Entry& entry : entries) restored_cursors_[log].insert(entry.cursor());
  }
  ++backups_;
}

bool Trial::is_embedded() const {
  return std::filesystem::exists(daemon_.data_dir() / "sessions.db");
}

void Trial::AwaitBackup() {
  if (!is_embedded()) return;
  const int before = backups_;
  slowed_ = true;
  Await([&] { return backups_ > before; }, "a backup to finish");
  slowed_ = false;
}

void Trial::Await(const std::function<bool()>& condition, std::string_view expected) {
  Require(harness::Eventually([&] { return RequireNoFailure(), condition(); }), expected);
}

void Trial::AwaitAnswers(std::int64_t count) {
  const std::int64_t due = answers_ + count;
  Await([&] { return answers_ >= due; }, "the daemon to go on answering");
}

void Trial::KillAndRestart() {
  history_.daemon_log += daemon_.Stop(SIGKILL).err;
  daemon_.Restart();
}

History Trial::Finish() {
  for (std::jthread& thread : threads_) thread.request_stop();
  threads_.clear();
  RequireNoFailure();
  for (Worker& worker : workers_) worker.Report(history_);
  history_.daemon_log += daemon_.Stop().err;
  daemon_.Restart({});
  // Abandoned turns go on ending for a second, so the logs are read until they stand still.
  const bool settled = harness::Eventually([&] {
    for (const char* owner : kOwners) ReadEverything(owner);
    return std::ranges::all_of(watches_, [&](const Watch& watch) {
      return watch.reached == std::ssize(history_.replay[watch.reading.log]);
    });
  });
  Require(settled, "every watch to reach the end");
  for (Watch& watch : watches_) {
    watch.thread = {};
    const std::int64_t head = std::ssize(history_.replay[watch.reading.log]);
    std::erase_if(watch.reading.entries,
                  [&](const auto& entry) { return entry.sequence() > head; });
    history_.watches.push_back(std::move(watch.reading));
  }
  RequireNoFailure();
  for (auto& [log, cursors] : restored_cursors_) {
    for (const v1::Entry& entry : history_.replay[log]) cursors.erase(entry.cursor());
    Require(cursors.empty(), "each entry of a restored backup to be in the replay");
  }
  history_.tokens.push_back(daemon_.token());
  for (const auto& file : std::filesystem::directory_iterator(daemon_.data_dir())) {
    if (file.is_regular_file()) history_.stored_bytes += harness::ReadFile(file);
  }
  for (int fetch = 0; (fetch = accept(bait_, nullptr, nullptr)) >= 0; close(fetch)) {
    ++history_.connections;
  }
  return std::move(history_);
}

void Trial::ReadEverything(const std::string& owner) {
  const client::Client client = Connect(owner);
  const auto read = [&](const auto& logs) {
    for (const auto& log : logs) {
      history_.replay[{owner, log.name()}] = ListAll(client, log.name()).value();
    }
    return true;
  };
  absl::Status status = client.ForEachPage<v1::ListSessionsResponse>(
      v1::ListSessionsRequest(), [&](const auto& page) { return read(page.sessions()); });
  status.Update(client.ForEachPage<v1::ListPersonsResponse>(
      v1::ListPersonsRequest(), [&](const auto& page) { return read(page.persons()); }));
  Require(status);
}

}  // namespace present::fault
