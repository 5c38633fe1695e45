#include "client/cpp/main_view.h"

#include <algorithm>

namespace present::client {

void Replacements::Note(const v1::Entry& entry) {
  if (!entry.has_replacement()) return;
  ranges_.emplace_back(entry.replacement().from_sequence(), entry.run_sequence());
}

bool Replacements::Hides(const v1::Entry& entry) const {
  return std::any_of(ranges_.begin(), ranges_.end(), [&](const auto& range) {
    return range.first <= entry.run_sequence() && entry.run_sequence() < range.second;
  });
}

}  // namespace present::client
