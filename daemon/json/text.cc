#include "daemon/json/text.h"

// IsUtf8 is in document.cc, the one file that pays for simdjson's header.
namespace present::json {
namespace {

bool IsContinuation(char byte) { return (byte & 0xc0) == 0x80; }

// Whether `bytes`, which are one to three, are one blank character.
bool IsOneBlank(std::string_view bytes) {
  if (bytes.size() == 1) return bytes[0] == ' ' || (bytes[0] >= '\t' && bytes[0] <= '\r');
  if (bytes.size() == 2) return bytes == "\u00a0";
  if ((bytes[0] & 0xf0) != 0xe0 || !IsContinuation(bytes[1]) || !IsContinuation(bytes[2])) {
    return false;
  }
  const int code = (bytes[0] & 0x0f) << 12 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f);
  return code == 0x1680 || (code >= 0x2000 && code <= 0x200a) || code == 0x2028 || code == 0x2029 ||
         code == 0x202f || code == 0x205f || code == 0x3000 || code == 0xfeff;
}

// The size of the blank character at one end of `text`, or 0.
std::size_t BlankSize(std::string_view text, bool at_start) {
  for (std::size_t size = 1; size <= 3 && size <= text.size(); ++size) {
    if (IsOneBlank({at_start ? text.begin() : text.end() - size, size})) return size;
  }
  return 0;
}

}  // namespace

std::string_view Trim(std::string_view text) {
  while (const std::size_t size = BlankSize(text, true)) text.remove_prefix(size);
  while (const std::size_t size = BlankSize(text, false)) text.remove_suffix(size);
  return text;
}

std::size_t Length(std::string_view text) {
  std::size_t units = 0;
  for (const char byte : text) {
    units += (IsContinuation(byte) ? 0 : 1) + (static_cast<unsigned char>(byte) >= 0xf0 ? 1 : 0);
  }
  return units;
}

std::string_view Head(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && IsContinuation(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

std::string_view Tail(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  text.remove_prefix(text.size() - bytes);
  while (!text.empty() && IsContinuation(text.front())) text.remove_prefix(1);
  return text;
}

}  // namespace present::json
