// A plugin, with its schema compiled.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "daemon/contract/schema.h"
#include "daemon/host/manifest.h"
#include "daemon/host/plugin.h"

namespace present::contract {

struct BlockType {
  // An error names the file at fault.
  static absl::StatusOr<std::unique_ptr<BlockType>> Load(host::Manifest manifest, bool enabled,
                                                         const host::Options& options);

  std::string_view name() const { return manifest.type; }
  bool enabled() const { return plugin != nullptr; }

  host::Manifest manifest;
  // Points into `manifest`.
  Schema schema;
  // Whether the typed mirror holds its blocks. If not, each is stored with its Markdown.
  bool mirrored = false;
  std::unique_ptr<host::Plugin> plugin;
};

}  // namespace present::contract
