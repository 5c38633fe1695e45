// The one interface to the three kinds of plugin.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/host/manifest.h"
#include "present/plugin_abi.h"

namespace present::host {

// Room for a block of the largest size with every character escaped.
inline constexpr std::size_t kMaxMarkdownBytes = 128 << 10;

// One block in canonical form, as a tree and as JSON.
struct Block {
  const PresentValue* tree = nullptr;
  std::string_view json;
  // Whether its Markdown is wanted too.
  bool render = false;
  // The same for the blocks of one response, and for no other that is in flight.
  const void* response = nullptr;
};

struct Violation {
  // A JSON Pointer into the block.
  std::string path;
  std::string code;
  std::string message;
};

struct Review {
  std::vector<Violation> violations;
  // Absent if it was not wanted, or if the plugin leaves rendering to the daemon.
  std::optional<std::string> markdown;
};

class Supervisors;

struct Options {
  // Runs the processes.
  Supervisors& supervisors;
  std::chrono::milliseconds call_deadline{2000};
  // Hears of each failure, on any thread. The message holds no content.
  std::function<void(const std::string&)> on_failure;
};

// How one plugin is doing. Thread-safe.
class Health {
 public:
  Health(std::string type, std::function<void(const std::string&)> on_failure)
      : type_(std::move(type)), on_failure_(std::move(on_failure)) {}

  // Records a failure, and returns the UNAVAILABLE that callers get. `detail` may quote content, so
  // only last_error() has it.
  absl::Status Fail(std::string_view cause, std::string_view detail = "");
  // The same status, for a call that is turned away.
  absl::Status Unavailable(std::string_view cause) const;
  std::string last_error() const;

 private:
  const std::string type_;
  const std::function<void(const std::string&)> on_failure_;
  mutable std::mutex mutex_;
  std::string last_error_;
};

// Thread-safe. It may be destroyed on any thread, from `done` too, and that does not block.
class Plugin {
 public:
  using Done = std::function<void(absl::StatusOr<Review>)>;

  // Loads a library, or starts a process and waits for its greeting. An error names the file.
  static absl::StatusOr<std::unique_ptr<Plugin>> Start(const Manifest& manifest,
                                                       const Options& options);

  explicit Plugin(std::shared_ptr<Health> health) : health_(std::move(health)) {}
  virtual ~Plugin() = default;

  // Never blocks. Calls `done` once, inline or on the plugin's thread, with a well-formed review or
  // UNAVAILABLE. The block need not outlive this call.
  virtual void Submit(const Block& block, Done done) = 0;
  virtual bool restarting() const { return false; }

  Health& health() const { return *health_; }

 private:
  const std::shared_ptr<Health> health_;
};

// What makes a plugin's review unusable; empty if nothing does.
std::string_view Nonsense(const Review& review);

// The JSON Pointer from the root of its tree to `node`.
std::string PathOf(const PresentValue& node);

}  // namespace present::host
