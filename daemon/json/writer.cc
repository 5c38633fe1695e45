#include "daemon/json/writer.h"

#include <double-conversion/double-to-string.h>
#include <fmt/compile.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "daemon/json/document.h"

namespace present::json {
namespace {

// How a byte is written inside a string.
struct Spelling {
  std::array<char, 7> text;
  std::uint8_t size;
};

constexpr std::array<Spelling, 256> kSpellings = [] {
  constexpr std::string_view kNamed = "\n\"\\\t\r\b\f";
  constexpr std::string_view kNames = "n\"\\trbf";
  constexpr std::string_view kHex = "0123456789abcdef";
  std::array<Spelling, 256> all = {};
  for (std::size_t c = 0; c < all.size(); ++c) {
    all[c] = c < ' ' ? Spelling{{'\\', 'u', '0', '0', kHex[c >> 4], kHex[c & 15]}, 6}
                     : Spelling{{static_cast<char>(c)}, 1};
  }
  for (std::size_t i = 0; i < kNamed.size(); ++i) all[kNamed[i]] = {{'\\', kNames[i]}, 2};
  return all;
}();

using Bytes = unsigned char __attribute__((vector_size(16)));

bool NeedsEscape(Bytes bytes) {
  const auto halves =
      std::bit_cast<std::array<std::uint64_t, 2>>((bytes < ' ') | (bytes == '"') | (bytes == '\\'));
  return (halves[0] | halves[1]) != 0;
}

// These need room for a whole Spelling of each byte, and give the end of what they wrote.
char* SpellEach(std::string_view text, char* out) {
  for (const unsigned char c : text) {
    std::memcpy(out, &kSpellings[c], sizeof(Spelling));
    out += kSpellings[c].size;
  }
  return out;
}

char* Spell(std::string_view text, char* out) {
  for (; text.size() >= sizeof(Bytes); text.remove_prefix(sizeof(Bytes))) {
    Bytes bytes;
    std::memcpy(&bytes, text.data(), sizeof(bytes));
    std::memcpy(out, &bytes, sizeof(bytes));
    out = NeedsEscape(bytes) ? SpellEach({text.data(), sizeof(bytes)}, out) : out + sizeof(bytes);
  }
  return SpellEach(text, out);
}

}  // namespace

void AppendString(std::string& out, std::string_view text) {
  constexpr std::size_t kPiece = 1024;
  std::array<char, kPiece * sizeof(Spelling)> buffer;
  out += '"';
  for (std::size_t i = 0; i < text.size(); i += kPiece) {
    out.append(buffer.data(), Spell(text.substr(i, kPiece), buffer.data()) - buffer.data());
  }
  out += '"';
}

void AppendNumber(std::string& out, double number) {
  std::array<char, 32> buffer;
  // In this range fmt writes the same, in half the time.
  if (std::abs(number) >= 1e-4 && std::abs(number) < 1e15) {
    out.append(buffer.data(),
               fmt::format_to(buffer.data(), FMT_COMPILE("{}"), number) - buffer.data());
    return;
  }
  double_conversion::StringBuilder builder(buffer.data(), buffer.size());
  double_conversion::DoubleToStringConverter::EcmaScriptConverter().ToShortest(number, &builder);
  out += builder.Finalize();
}

std::string NumberText(double number) {
  std::string out;
  AppendNumber(out, number);
  return out;
}

void AppendValue(std::string& out, const Value& value) {
  if (value.verbatim) {
    out.append(value.text.data() - 1, value.text.size() + 2);
  } else if (value.type == Type::kString) {
    AppendString(out, value.text);
  } else if (value.type == Type::kNull) {
    out += "null";
  } else if (value.type == Type::kBool || value.type == Type::kNumber) {
    out += value.text;
  } else {
    const bool is_object = value.type == Type::kObject;
    out += is_object ? '{' : '[';
    for (const Value& child : value.children) {
      if (&child != value.children.data()) out += ',';
      if (is_object) {
        AppendString(out, child.key);
        out += ':';
      }
      AppendValue(out, child);
    }
    out += is_object ? '}' : ']';
  }
}

ObjectWriter& ObjectWriter::String(std::string_view key, std::string_view text) {
  Key(key);
  AppendString(out_, text);
  return *this;
}

ObjectWriter& ObjectWriter::Integer(std::string_view key, std::int64_t number) {
  return Raw(key, std::to_string(number));
}

ObjectWriter& ObjectWriter::Bool(std::string_view key, bool flag) {
  return Raw(key, flag ? "true" : "false");
}

ObjectWriter& ObjectWriter::Raw(std::string_view key, std::string_view json) {
  Key(key);
  out_ += json;
  return *this;
}

std::string ObjectWriter::Finish() {
  out_ += '}';
  return std::exchange(out_, std::string("{"));
}

void ObjectWriter::Key(std::string_view key) {
  if (out_.size() > 1) out_ += ',';
  AppendString(out_, key);
  out_ += ':';
}

}  // namespace present::json
