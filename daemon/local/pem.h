// Certificates and keys, as people save them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace present::local {

// The file's text, with each block starting a line, as OpenSSL needs: a byte-order mark, or files
// that were joined without a line break, would hide one. Gives nothing, and sets errno, on failure.
std::optional<std::string> ReadPem(const std::filesystem::path& path);

}  // namespace present::local
