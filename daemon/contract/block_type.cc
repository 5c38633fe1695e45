#include "daemon/contract/block_type.h"

#include <fmt/core.h>

#include "daemon/contract/mirror.h"
#include "daemon/contract/walk.h"

namespace present::contract {
namespace {

// A stand-in that broke its own schema would be refused as if the model had sent it.
std::string StandInFault(const Schema& schema, std::string_view field) {
  for (const json::Value* stand_in : {schema.if_absent, schema.if_missing, schema.if_blank}) {
    if (stand_in == nullptr) continue;
    Walk walk({}, Purpose::kPublish);
    walk.Run(schema, *stand_in);
    const Verdict& verdict = walk.verdict();
    if (verdict.accepted() && verdict.repairs.empty()) continue;
    return fmt::format("the {} of \"{}\" does not fit its own schema. {}", stand_in->key, field,
                       (verdict.accepted() ? verdict.repairs : verdict.violations)[0].message);
  }
  for (const Schema& child : schema.children) {
    std::string fault = StandInFault(child, child.name.empty() ? field : child.name);
    if (!fault.empty()) return fault;
  }
  return "";
}

}  // namespace

absl::StatusOr<std::unique_ptr<BlockType>> BlockType::Load(host::Manifest manifest, bool enabled,
                                                           const host::Options& options) {
  auto type = std::make_unique<BlockType>();
  type->manifest = std::move(manifest);
  absl::StatusOr<Schema> schema = CompileBlock(type->name(), type->manifest.schema->root());
  const std::string fault =
      schema.ok() ? StandInFault(*schema, type->name()) : std::string(schema.status().message());
  if (!fault.empty()) return host::BadFile(type->manifest.file(), fault);
  type->schema = *std::move(schema);
  type->mirrored = Mirrors(type->name(), type->schema);
  if (!enabled) return type;

  absl::StatusOr<std::unique_ptr<host::Plugin>> plugin =
      host::Plugin::Start(type->manifest, options);
  if (!plugin.ok()) return plugin.status();
  type->plugin = *std::move(plugin);
  return type;
}

}  // namespace present::contract
