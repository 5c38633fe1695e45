// Tries out one plugin, without a daemon.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/contract/verdict.h"

namespace present::contract {

// What became of one entry of a schema's `examples` or `x-refused`.
struct ExampleResult {
  // Where it is in schema.json, such as "examples/0".
  std::string name;
  // Why it did not go as the schema says. Empty if it did.
  std::string failure;
  // Their paths start at the block.
  std::vector<Finding> violations;
  // Of an accepted block.
  std::string markdown;
};

struct PluginReport {
  bool passed() const;

  std::string type;
  std::string version;
  // "schema", "library" or "process".
  std::string kind;
  std::vector<ExampleResult> examples;
};

// Loads the plugin in `folder` and runs its examples. Blocks. It is an error, which names the file,
// if the plugin does not load or has no example.
absl::StatusOr<PluginReport> CheckPlugin(const std::filesystem::path& folder);

}  // namespace present::contract
