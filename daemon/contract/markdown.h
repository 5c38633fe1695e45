// What makes Markdown safe to show.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace present::contract {

struct MarkdownFault {
  std::string_view code;
  std::string message;
};

// The first fault of each kind in `text`.
std::vector<MarkdownFault> FindMarkdownFaults(std::string_view text);

// Adds a part, safe by itself, to a document. Parts can act on each other: an open code fence
// swallows the next part, and a link definition can complete another part's image. So an open fence
// is closed, and a part that would still do harm is shown as code.
void AppendMarkdown(std::string& document, std::string_view part);

}  // namespace present::contract
