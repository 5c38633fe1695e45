// What the daemon counts, for Prometheus and for its status. No label holds an owner, a name or
// anything else that a caller chooses.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "daemon/store/commit.h"

namespace present::contract {
class Observer;
}

namespace present::v1 {
class Activity;
class GetStatusResponse;
}  // namespace present::v1

namespace present::server {

enum class Limit { kRequestSize, kQueue, kOwnerQueue, kStreams, kOwnerStreams, kRate, kStorage };

// Counts one method's calls.
class CallMeter {
 public:
  virtual ~CallMeter() = default;
  virtual void Count(absl::StatusCode code) = 0;
  virtual void Time(std::chrono::steady_clock::duration time) = 0;
};

// Thread-safe. It outlives what it gives out.
class Metrics {
 public:
  static std::unique_ptr<Metrics> Create();
  virtual ~Metrics() = default;

  virtual std::unique_ptr<CallMeter> ForMethod(const std::string& path) = 0;
  virtual store::CommitListener ForStore(const std::string& name) = 0;
  virtual contract::Observer& ForValidation() = 0;
  // Counts a refusal, and gives it as RESOURCE_EXHAUSTED.
  virtual absl::Status Refuse(Limit limit, const std::string& message) = 0;

  // With the levels of `now`, in Prometheus's text format.
  virtual std::string Text(const v1::GetStatusResponse& now) const = 0;
  virtual void Describe(v1::Activity& out) const = 0;
};

}  // namespace present::server
