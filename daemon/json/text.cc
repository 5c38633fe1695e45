#include "daemon/json/text.h"

#include <array>

// IsUtf8 is in document.cc, the one file that pays for simdjson's header.
namespace present::json {
namespace {

constexpr auto kWideBlanks = std::to_array<std::string_view>(
    {"\u00a0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
     "\u2007", "\u2008", "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000",
     "\ufeff"});

bool IsContinuation(char byte) { return (byte & 0xc0) == 0x80; }

// The size of the blank character at one end of `text`, or 0.
std::size_t BlankSize(std::string_view text, bool at_start) {
  if (text.empty()) return 0;
  const auto byte = static_cast<unsigned char>(at_start ? text.front() : text.back());
  if (byte < 0x80) return byte == ' ' || (byte >= '\t' && byte <= '\r') ? 1 : 0;
  for (const std::string_view blank : kWideBlanks) {
    if (static_cast<char>(byte) != (at_start ? blank.front() : blank.back())) continue;
    if (at_start ? text.starts_with(blank) : text.ends_with(blank)) return blank.size();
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
