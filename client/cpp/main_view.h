// The main view's rule for replaced turns. The log keeps them; a reader leaves them out.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "present/v1/entry.pb.h"

namespace present::client {

// Note every entry, in any order, and show those that are then not hidden.
class Replacements {
 public:
  void Note(const v1::Entry& entry);
  bool Hides(const v1::Entry& entry) const;

 private:
  // The hidden values of `run_sequence`, as half-open ranges.
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges_;
};

}  // namespace present::client
