#include "client/cpp/main_view.h"

#include <algorithm>

namespace present::client {

bool Replacements::Note(const v1::Entry& entry) {
  if (!entry.has_replacement()) return false;
  ranges_.emplace_back(entry.replacement().from_sequence(), entry.run_sequence());
  return true;
}

bool Replacements::Hides(const v1::Entry& entry) const {
  return std::any_of(ranges_.begin(), ranges_.end(), [&](const auto& range) {
    return range.first <= entry.run_sequence() && entry.run_sequence() < range.second;
  });
}

void LeaveOutReplaced(std::vector<v1::Entry>& entries) {
  Replacements replacements;
  for (const v1::Entry& entry : entries) replacements.Note(entry);
  std::erase_if(entries, [&](const v1::Entry& entry) { return replacements.Hides(entry); });
}

}  // namespace present::client
