#include "daemon/store/postgres/monitor.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <random>
#include <utility>

#include "absl/strings/str_split.h"

namespace present::store::postgres {
namespace {

constexpr std::chrono::seconds kProbePause{1};
constexpr int kReconnectPauseMs = 200;
// A payload must be shorter than 8,000 bytes, and one more key has to fit.
constexpr std::size_t kHintBytes = 7000;

std::string NewSender() {
  std::random_device random;
  return fmt::format("{:x}.{:x}", random(), random());
}

}  // namespace

Monitor::Monitor(std::string url, std::function<void(const absl::Status&)> on_health)
    : url_(std::move(url)), sender_(NewSender()), stop_event_(eventfd(0, EFD_CLOEXEC)) {
  Probe();
  on_health_ = std::move(on_health);
  if (health_.ok()) thread_ = std::jthread([this](std::stop_token stop) { Work(stop); });
}

Monitor::~Monitor() {
  thread_.request_stop();
  eventfd_write(stop_event_, 1);
  thread_ = {};
  close(stop_event_);
}

absl::Status Monitor::Health() const {
  std::lock_guard lock(mutex_);
  if (!health_.ok() || failed_writes_ == 0) return health_;
  return absl::UnavailableError("PostgreSQL has failed a write, and no probe has written since");
}

absl::Status Monitor::FinishWrite(Connection& db, const char* schema) {
  absl::Status status = db.Finish();
  if (absl::IsUnavailable(status) || absl::IsResourceExhausted(status)) {
    std::lock_guard lock(mutex_);
    ++failed_writes_;
    failed_schema_ = schema;
  }
  return status;
}

void Monitor::Open(Connection& db) const {
  std::unique_lock lock(mutex_);
  if (!reachable_) return db.Fail(absl::UnavailableError("PostgreSQL cannot be reached"));
  const std::int64_t epoch = epoch_;
  lock.unlock();
  db.Open(url_, epoch);
}

void Monitor::Probe() {
  const bool is_new = db_.Open(url_, 0);
  if (is_new) db_.Script("LISTEN presentd;");
  db_.Await();
  const bool reachable = db_.status().ok();

  std::unique_lock lock(mutex_);
  const std::int64_t failed_writes = failed_writes_;
  const char* const schema = failed_schema_;
  lock.unlock();
  db_.BeginWrite(schema);
  // Only a transaction that writes needs room on the disk, and waits for the standby.
  if (failed_writes > 0) db_.Send("UPDATE @.format SET version = version");
  const absl::Status health = db_.Finish();

  lock.lock();
  if (health.ok()) failed_writes_ -= failed_writes;
  const bool changed = std::exchange(health_, health) != health;
  reachable_ = reachable;
  if (is_new) ++epoch_;
  lock.unlock();
  if (changed && on_health_) on_health_(health);
  if (is_new) missed_ = true;
  if (!reachable || !missed_.exchange(false)) return;
  std::lock_guard listeners_lock(listeners_mutex_);
  for (const auto& [schema, listener] : listeners_) {
    if (listener) listener({}, false);
  }
}

void Monitor::Work(std::stop_token stop) {
  for (;; Probe()) {
    if (health_.ok()) {
      db_.Listen(kProbePause, stop_event_, [this](std::string_view hint) { Deliver(hint); });
    } else {
      // A server that answers, but is not fit for writes, is not worth asking as often.
      pollfd stopping{stop_event_, POLLIN};
      poll(&stopping, 1, reachable_ ? 1000 : kReconnectPauseMs);
    }
    if (stop.stop_requested()) return;
    // The probe decides whether a lost connection means that the database is away.
    if (!db_.status().ok()) db_.Finish().IgnoreError();
  }
}

// A hint is lines: the sender, the schema, and then each log's owner and name.

void Monitor::Hint(Connection& db, std::string_view schema, std::span<const Key> logs) const {
  while (!logs.empty()) {
    std::string hint = fmt::format("{}\n{}", sender_, schema);
    for (; !logs.empty() && hint.size() < kHintBytes; logs = logs.subspan(1)) {
      hint.append("\n").append(logs[0].owner).append("\n").append(logs[0].name);
    }
    db.Send("SELECT pg_notify('presentd', convert_from($1, 'UTF8'))", hint);
  }
}

void Monitor::Deliver(std::string_view hint) {
  if (hint.starts_with(sender_)) return;
  const std::vector<std::string> lines = absl::StrSplit(std::string(hint), '\n');
  std::lock_guard lock(listeners_mutex_);
  const auto found = lines.size() > 1 ? listeners_.find(lines[1]) : listeners_.end();
  if (found == listeners_.end() || !found->second) return;
  // Never as a deletion: by now the name may be another log's, whose watches must go on.
  for (std::size_t i = 2; i + 1 < lines.size(); i += 2)
    found->second({lines[i], lines[i + 1]}, false);
}

void Monitor::Listen(const std::string& schema, Store::Listener listener) {
  std::lock_guard lock(listeners_mutex_);
  listeners_[schema] = std::move(listener);
}

}  // namespace present::store::postgres
