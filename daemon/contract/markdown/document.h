// Joins pieces of Markdown into one document.
#pragma once

#include <string>
#include <string_view>

namespace present::contract {

// Adds a part, safe by itself, to a document. Parts can act on each other: an open code fence
// swallows the next part, and a link definition serves every part. So an open fence is closed, a
// label that is taken is renamed, and a part that would still do harm is shown as its source.
void AppendMarkdown(std::string& document, std::string_view part);

}  // namespace present::contract
