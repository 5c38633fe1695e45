#include "daemon/server/gate.h"

#include <fmt/core.h>

#include <atomic>
#include <unordered_map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "daemon/access/keyring.h"
#include "daemon/server/call_log.h"
#include "daemon/server/limits.h"
#include "daemon/server/metrics.h"
#include "daemon/server/quota.h"

namespace present::server {
namespace {

using Recognition = access::Keyring::Recognition;

absl::Status Stopping() { return absl::UnavailableError("presentd is stopping; try again"); }

// The token in an `authorization` header, or nothing.
std::string_view SecretOf(std::string_view header) {
  const absl::string_view scheme = "bearer ";
  const absl::string_view value(header.data(), header.size());
  if (!absl::StartsWithIgnoreCase(value, scheme)) return {};
  const absl::string_view secret = absl::StripAsciiWhitespace(value.substr(scheme.size()));
  return {secret.data(), secret.size()};
}

class Passage;

// How other threads reach a call, which may end at any time.
class Mailbox {
 public:
  Mailbox(Visitor& visitor, std::weak_ptr<Passage> passage)
      : visitor_(&visitor), passage_(std::move(passage)) {}

  void Send(absl::AnyInvocable<void(Passage&)> task);

  void Close() {
    std::lock_guard lock(mutex_);
    visitor_ = nullptr;
  }

 private:
  std::mutex mutex_;
  Visitor* visitor_;
  const std::weak_ptr<Passage> passage_;
};

class Gatehouse final : public Gate {
 public:
  Gatehouse(const GateParts& parts, const std::vector<Method>& methods) : parts_(parts) {
    for (const Method& method : methods)
      meters_[method.path] = parts.metrics.ForMethod(method.path);
    parts_.keyring.Listen([this] { Review(); });
  }
  ~Gatehouse() override { parts_.keyring.Listen(nullptr); }

  std::shared_ptr<Pass> Open(const Method& method, Visitor& visitor) override;
  void Review() override;

  void Stop() override {
    stopping_ = true;
    Review();
  }

 private:
  friend class Passage;

  struct Stream {
    bool endless;
    std::shared_ptr<const store::Token> token;
    std::shared_ptr<Mailbox> mailbox;
  };

  const GateParts parts_;
  const std::shared_ptr<const store::Token> operator_ = access::OperatorToken();
  std::unordered_map<std::string, std::unique_ptr<CallMeter>> meters_;
  CallLog log_;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;
  // The open streams that have not been told to end.
  std::unordered_map<const Passage*, Stream> streams_;
};

class Passage final : public Pass, public std::enable_shared_from_this<Passage> {
 public:
  Passage(Gatehouse& gate, const Method& method, Visitor& visitor)
      : gate_(gate), parts_(gate.parts_), method_(method), visitor_(visitor) {
    caller_.owner.clear();
  }
  ~Passage() override { Finish(absl::CancelledError()); }

  void Admit(const Arrival& arrival, Next next) override {
    traceparent_ = CheckedTraceparent(arrival.traceparent);
    if (gate_.stopping_) return next(Stopping());
    if (method_.rule == access::Rule::kPublic) return next(Enter());
    if (arrival.authorization.empty() && arrival.by_socket) {
      return next(Enter(gate_.operator_, arrival.owner));
    }
    const std::string_view secret = SecretOf(arrival.authorization);
    if (secret.empty()) {
      return next(
          absl::UnauthenticatedError("send `authorization: Bearer TOKEN` once, with a token from "
                                     "`presentctl token create`, or "
                                     "the one in admin.token in the data folder"));
    }
    if (std::optional<Recognition> token = parts_.keyring.Recognise(secret)) {
      return next(Enter(*std::move(token), arrival.owner));
    }
    next_ = std::move(next);
    parts_.keyring.LookUp(
        std::string(secret),
        [mailbox = mailbox(), owner = std::string(arrival.owner)](Recognition token) {
          mailbox->Send([owner, token = std::move(token)](Passage& passage) {
            passage.Resume(passage.Enter(token, owner));
          });
        });
  }

  void Take(std::size_t bytes, Next next) override {
    if (bytes > method_.max_request_bytes) {
      return next(parts_.metrics.Refuse(
          Limit::kRequestSize, fmt::format("the request is {} bytes, and this method's limit is {}",
                                           bytes, method_.max_request_bytes)));
    }
    if (method_.work == Work::kAppend) {
      const auto size = static_cast<std::int64_t>(bytes);
      if (absl::Status room = parts_.quota.Reserve(caller_.owner, size); !room.ok()) {
        return next(std::move(room));
      }
      reserved_ += size;
    }
    // A stream has one request under way at most, and the number of streams is limited.
    if (!method_.unary || method_.work < Work::kRead) return next(absl::OkStatus());
    // The place is left before this passage goes, and it wakes under the lock that leaving takes.
    const absl::StatusOr<bool> may_run = parts_.limits.Queue(place_, bytes, [this] {
      visitor_.Post([self = weak_from_this()] {
        const std::shared_ptr<Passage> passage = self.lock();
        if (passage && !passage->finished_) passage->Resume(absl::OkStatus());
      });
    });
    if (!may_run.ok() || *may_run) return next(may_run.status());
    next_ = std::move(next);
  }

  const access::Bearer& caller() const override { return caller_; }

  void Finish(const absl::Status& outcome) override {
    if (std::exchange(finished_, true)) return;
    if (mailbox_) mailbox_->Close();
    if (!method_.unary) {
      std::lock_guard lock(gate_.mutex_);
      gate_.streams_.erase(this);
    }
    parts_.limits.Leave(place_);
    if (method_.work >= Work::kWrite && !caller_.owner.empty()) {
      parts_.quota.Settle(caller_.owner, reserved_, outcome.ok());
    }
    const auto time = std::chrono::steady_clock::now() - start_;
    CallMeter& meter = *gate_.meters_.at(method_.path);
    meter.Count(outcome.code());
    if (method_.unary) meter.Time(time);
    if (gate_.stopping_ && outcome == Stopping()) return;
    gate_.log_.Write({method_.path, outcome, time, caller_.owner,
                      token_ ? std::string_view(token_->id) : "", traceparent_, token_ != nullptr});
  }

  bool finished() const { return finished_; }
  void End(const absl::Status& why) { visitor_.End(why); }

 private:
  absl::Status Enter(Recognition token, std::string_view owner) {
    if (!token.ok()) return token.status();
    token_ = *std::move(token);
    absl::StatusOr<access::Bearer> caller = access::Authorise(token_, method_.rule, owner);
    if (!caller.ok()) return caller.status();
    caller_ = *std::move(caller);
    return Enter();
  }

  absl::Status Enter() {
    absl::Status status = parts_.limits.Enter(place_, caller_.owner, method_);
    if (!status.ok() || method_.unary) return status;
    std::lock_guard lock(gate_.mutex_);
    // A review that this stream has just missed would not come again.
    if (gate_.stopping_) return Stopping();
    if (token_) status = parts_.keyring.Check(*token_);
    if (status.ok()) gate_.streams_[this] = {method_.endless, token_, mailbox()};
    return status;
  }

  void Resume(absl::Status status) { std::exchange(next_, nullptr)(std::move(status)); }

  const std::shared_ptr<Mailbox>& mailbox() {
    if (!mailbox_) mailbox_ = std::make_shared<Mailbox>(visitor_, weak_from_this());
    return mailbox_;
  }

  Gatehouse& gate_;
  const GateParts& parts_;
  const Method& method_;
  Visitor& visitor_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string traceparent_;
  std::shared_ptr<const store::Token> token_;
  access::Bearer caller_;
  Limits::Place place_;
  std::int64_t reserved_ = 0;
  // While it waits for the token store, or for its turn.
  Next next_;
  std::shared_ptr<Mailbox> mailbox_;
  bool finished_ = false;
};

void Mailbox::Send(absl::AnyInvocable<void(Passage&)> task) {
  std::lock_guard lock(mutex_);
  if (visitor_ == nullptr) return;
  visitor_->Post([weak = passage_, task = std::move(task)]() mutable {
    const std::shared_ptr<Passage> passage = weak.lock();
    if (passage && !passage->finished()) task(*passage);
  });
}

std::shared_ptr<Pass> Gatehouse::Open(const Method& method, Visitor& visitor) {
  return std::make_shared<Passage>(*this, method, visitor);
}

void Gatehouse::Review() {
  std::lock_guard lock(mutex_);
  std::erase_if(streams_, [this](const auto& entry) {
    const Stream& stream = entry.second;
    absl::Status why = stream.token ? parts_.keyring.Check(*stream.token) : absl::OkStatus();
    if (stopping_ && stream.endless) why.Update(Stopping());
    if (why.ok()) return false;
    stream.mailbox->Send([why](Passage& passage) { passage.End(why); });
    return true;
  });
}

}  // namespace

std::unique_ptr<Gate> Gate::Create(const GateParts& parts, const std::vector<Method>& methods) {
  return std::make_unique<Gatehouse>(parts, methods);
}

}  // namespace present::server
