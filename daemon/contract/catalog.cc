#include "daemon/contract/catalog.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/contract/block_type.h"
#include "daemon/contract/wording.h"

namespace present::contract {
namespace {

absl::StatusOr<std::shared_ptr<const Contract>> LoadSet(const CatalogOptions& options,
                                                        host::Supervisors& supervisors) {
  absl::StatusOr<std::vector<host::Manifest>> manifests = host::FindPlugins(options.folders);
  if (!manifests.ok()) return manifests.status();
  const auto twice = std::ranges::adjacent_find(*manifests, {}, &host::Manifest::type);
  if (twice != manifests->end()) {
    return host::BadFile(twice[1].file(), fmt::format("the type {} is registered already, by {}",
                                                      twice->type, twice->file().native()));
  }

  const host::Options host_options = {
      supervisors, options.call_deadline, [](const std::string& message) {
        spdlog::default_logger()->log(spdlog::level::warn, spdlog::string_view_t(message));
      }};
  std::vector<std::unique_ptr<BlockType>> types;
  for (host::Manifest& manifest : *manifests) {
    const bool enabled = std::ranges::count(options.disabled, manifest.type) == 0;
    auto type = BlockType::Load(std::move(manifest), enabled, host_options);
    if (!type.ok()) return type.status();
    types.push_back(*std::move(type));
  }
  if (std::ranges::none_of(types, &BlockType::enabled)) {
    std::string folders;
    for (const std::filesystem::path& folder : options.folders) folders += ' ' + folder.native();
    return absl::FailedPreconditionError("no block type is turned on; looked in" + folders);
  }
  return std::make_shared<Contract>(std::move(types), options.observer);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Catalog>> Catalog::Load(CatalogOptions options) {
  std::unique_ptr<Catalog> catalog(new Catalog(std::move(options)));
  if (absl::Status status = catalog->Reload(); !status.ok()) return status;
  // A misspelt name would leave its type on. Later, the plugin may rightly have been removed.
  for (const std::string& name : catalog->options_.disabled) {
    if (std::ranges::count(catalog->current_->block_types(), name, &BlockType::name) > 0) continue;
    std::vector<std::string_view> names;
    for (const auto& type : catalog->current_->block_types()) names.push_back(type->name());
    return absl::FailedPreconditionError(fmt::format(
        "cannot turn off the block type \"{}\": no plugin has it. {}", name, Offer(name, names)));
  }
  return catalog;
}

std::shared_ptr<const Contract> Catalog::Current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

absl::Status Catalog::Reload() {
  const std::lock_guard reloading(reload_mutex_);
  absl::StatusOr<std::shared_ptr<const Contract>> loaded = LoadSet(options_, supervisors_);
  const std::lock_guard lock(mutex_);
  reload_error_ = std::string(loaded.status().message());
  // The old set goes with `loaded`, outside the lock.
  if (loaded.ok()) current_.swap(*loaded);
  return loaded.status();
}

std::string Catalog::reload_error() const {
  const std::lock_guard lock(mutex_);
  return reload_error_;
}

}  // namespace present::contract
