#include "daemon/json/writer.h"

#include <double-conversion/double-to-string.h>

#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "daemon/json/document.h"

namespace present::json {
namespace {

bool NeedsEscape(char c) { return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\'; }

// How many bytes at the start of `text` need no escape.
std::size_t PlainPrefix(std::string_view text) {
  using Bytes = unsigned char __attribute__((vector_size(16)));
  std::size_t size = 0;
  for (; size + sizeof(Bytes) <= text.size(); size += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, text.data() + size, sizeof(bytes));
    const auto hits = (bytes < ' ') | (bytes == '"') | (bytes == '\\');
    std::array<std::uint64_t, 2> halves;
    std::memcpy(halves.data(), &hits, sizeof(hits));
    if ((halves[0] | halves[1]) != 0) break;
  }
  while (size < text.size() && !NeedsEscape(text[size])) ++size;
  return size;
}

void AppendEscape(std::string& out, char c) {
  constexpr std::string_view kNamed = "\n\"\\\t\r\b\f";
  constexpr std::string_view kNames = "n\"\\trbf";
  constexpr std::string_view kHex = "0123456789abcdef";
  out += '\\';
  if (const std::size_t i = kNamed.find(c); i != std::string_view::npos) {
    out += kNames[i];
  } else {
    out += {'u', '0', '0', kHex[c >> 4], kHex[c & 15]};
  }
}

}  // namespace

void AppendString(std::string& out, std::string_view text) {
  out += '"';
  while (true) {
    const std::size_t plain = PlainPrefix(text);
    out.append(text.data(), plain);
    if (plain == text.size()) break;
    AppendEscape(out, text[plain]);
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

void AppendNumber(std::string& out, double number) {
  std::array<char, 32> buffer;
  double_conversion::StringBuilder builder(buffer.data(), buffer.size());
  double_conversion::DoubleToStringConverter::EcmaScriptConverter().ToShortest(number, &builder);
  out += builder.Finalize();
}

void AppendNumber(std::string& out, double number, std::string_view token) {
  // A double keeps any 15 digits, so such a decimal is its own shortest form.
  bool shortest = token.size() <= 15 && std::abs(number) >= 1e-6;
  for (const char c : token) {
    if (c == 'e' || c == 'E' || (c == '.' && token.back() == '0')) shortest = false;
  }
  if (shortest) {
    out += token;
  } else {
    AppendNumber(out, number);
  }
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
