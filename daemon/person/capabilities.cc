#include "daemon/person/capabilities.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace present::person {

absl::Status RequireCapability(std::string_view name) {
  if (name == contract::kToolName) return absl::OkStatus();
  return absl::NotFoundError(fmt::format("no such capability; there is {}", contract::kToolName));
}

std::optional<std::string> Discover(const contract::Contract& contract, std::string_view query) {
  const std::vector<std::string> types = contract.Types();
  std::vector<std::string> keywords{"answer", "block", "compare", "display",    "draw",
                                    "graph",  "plot",  "present", "render",     "response",
                                    "result", "rich",  "show",    "structured", "visual"};
  keywords.insert(keywords.end(), types.begin(), types.end());
  const std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(std::string(query)),
                     absl::ByAnyChar(" \t\r\n,.;:?!\"'_/()-"), absl::SkipEmpty());
  // "charts" finds "chart", and "card" finds "cards".
  const auto alike = [](const std::string& word, const std::string& keyword) {
    return word.starts_with(keyword) || (word.size() > 3 && keyword.starts_with(word));
  };
  if (!words.empty() && std::ranges::find_first_of(words, keywords, alike) == words.end())
    return std::nullopt;
  return fmt::format(
      "Presents a rich, structured answer as blocks ({}). Simple replies stay plain text.",
      fmt::join(types, ", "));
}

}  // namespace present::person
