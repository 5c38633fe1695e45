#include "daemon/run/names.h"

#include <algorithm>

namespace present::run {
namespace {

// Removes `collection/ID` from the front of `text`.
bool TakeId(std::string_view collection, std::string_view& text, std::string& id) {
  if (!text.starts_with(collection) || !text.substr(collection.size()).starts_with('/')) {
    return false;
  }
  text.remove_prefix(collection.size() + 1);
  id = text.substr(0, text.find('/'));
  text.remove_prefix(id.size());
  return IsId(id);
}

}  // namespace

std::optional<Name> Name::Parse(std::string_view text) {
  Name name{.family = text.starts_with(kPersons.logs) ? &kPersons : &kSessions};
  if (!TakeId(name.family->logs, text, name.log.name)) return std::nullopt;
  if (text.empty()) return name;
  text.remove_prefix(1);
  if (!TakeId(name.family->runs, text, name.run) || !text.empty()) return std::nullopt;
  return name;
}

std::string Name::WithRun(std::string_view id) const {
  std::string name;
  name.append(family->logs).append("/").append(log.name);
  if (!id.empty()) name.append("/").append(family->runs).append("/").append(id);
  return name;
}

absl::Status Name::NotFound() const { return absl::NotFoundError(ToString() + " does not exist"); }

bool IsId(std::string_view id) {
  return !id.empty() && id.size() <= 128 && id[0] != '.' && std::ranges::all_of(id, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("._:@|~-").find(c) != std::string_view::npos;
  });
}

bool IsCallId(std::string_view id) {
  return !id.empty() && id.size() <= 256 &&
         std::ranges::all_of(id, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace present::run
