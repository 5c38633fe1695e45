#include "daemon/host/plugin.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/host/library.h"
#include "daemon/host/process.h"
#include "daemon/json/text.h"
#include "present/value.h"

namespace present::host {
namespace {

class SchemaPlugin final : public Plugin {
 public:
  using Plugin::Plugin;
  void Submit(const Block& /*block*/, Done done) override { done(Review()); }
};

void AppendPath(std::string& path, const PresentValue& node) {
  if (node.parent == nullptr) return;
  AppendPath(path, *node.parent);
  path += '/';
  if (node.parent->kind != PRESENT_OBJECT) {
    const fmt::format_int index(&node - node.parent->children);
    path.append(index.data(), index.size());
    return;
  }
  for (std::string_view key = sdk::ToView(node.key);;) {
    const auto* mark = std::ranges::find_if(key, [](char c) { return c == '~' || c == '/'; });
    path.append(key.data(), mark - key.begin());
    if (mark == key.end()) return;
    path += *mark == '~' ? "~0" : "~1";
    key = {mark + 1, key.end()};
  }
}

}  // namespace

absl::Status Health::Fail(std::string_view cause, std::string_view detail) {
  {
    const std::lock_guard lock(mutex_);
    last_error_ = detail.empty() ? std::string(cause) : fmt::format("{}: {}", cause, detail);
  }
  absl::Status status = Unavailable(cause);
  if (on_failure_) on_failure_(std::string(status.message()));
  return status;
}

absl::Status Health::Unavailable(std::string_view cause) const {
  return absl::UnavailableError(fmt::format("the plugin for {} blocks failed: {}", type_, cause));
}

std::string Health::last_error() const {
  const std::lock_guard lock(mutex_);
  return last_error_;
}

absl::StatusOr<std::unique_ptr<Plugin>> Plugin::Start(const Manifest& manifest,
                                                      const Options& options) {
  auto health = std::make_shared<Health>(manifest.type, options.on_failure);
  switch (manifest.kind) {
    case Kind::kLibrary:
      return LoadLibrary(manifest, std::move(health));
    case Kind::kProcess:
      return options.supervisors.Start(manifest, options.call_deadline, std::move(health));
    case Kind::kSchema:
      break;
  }
  return std::make_unique<SchemaPlugin>(std::move(health));
}

std::string_view Nonsense(const Review& review) {
  for (const auto& [path, code, message] : review.violations) {
    if (!json::IsUtf8(message)) return "a violation's message is not UTF-8";
    if (json::IsBlank(message)) return "a violation has no message";
    if (!IsIdentifier(code)) return "a violation's code is not a-z, then up to 39 of a-z, 0-9, _";
    if (!path.empty() && path[0] != '/') return "a violation's path is not a JSON Pointer";
  }
  if (!review.markdown) return "";
  if (review.markdown->size() > kMaxMarkdownBytes) return "its Markdown is over 128 KiB";
  return json::IsUtf8(*review.markdown) ? "" : "its Markdown is not UTF-8";
}

std::string PathOf(const PresentValue& node) {
  std::string path;
  path.reserve(47);
  AppendPath(path, node);
  return path;
}

}  // namespace present::host
