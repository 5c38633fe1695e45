#include "daemon/local/pem.h"

#include <fstream>
#include <string_view>

namespace present::local {

std::optional<std::string> ReadPem(const std::filesystem::path& path) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  constexpr std::string_view kBegin = "-----BEGIN";
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char c = 0; file.get(c);) {
    if (c == '\r' && file.peek() == '\n') continue;
    text += c == '\r' ? '\n' : c;
    if (text.ends_with(kMark)) text.resize(text.size() - kMark.size());
    if (text.ends_with(kBegin)) text.insert(text.size() - kBegin.size(), 1, '\n');
  }
  return file.eof() ? std::optional(text) : std::nullopt;
}

}  // namespace present::local
