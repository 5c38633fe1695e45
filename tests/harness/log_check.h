// Holds every daemon of the test suite to its promise: no content and no token in the log.
#pragma once

#include <filesystem>
#include <string>

namespace present::harness {

// Gives a line of `log` that holds a token, a piece of JSON, or a text that is stored in
// `data_dir`, or else nothing. No daemon may be running there.
std::string FindLeak(const std::string& log, const std::filesystem::path& data_dir);

}  // namespace present::harness
