#include "daemon/contract/url.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <idn2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>

#include "absl/strings/ascii.h"

// The steps and the character sets are those of the WHATWG URL Standard, for http and https.
namespace present::contract {
namespace {

constexpr auto npos = std::string_view::npos;

class ByteSet {
 public:
  consteval explicit ByteSet(std::string_view bytes, bool with_non_ascii = false) {
    for (const unsigned char byte : bytes) has_[byte] = true;
    std::fill(has_.begin() + 0x80, has_.end(), with_non_ascii);
  }

  // Removes and returns the start of `text`, up to the first byte that is in the set.
  std::string_view TakeUntil(std::string_view& text) const {
    const auto* stop = std::ranges::find_if(text, [this](unsigned char c) { return has_[c]; });
    const std::string_view taken(text.begin(), stop);
    text.remove_prefix(taken.size());
    return taken;
  }

  bool IsIn(std::string_view text) const {
    TakeUntil(text);
    return !text.empty();
  }

 private:
  std::array<bool, 256> has_ = {};
};

constexpr ByteSet kEndsScheme(":");
constexpr ByteSet kEndsAuthority("/?#");
constexpr ByteSet kEndsSegment("/");
constexpr ByteSet kEndsPath("?#");
constexpr ByteSet kEndsQuery("#");
constexpr ByteSet kForbiddenInHost(" #%/:<>?@[\\]^|");
constexpr ByteSet kNonAscii("", true);
constexpr ByteSet kEncodedInPath("\"<>^`{}", true);
constexpr ByteSet kEncodedInQuery("\"<>'", true);
constexpr ByteSet kEncodedInFragment("\"<>`", true);

absl::Status Fault(const char* message) { return absl::InvalidArgumentError(message); }

std::string Lower(std::string_view text) {
  std::string lower(text);
  absl::AsciiStrToLower(&lower);
  return lower;
}

bool HasSpaceOrControl(std::string_view text) {
  // With no early exit, the compiler tests many bytes at once.
  unsigned char found = 0;
  for (const unsigned char c : text) found |= c <= ' ' || c == 0x7f ? 1 : 0;
  for (std::size_t i = text.find('\xc2'); i != npos; i = text.find('\xc2', i + 1)) {
    if (i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xa0) return true;
  }
  return found != 0;
}

void AppendEncoded(std::string& out, std::string_view text, const ByteSet& encoded) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  for (out += encoded.TakeUntil(text); !text.empty(); out += encoded.TakeUntil(text)) {
    const auto byte = static_cast<unsigned char>(text[0]);
    for (const char c : {'%', kHex[byte >> 4], kHex[byte & 15]}) out += c;
    text.remove_prefix(1);
  }
}

// A % that starts no escape is left, and is then forbidden in a host.
std::string DecodeHost(std::string_view host) {
  if (host.find('%') == npos) return Lower(host);
  std::string out;
  for (std::size_t i = 0; i < host.size(); ++i) {
    auto byte = static_cast<unsigned char>(host[i]);
    if (byte == '%' && i + 2 < host.size() && absl::ascii_isxdigit(host[i + 1]) &&
        absl::ascii_isxdigit(host[i + 2])) {
      std::from_chars(&host[i + 1], &host[i + 1] + 2, byte, 16);
      i += 2;
    }
    out += absl::ascii_tolower(byte);
  }
  return out;
}

std::optional<std::string> Punycode(const std::string& host) {
  char* out = nullptr;
  if (idn2_to_ascii_8z(host.c_str(), &out, IDN2_NONTRANSITIONAL | IDN2_NFC_INPUT) != IDN2_OK) {
    return std::nullopt;
  }
  std::string converted = out;
  idn2_free(out);
  return converted;
}

std::optional<std::string> Ipv6(const std::string& address) {
  std::array<std::uint16_t, 8> pieces;
  if (inet_pton(AF_INET6, address.c_str(), pieces.data()) != 1) return std::nullopt;
  // inet_ntop would print some addresses with a dotted end, which browsers do not.
  std::size_t gap = pieces.size();
  std::size_t gap_size = 1;
  for (std::size_t i = 0, run = 0; i < pieces.size(); ++i) {
    run = pieces[i] == 0 ? run + 1 : 0;
    if (run > gap_size) {
      gap = i + 1 - run;
      gap_size = run;
    }
  }
  std::string out(1, '[');
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (i == gap) {
      out += i == 0 ? "::" : ":";
      i += gap_size - 1;
    } else {
      out += fmt::format("{:x}{}", ntohs(pieces[i]), i + 1 < pieces.size() ? ":" : "");
    }
  }
  return out + ']';
}

bool IsNumberLabel(std::string_view label) {
  if (label.starts_with("0x")) return std::ranges::all_of(label.substr(2), absl::ascii_isxdigit);
  return !label.empty() && std::ranges::all_of(label, absl::ascii_isdigit);
}

std::optional<std::string> Host(std::string_view written) {
  if (written.starts_with('[') && written.ends_with(']')) {
    return Ipv6(std::string(written.substr(1, written.size() - 2)));
  }
  std::optional<std::string> host = DecodeHost(written);
  if (HasSpaceOrControl(*host)) return std::nullopt;
  if (kNonAscii.IsIn(*host)) host = Punycode(*host);
  if (!host || host->empty() || kForbiddenInHost.IsIn(*host)) return std::nullopt;

  // A host that ends in a number is an IPv4 address, or nothing.
  std::string_view name = *host;
  if (name.ends_with('.')) name.remove_suffix(1);
  if (!IsNumberLabel(name.substr(name.rfind('.') + 1))) return host;
  host->resize(name.size());
  in_addr address;
  return inet_pton(AF_INET, host->c_str(), &address) == 1 ? host : std::nullopt;
}

// 1 for ".", 2 for "..", in any of their spellings; otherwise 0.
int Dots(std::string_view segment) {
  int dots = 0;
  for (; !segment.empty(); ++dots) {
    const bool escaped = segment.starts_with("%2e") || segment.starts_with("%2E");
    if (dots == 2 || (!escaped && segment[0] != '.')) return 0;
    segment.remove_prefix(escaped ? 3 : 1);
  }
  return dots;
}

void AppendPath(std::string& out, std::string_view path) {
  const std::size_t root = out.size();
  if (path.empty()) out += '/';
  while (!path.empty()) {
    path.remove_prefix(1);
    const std::string_view segment = kEndsSegment.TakeUntil(path);
    const int dots = Dots(segment);
    if (dots == 2) out.resize(std::max(root, out.rfind('/')));
    if (dots == 0 || path.empty()) out += '/';
    if (dots == 0) AppendEncoded(out, segment, kEncodedInPath);
  }
}

}  // namespace

absl::StatusOr<std::string> NormalizeUrl(std::string_view url) {
  if (url.starts_with('<')) return Fault("is HTML. Send only the URL in its src or href");
  std::string_view rest = url;
  std::string out = Lower(kEndsScheme.TakeUntil(rest));
  if ((out != "http" && out != "https") || !rest.starts_with("://")) {
    return Fault("must start with https:// or http://. Local paths and other schemes are refused");
  }
  if (HasSpaceOrControl(rest)) {
    return Fault("holds a space or a control character. Write a space as %20");
  }
  const int default_port = out == "http" ? 80 : 443;
  rest.remove_prefix(std::min(rest.find_first_not_of('/', 1), rest.size()));
  std::string_view authority = kEndsAuthority.TakeUntil(rest);
  const std::string_view path = kEndsPath.TakeUntil(rest);
  if (authority.find('\\') != npos || path.find('\\') != npos) {
    return Fault("holds a backslash. Use /");
  }

  if (const std::size_t at = authority.rfind('@'); at != npos) {
    if (at > 0 && authority.substr(0, at) != ":") {
      return Fault("holds a user name or a password. Remove them");
    }
    authority.remove_prefix(at + 1);
  }
  const std::size_t colon =
      authority.find(':', authority.starts_with('[') ? authority.find(']') : 0);
  const std::optional<std::string> host = Host(authority.substr(0, colon));
  if (!host) return Fault("has no valid host");
  out.reserve(2 * url.size());
  out.append("://").append(*host);
  if (colon != npos && colon + 1 < authority.size()) {
    std::uint16_t port = 0;
    const char* end = authority.data() + authority.size();
    const auto parsed = std::from_chars(&authority[colon + 1], end, port);
    if (parsed.ec != std::errc() || parsed.ptr != end) {
      return Fault("has a port that is not a number up to 65535");
    }
    if (port != default_port) out += fmt::format(":{}", port);
  }

  AppendPath(out, path);
  AppendEncoded(out, kEndsQuery.TakeUntil(rest), kEncodedInQuery);
  AppendEncoded(out, rest, kEncodedInFragment);
  return out;
}

}  // namespace present::contract
