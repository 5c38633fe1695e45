#include "daemon/run/paging.h"

#include <fmt/core.h>

#include <charconv>

#include "daemon/run/digest.h"

namespace present::run {

Page::Page(Arguments& arguments, std::string listing, std::string_view token, int size)
    : listing_(std::move(listing)), size_(size) {
  if (token.empty()) return;
  std::string_view rest = token;
  for (std::int64_t& number : resume_.emplace()) {
    std::from_chars(rest.data(), rest.data() + rest.size(), number, 16);
    rest.remove_prefix(rest.find('.') + 1);
  }
  arguments.Require(token == Token(*resume_), "page_token",
                    "is not from this listing: keep the other fields as they were");
}

std::string Page::Token(const Resume& resume) const {
  const std::string numbers =
      fmt::format("{:x}.{:x}.{:x}.{:x}.", resume[0], resume[1], resume[2], resume[3]);
  return numbers + ToHex(DigestOf({listing_, numbers}));
}

}  // namespace present::run
