#include "daemon/server/config_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include "absl/strings/str_replace.h"

namespace present::server {
namespace {

Setting SettingOf(const std::string& name, const toml::node& node) {
  using enum Setting::Kind;
  if (const auto* text = node.as_string()) return {name, kString, {text->get()}};
  if (const auto* whole = node.as_integer())
    return {name, kInteger, {std::to_string(whole->get())}};
  if (const auto* flag = node.as_boolean())
    return {name, kBoolean, {flag->get() ? "true" : "false"}};
  if (!node.is_array()) return {name};
  Setting list{name, kStrings};
  for (const toml::node& item : *node.as_array()) {
    if (!item.is_string()) return {name};
    list.values.push_back(item.as_string()->get());
  }
  return list;
}

}  // namespace

absl::StatusOr<std::vector<Setting>> ParseConfig(const std::string& text) {
  try {
    // TOML has no line end of CR alone.
    const toml::table table =
        toml::parse(absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}}));
    std::vector<Setting> settings;
    for (const auto& [key, node] : table)
      settings.push_back(SettingOf(std::string(key.str()), node));
    return settings;
  } catch (const toml::parse_error& error) {
    return absl::InvalidArgumentError(
        fmt::format("line {}: {}", error.source().begin.line, error.description()));
  }
}

}  // namespace present::server
