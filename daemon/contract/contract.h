// The response contract over one set of plugins.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/contract/verdict.h"

namespace present::contract {

struct BlockType;
class Observer;

enum class Dialect { kJsonSchema, kOpenAiStrict, kAnthropic, kGemini };

inline constexpr char kToolName[] = "PresentResponse";

struct Tool {
  std::string name;
  std::string description;
  std::string schema_json;
};

// Immutable and thread-safe. A call keeps its contract, and so its plugins, alive until it is done.
class Contract : public std::enable_shared_from_this<Contract> {
 public:
  // Runs once: inline, or on a plugin's thread if a process plugin is involved. A refusal is a
  // Verdict. UNAVAILABLE means that a plugin failed.
  using Validated = std::function<void(absl::StatusOr<Verdict>)>;
  using Rendered = std::function<void(absl::StatusOr<std::string>)>;

  // `types` are sorted by name.
  explicit Contract(std::vector<std::unique_ptr<BlockType>> types, Observer* observer = nullptr);
  ~Contract();

  // Checks and repairs a model's arguments, which need not outlive the call.
  void Validate(std::string_view arguments, Validated done) const;

  // Checks a response from an archive, with the Markdown that was stored beside it. It differs from
  // Validate in keeping what this daemon does not know: a block that has its Markdown or whose type
  // is not loaded, and a whole response of another version, of which only `summary` is required. It
  // runs no process.
  absl::StatusOr<Verdict> ValidateArchived(std::string_view response,
                                           std::vector<BlockText> block_texts) const;

  // Gives a response as Markdown. What Validate would refuse is INVALID_ARGUMENT, except that
  // `block_texts` stand in for their blocks, and that a type may be turned off.
  void Render(std::string_view arguments, std::vector<BlockText> block_texts, Rendered done) const;

  // Offers `types`, or every loaded type if there are none. An unknown one is INVALID_ARGUMENT.
  absl::StatusOr<Tool> GetTool(Dialect dialect, std::span<const std::string> types) const;

  // The loaded block types.
  std::vector<std::string> Types() const;
  // Those that are turned off too.
  std::span<const std::unique_ptr<BlockType>> block_types() const { return types_; }
  Observer* observer() const { return observer_; }

 private:
  const std::vector<std::unique_ptr<BlockType>> types_;
  Observer* const observer_;
};

}  // namespace present::contract
