// Joins pieces of Markdown into one document.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace present::contract {

// Parts can act on each other: an open code fence swallows the next part, and a link definition
// serves every part. So an open fence is closed, a label that is taken is renamed, and a part that
// would still do harm, or cost too much to check, is shown as its source.
class MarkdownDocument {
 public:
  // The steps of every check come out of `budget`. `start` is made of escaped text.
  explicit MarkdownDocument(std::int64_t& budget, std::string start = "")
      : budget_(budget), start_(std::move(start)) {}

  // `part` is safe by itself.
  void Append(std::string_view part);
  std::string Finish();

 private:
  struct Part {
    std::string source;
    // With labels of its own, and leaving nothing open.
    std::string sealed;
  };

  std::string Sealed(std::string_view source);
  std::string JoinedPartByPart();

  std::int64_t& budget_;
  const std::string start_;
  std::vector<Part> parts_;
  // Of the links and footnotes that may be defined so far.
  std::set<std::string> labels_;
};

}  // namespace present::contract
