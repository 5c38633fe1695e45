#include "tests/fuzz/targets.h"

#include <random>
#include <stdexcept>
#include <string>

#include "daemon/contract/markdown/safety.h"
#include "daemon/json/text.h"
#include "tests/contract/harness.h"

namespace present::fuzz {

void Check(bool holds, std::string_view property, std::string_view found) {
  if (holds) return;
  throw std::logic_error(std::string("broken: ").append(property).append("\n").append(found));
}

void CheckSame(std::string_view first, std::string_view second, std::string_view property) {
  if (first != second) Check(false, property, std::string(first).append("\n").append(second));
}

void CheckMessage(std::string_view message) {
  Check(!message.empty() && message.size() <= 2000 && json::IsUtf8(message),
        "a message is short, and is text", message);
}

void CheckRefusal(const absl::Status& status) {
  Check(absl::IsInvalidArgument(status), "bad input is INVALID_ARGUMENT", status.ToString());
  CheckMessage(std::string(status.message()));
}

void CheckSafe(std::string_view markdown, std::string_view property) {
  // With an @, no text is passed at a glance.
  const std::string parsed = "@\n\n" + std::string(markdown);
  for (const contract::MarkdownFault& fault : contract::FindMarkdownFaults(parsed)) {
    Check(fault.code == contract::kTooComplex, property, fault.message + "\n" += markdown);
  }
}

std::vector<std::string_view> Cut(std::string_view text) {
  std::minstd_rand random(std::hash<std::string_view>()(text));
  const bool is_text = json::IsUtf8(text);
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t size = 1 + random() % (random() % 2 == 0 ? 4 : 40);
    const std::string_view piece = is_text ? json::Head(text, size) : text.substr(0, size);
    if (!piece.empty()) pieces.push_back(piece);
    text.remove_prefix(piece.size());
  }
  return pieces;
}

const contract::Catalog& Plugins() {
  static const auto catalog = contract::Catalog::Load({.folders = {contract::Staged("plugins"),
                                                                   contract::Staged("examples")},
                                                       .disabled = {"schedule"}})
                                  .value();
  return *catalog;
}

}  // namespace present::fuzz
