#include "daemon/person/capabilities.h"

#include <fmt/format.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace present::person {

absl::Status RequireCapability(std::string_view name) {
  if (name == kPresentResponse) return absl::OkStatus();
  return absl::NotFoundError(fmt::format("no such capability; there is {}", kPresentResponse));
}

std::optional<std::string> Discover(const contract::Contract& contract, std::string_view query) {
  std::string description = fmt::format(
      "Present a rich, structured answer: show or display results as visual blocks ({}). Simple "
      "replies stay plain text.",
      fmt::join(contract.Types(), ", "));
  const std::string searched = absl::AsciiStrToLower(kPresentResponse + (" " + description));
  const std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(std::string(query)), absl::ByAnyChar(" \t\r\n,.;:?!\"'"),
                     absl::SkipEmpty());
  for (std::string word : words) {
    // "charts" finds "chart".
    if (word.size() > 3 && word.ends_with('s')) word.pop_back();
    if (absl::StrContains(searched, word)) return description;
  }
  if (words.empty()) return description;
  return std::nullopt;
}

}  // namespace present::person
