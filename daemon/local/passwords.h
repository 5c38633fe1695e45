// Keeps a database's URL, which may hold a password, out of sight.
#pragma once

#include <string>

namespace present::local {

// `text`, with asterisks from the scheme of each such URL to the end of its line.
std::string HideDatabaseUrls(std::string text);
// The same in the process list. Call it once the arguments have been read.
void HideDatabaseUrls(int argc, char** argv);

}  // namespace present::local
