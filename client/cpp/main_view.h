// The main view's rule for replaced turns. The log keeps them; a reader leaves them out.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "present/v1/entry.pb.h"

namespace present::client {

// For a live view: note each entry as it comes, and take back what is then hidden.
class Replacements {
 public:
  // Gives true if the entry starts a turn that replaces others.
  bool Note(const v1::Entry& entry);
  bool Hides(const v1::Entry& entry) const;

 private:
  // The hidden values of `run_sequence`, as half-open ranges.
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges_;
};

// Removes the entries that a replacement among `entries` hides. They may be in either order.
void LeaveOutReplaced(std::vector<v1::Entry>& entries);

}  // namespace present::client
