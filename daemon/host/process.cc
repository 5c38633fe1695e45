#include "daemon/host/process.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <future>

#include "daemon/host/child.h"
#include "daemon/json/writer.h"

namespace present::host {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr int kProtocol = 1;
// An interpreter takes longer to start than to answer.
constexpr int kDeadlinesToStart = 5;
constexpr std::size_t kMaxWaitingCalls = 1024;
constexpr milliseconds kFirstBackOff(100);
constexpr milliseconds kLongestBackOff(10000);

// Some line readers, Node's among them, also break lines at U+2028 and U+2029.
std::string ToLine(std::string_view json) {
  std::string line;
  line.reserve(json.size() + 1);
  for (std::size_t at = 0; (at = json.find("\xe2\x80")) != std::string_view::npos;) {
    const std::string_view character = json.substr(at, 3);
    line += json.substr(0, at);
    line += character == "\u2028" ? "\\u2028" : character == "\u2029" ? "\\u2029" : character;
    json.remove_prefix(at + character.size());
  }
  return line.append(json).append("\n");
}

std::optional<std::string> StringAt(const json::Value& object, std::string_view key) {
  const json::Value* value = object.Find(key);
  if (value == nullptr || value->type != json::Type::kString) return std::nullopt;
  return std::string(value->text);
}

std::int64_t IntegerAt(const json::Value& object, std::string_view key) {
  const json::Value* value = object.Find(key);
  return value == nullptr ? 0 : value->Integer().value_or(0);
}

absl::StatusOr<Review> ToReview(const json::Value& answer, bool render) {
  const json::Value* violations = answer.Find("violations");
  if (violations == nullptr || violations->type != json::Type::kArray) {
    return absl::UnavailableError("its answer lacks the array violations");
  }
  Review review;
  for (const json::Value& violation : violations->children) {
    review.violations.push_back({StringAt(violation, "path").value_or(""),
                                 StringAt(violation, "code").value_or(""),
                                 StringAt(violation, "message").value_or("")});
  }
  if (const json::Value* markdown = answer.Find("markdown");
      render && markdown != nullptr && markdown->type != json::Type::kNull) {
    review.markdown = StringAt(answer, "markdown");
    if (!review.markdown) return absl::UnavailableError("its markdown is not a string");
  }
  const std::string_view cause = Nonsense(review);
  if (!cause.empty()) return absl::UnavailableError(std::string(cause));
  return review;
}

}  // namespace

// Keeps one process running, and puts calls to it one at a time, so that a failure has one cause.
// It outlives its plugin, which lets the plugin go without waiting for the thread.
class Supervisor {
 public:
  Supervisor(Manifest manifest, milliseconds deadline, std::shared_ptr<Health> health)
      : manifest_(std::move(manifest)), deadline_(deadline), health_(std::move(health)) {}

  // The thread's body. It ends if the first start fails, or after Stop.
  void Run(std::promise<absl::Status> started) {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    if (const absl::Status status = Start(); !status.ok()) {
      const std::string words = Bury();
      started.set_value(BadFile(
          manifest_.file(),
          fmt::format("{}{}{}", std::string(status.message()), words.empty() ? "" : ": ", words)));
      return;
    }
    started.set_value(absl::OkStatus());
    while (!stopping()) {
      if (child_ == nullptr) {
        Restart();
      } else if (std::optional<Call> call = Next()) {
        Serve(*call);
      } else if (const absl::Status status = child_->Idle(wake_.get()); !status.ok()) {
        Fail(status).IgnoreError();
      }
    }
    FailWaiting(health_->Unavailable("it was unloaded"));
    if (child_ != nullptr) child_->Dismiss();
    child_.reset();
  }

  void Submit(const Block& block, Plugin::Done done) {
    Call call = {std::string(block.json), block.render, block.response, Clock::now() + deadline_,
                 std::move(done)};
    std::unique_lock lock(mutex_);
    if (!up_ || waiting_.size() >= kMaxWaitingCalls) {
      const std::string_view cause = up_ ? "too many calls wait for it" : "it is restarting";
      lock.unlock();
      call.done(health_->Unavailable(cause));
      return;
    }
    waiting_.push_back(std::move(call));
    eventfd_write(wake_.get(), 1);
  }

  void Stop() {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    eventfd_write(wake_.get(), 1);
  }

  bool up() const {
    const std::lock_guard lock(mutex_);
    return up_;
  }

 private:
  struct Call {
    std::string block;
    bool render = false;
    const void* response = nullptr;
    // It fails if its turn has not come by then.
    Clock::time_point expiry;
    Plugin::Done done;
  };

  absl::Status Start() {
    if (wake_.get() < 0) return absl::UnavailableError("the daemon is out of descriptors");
    absl::StatusOr<std::unique_ptr<Child>> child =
        Child::Spawn(manifest_.folder, manifest_.command);
    if (!child.ok()) return child.status();
    child_ = *std::move(child);
    const absl::StatusOr<json::Document> answer =
        Ask(json::ObjectWriter().String("method", "hello").Integer("protocol", kProtocol),
            kDeadlinesToStart * deadline_);
    if (!answer.ok()) return answer.status();
    if (const std::int64_t protocol = IntegerAt(answer->root(), "protocol");
        protocol != kProtocol) {
      return absl::UnavailableError(fmt::format(
          "it speaks protocol {}, and this daemon speaks protocol {}", protocol, kProtocol));
    }
    const std::string type = StringAt(answer->root(), "type").value_or("");
    const std::string version = StringAt(answer->root(), "version").value_or("");
    if (type != manifest_.type || version != manifest_.version) {
      return absl::UnavailableError(
          fmt::format("it says that it is \"{:.40} {:.40}\", but its schema is for \"{} {}\"", type,
                      version, manifest_.type, manifest_.version));
    }
    const std::lock_guard lock(mutex_);
    up_ = true;
    return absl::OkStatus();
  }

  void Restart() {
    ClearWake();
    if (stopping()) return;
    pollfd stop = {wake_.get(), POLLIN};
    if (poll(&stop, 1, static_cast<int>(back_off_.count())) != 0) return;
    back_off_ = std::min(2 * back_off_, kLongestBackOff);
    if (const absl::Status status = Start(); !status.ok()) Fail(status).IgnoreError();
  }

  void Serve(Call& call) {
    const Clock::time_point start = Clock::now();
    if (start > call.expiry) return call.done(health_->Fail("it is too slow for its load"));
    const absl::StatusOr<json::Document> answer = Ask(json::ObjectWriter()
                                                          .String("method", "review")
                                                          .Bool("render", call.render)
                                                          .Raw("block", call.block),
                                                      deadline_);
    absl::StatusOr<Review> review =
        answer.ok() ? ToReview(answer->root(), call.render) : answer.status();
    if (!review.ok()) return call.done(Fail(review.status()));
    back_off_ = kFirstBackOff;
    Excuse(call.response, Clock::now() - start);
    call.done(std::move(review));
  }

  // Time behind a block of the same response is no sign of load.
  void Excuse(const void* response, Clock::duration time) {
    const std::lock_guard lock(mutex_);
    for (Call& call : waiting_) {
      if (call.response == response) call.expiry += time;
    }
  }

  absl::StatusOr<json::Document> Ask(json::ObjectWriter& request, milliseconds deadline) {
    const absl::StatusOr<std::string> line =
        child_->Exchange(ToLine(request.Integer("id", ++id_).Finish()), deadline);
    if (!line.ok()) return line.status();
    absl::StatusOr<json::Document> answer = json::Document::Parse(*line);
    if (!answer.ok()) {
      return absl::UnavailableError("it answered with " + std::string(answer.status().message()));
    }
    if (IntegerAt(answer->root(), "id") == id_) return answer;
    return absl::UnavailableError("its answer lacks the id of the request");
  }

  // Gives up on the process. Returns the status for the call that it was serving.
  absl::Status Fail(const absl::Status& cause) {
    absl::Status status = health_->Fail(std::string(cause.message()), Bury());
    FailWaiting(status);
    return status;
  }

  // Ends the process, and returns its last words.
  std::string Bury() {
    const std::unique_ptr<Child> child = std::move(child_);
    return child == nullptr ? "" : child->last_words();
  }

  void FailWaiting(const absl::Status& status) {
    std::deque<Call> calls;
    {
      const std::lock_guard lock(mutex_);
      up_ = false;
      calls.swap(waiting_);
    }
    for (const Call& call : calls) call.done(status);
  }

  std::optional<Call> Next() {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty()) {
      if (!stopping_) ClearWake();
      return std::nullopt;
    }
    Call call = std::move(waiting_.front());
    waiting_.pop_front();
    return call;
  }

  void ClearWake() {
    eventfd_t count = 0;
    eventfd_read(wake_.get(), &count);
  }

  bool stopping() const {
    const std::lock_guard lock(mutex_);
    return stopping_;
  }

  const Manifest manifest_;
  const milliseconds deadline_;
  const std::shared_ptr<Health> health_;
  // Readable when there is a new call, or after Stop.
  const Descriptor wake_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};

  // The thread's own.
  std::unique_ptr<Child> child_;
  std::int64_t id_ = 0;
  milliseconds back_off_ = kFirstBackOff;

  // Guards the rest.
  mutable std::mutex mutex_;
  std::deque<Call> waiting_;
  bool up_ = false;
  bool stopping_ = false;
};

namespace {

class ProcessPlugin final : public Plugin {
 public:
  ProcessPlugin(std::shared_ptr<Health> health, std::shared_ptr<Supervisor> supervisor)
      : Plugin(std::move(health)), supervisor_(std::move(supervisor)) {}
  ~ProcessPlugin() override { supervisor_->Stop(); }

  void Submit(const Block& block, Done done) override {
    supervisor_->Submit(block, std::move(done));
  }
  bool restarting() const override { return !supervisor_->up(); }

 private:
  const std::shared_ptr<Supervisor> supervisor_;
};

}  // namespace

Supervisors::~Supervisors() {
  for (const Running& running : running_) running.supervisor->Stop();
}

absl::StatusOr<std::unique_ptr<Plugin>> Supervisors::Start(const Manifest& manifest,
                                                           milliseconds call_deadline,
                                                           std::shared_ptr<Health> health) {
  std::erase_if(running_, [](const Running& running) {
    return running.thread.wait_for(milliseconds(0)) == std::future_status::ready;
  });
  auto supervisor = std::make_shared<Supervisor>(manifest, call_deadline, health);
  std::promise<absl::Status> started;
  std::future<absl::Status> outcome = started.get_future();
  running_.push_back({supervisor, std::async(std::launch::async, &Supervisor::Run, supervisor,
                                             std::move(started))});
  if (absl::Status status = outcome.get(); !status.ok()) return status;
  return std::make_unique<ProcessPlugin>(std::move(health), std::move(supervisor));
}

}  // namespace present::host
