#include "daemon/contract/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "daemon/contract/findings.h"
#include "daemon/contract/schema.h"
#include "daemon/json/text.h"

namespace present::contract {
namespace {

// Removes a byte-order mark, and one code fence, from around the whole text.
std::string_view Unwrapped(std::string_view text) {
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  std::string_view inner = json::Trim(text);
  const char mark = inner.starts_with('~') ? '~' : '`';
  const std::size_t width = inner.find_first_not_of(mark);
  if (width < 3 || width == std::string_view::npos) return text;
  // The fence need not be closed: the parser will tell if the JSON is cut off.
  inner = inner.substr(width, inner.find_last_not_of(mark) + 1 - width);
  // The language's name goes, and its line break stays: errors keep their line numbers.
  inner.remove_prefix(std::min(inner.find_first_not_of(" \t"), inner.size()));
  return {std::ranges::find_if_not(inner, absl::ascii_isalnum), inner.end()};
}

}  // namespace

const json::Value* Source::Read(std::string_view arguments, const PresentValue& at) {
  if (arguments.size() > kMaxArgumentBytes) {
    Refuse(verdict_, at, "too_large", [&] {
      return fmt::format("The arguments are {} bytes; a response may have {}. {}", arguments.size(),
                         kMaxCanonicalBytes, kShorten);
    });
    return nullptr;
  }
  const std::string_view text = Unwrapped(arguments);
  if (text.size() != arguments.size()) {
    Repair(verdict_, at, "unwrapped",
           "Removed a code fence or a byte-order mark from around the JSON.");
  }
  return Parse(text, at);
}

const json::Value* Source::Parse(std::string_view text, const PresentValue& at) {
  absl::StatusOr<json::Document> document = json::Document::Parse(text, kMaxDepth, kMaxValues);
  if (document.ok()) return &documents_.emplace_back(*std::move(document)).root();
  if (absl::IsResourceExhausted(document.status())) {
    Refuse(verdict_, at, "too_large", [&] {
      return fmt::format("This is far over the {} bytes that a response may have: {}. {}",
                         kMaxCanonicalBytes, std::string(document.status().message()), kShorten);
    });
  } else {
    Refuse(verdict_, at, "malformed_json", [&] {
      const std::string cause = std::string(document.status().message());
      return documents_.empty()
                 ? fmt::format("The arguments are {}. Send one complete JSON object.", cause)
                 : fmt::format("This string holds {}. Send the value itself, not in quotes.",
                               cause);
    });
  }
  return nullptr;
}

const json::Value* Source::Unquoted(const json::Value& in, const PresentValue& at) {
  const std::string_view text = json::Trim(in.text);
  if (!text.starts_with('[') && !text.starts_with('{')) return &in;
  // Each costs a parse, however short it is.
  unquoted_bytes_ += text.size() + 32;
  if (gave_up()) return nullptr;
  const json::Value* value = Parse(text, at);
  if (value != nullptr)
    Repair(verdict_, at, "parsed_string", "Parsed JSON that was sent as a string.");
  return value;
}

bool Source::gave_up() const { return unquoted_bytes_ > 4 * kMaxCanonicalBytes; }

}  // namespace present::contract
