// Page tokens.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/run/arguments.h"

namespace present::run {

// Where a listing goes on. Each listing gives the numbers its own meaning.
using Resume = std::array<std::int64_t, 4>;

// One page of one listing.
class Page {
 public:
  // `listing` is whatever must stay the same from page to page. A token of another listing is a
  // fault in `arguments`.
  Page(Arguments& arguments, std::string listing, std::string_view token, int size);

  int size() const { return size_; }
  // Not set on the first page.
  const std::optional<Resume>& resume() const { return resume_; }

  std::string Token(const Resume& resume) const;

 private:
  std::string listing_;
  int size_;
  std::optional<Resume> resume_;
};

}  // namespace present::run
