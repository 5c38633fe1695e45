#include "daemon/server/health.h"

#include <google/protobuf/descriptor.h>

#include <utility>

namespace present::server {

struct Health::Watcher final : run::Source<Reply> {
  Watcher(Health& health, std::string service) : health(health), service(std::move(service)) {}

  void Next(run::Done<std::optional<Reply>> done) override {
    std::lock_guard lock(health.mutex_);
    waiting = std::move(done);
    SendIfChanged();
  }

  void SendIfChanged() {
    const Reply::ServingStatus status = health.StatusOf(service);
    if (!waiting || status == last.status()) return;
    last.set_status(status);
    std::exchange(waiting, nullptr)(std::optional(last));
  }

  Health& health;
  const std::string service;
  run::Done<std::optional<Reply>> waiting;
  Reply last;
};

absl::Status Health::Ready() const {
  if (stopping_) return absl::UnavailableError("presentd is stopping");
  absl::Status status = stores_.sessions.Health();
  status.Update(stores_.persons.Health());
  if (!status.ok() || !failures_.recent()) return status;
  return absl::UnavailableError("a commit has just failed; the log says why");
}

Health::Reply::ServingStatus Health::StatusOf(const std::string& service) const {
  if (!service.empty() &&
      google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service) == nullptr) {
    return Reply::SERVICE_UNKNOWN;
  }
  return Ready().ok() ? Reply::SERVING : Reply::NOT_SERVING;
}

void Health::Check(const Request& request, run::Done<Reply> done) {
  Reply reply;
  reply.set_status(StatusOf(request.service()));
  if (reply.status() == Reply::SERVICE_UNKNOWN) return done(absl::NotFoundError("no such service"));
  done(reply);
}

absl::StatusOr<std::shared_ptr<run::Source<Health::Reply>>> Health::Watch(const run::Caller&,
                                                                          const Request& request) {
  auto watcher = std::make_shared<Watcher>(*this, request.service());
  std::lock_guard lock(mutex_);
  watchers_.push_back(watcher);
  return watcher;
}

void Health::Poll() {
  std::lock_guard lock(mutex_);
  std::erase_if(watchers_, [](const std::weak_ptr<Watcher>& weak) {
    const std::shared_ptr<Watcher> watcher = weak.lock();
    if (watcher) watcher->SendIfChanged();
    return !watcher;
  });
}

}  // namespace present::server
