#include "daemon/run/fields.h"

#include <fmt/core.h>

#include "daemon/json/text.h"
#include "daemon/run/digest.h"

namespace present::run {
namespace {

// Sums of such numbers cannot overflow, and JavaScript reads them exactly.
constexpr std::int64_t kMaxNumber = std::int64_t{1} << 53;

}  // namespace

std::string Write(const std::string& text) {
  std::string out;
  if (!text.empty()) json::AppendString(out, text);
  return out;
}

std::string Write(std::int64_t number) { return number == 0 ? "" : std::to_string(number); }

std::string Write(bool flag) { return flag ? "true" : ""; }

std::string Write(Digest digest) { return digest == Digest{} ? "" : Write(ToHex(digest)); }

std::string Write(absl::Time time) {
  if (time == absl::UnixEpoch()) return "";
  const absl::CivilSecond at = absl::ToCivilSecond(time, absl::UTCTimeZone());
  return fmt::format(R"("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z")", at.year(), at.month(),
                     at.day(), at.hour(), at.minute(), at.second(),
                     absl::ToUnixMicros(time) % store::kSecond);
}

std::string Write(const RawJson& raw) { return raw.text; }

std::string Read(const json::Value& value, std::string& text) {
  text = value.text;
  return value.type == json::Type::kString ? "" : "must be a string";
}

std::string Read(const json::Value& value, std::int64_t& number) {
  number = value.Integer().value_or(-1);
  return number >= 0 && number < kMaxNumber ? "" : "must be a whole number from 0 to 2^53";
}

std::string Read(const json::Value& value, int& number) {
  std::int64_t wide = 0;
  std::string fault = Read(value, wide);
  number = static_cast<int>(wide);
  return fault.empty() && number != wide ? "is too large" : fault;
}

std::string Read(const json::Value& value, bool& flag) {
  flag = value.text == "true";
  return value.type == json::Type::kBool ? "" : "must be true or false";
}

std::string Read(const json::Value& value, Digest& digest) {
  const std::optional<Digest> read = FromHex(value.text);
  digest = read.value_or(Digest{});
  return read ? "" : "must be 16 hexadecimal digits";
}

std::string Read(const json::Value& value, absl::Time& time) {
  // RFC 3339 allows a space in place of the T.
  std::string text(value.text);
  if (text.size() > 10 && text[10] == ' ') text[10] = 'T';
  const bool good = absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) &&
                    time >= absl::UnixEpoch() && time < absl::FromUnixMicros(kMaxNumber);
  return good ? "" : "must be a time such as 2027-01-31T09:30:00Z, from 1970 to 2255";
}

std::string Read(const json::Value& value, RawJson& raw) {
  json::AppendValue(raw.text, value);
  return "";
}

absl::Status BadField(std::string_view key, std::string_view fault) {
  return absl::InvalidArgumentError(
      fmt::format("the field {} {}", Write(std::string(json::Head(key, 80))), fault));
}

}  // namespace present::run
