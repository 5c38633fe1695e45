// Joins pieces of Markdown into one document.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace present::contract {

// Parts can act on each other: an open code fence swallows the next part, and a link definition
// serves every part. So an open fence is closed, a label that is taken is renamed, and a part that
// would still do harm, or cost too much to check, is shown as its source.
class MarkdownDocument {
 public:
  // `start` is made of escaped text.
  explicit MarkdownDocument(std::string start = "");

  // `part` is safe by itself.
  void Append(std::string_view part);
  std::string Finish() { return std::move(text_); }

 private:
  std::string text_;
  // Of the links and footnotes that are defined so far.
  std::set<std::string> labels_;
  // Each check reads the whole text, so all of them share this.
  std::int64_t budget_;
};

}  // namespace present::contract
