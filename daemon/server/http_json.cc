#include "daemon/server/http_json.h"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/time_util.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <concepts>
#include <limits>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/escaping.h"
#include "daemon/json/document.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "daemon/server/wire.h"

namespace present::server {
namespace {

namespace pb = google::protobuf;
using json::Type;
using pb::Descriptor;
using pb::io::CodedInputStream;
using pb::io::CodedOutputStream;
using Field = pb::FieldDescriptor;
using Wire = pb::internal::WireFormatLite;

constexpr int kMaxDepth = 40;

std::unique_ptr<pb::Message> NewMessage(const Descriptor& type) {
  return std::unique_ptr<pb::Message>(
      pb::MessageFactory::generated_factory()->GetPrototype(&type)->New());
}

Wire::WireType FormOf(const Field& field) {
  return Wire::WireTypeForFieldType(static_cast<Wire::FieldType>(field.type()));
}

// Durations, times and free-form values have forms of their own, which are left to Protobuf.
bool IsWellKnown(const Descriptor& type) {
  return type.well_known_type() != Descriptor::WELLKNOWNTYPE_UNSPECIFIED;
}

const Field* FindField(const Descriptor& type, std::string_view key) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->json_name() == key || type.field(i)->name() == key) return type.field(i);
  }
  return nullptr;
}

// Any number may be in quotes.
template <class Number>
std::optional<Number> NumberIn(const json::Value& in) {
  using Limits = std::numeric_limits<Number>;
  if constexpr (Limits::is_integer) {
    Number exact = 0;
    const auto [end, error] = std::from_chars(in.text.begin(), in.text.end(), exact);
    if (error == std::errc() && end == in.text.end()) return exact;
  } else {
    if (in.text == "NaN") return Limits::quiet_NaN();
    if (in.text == "Infinity") return Limits::infinity();
    if (in.text == "-Infinity") return -Limits::infinity();
  }
  if (!json::IsNumber(in.text)) return {};
  const double number = json::ToDouble(in.text);
  if (number < static_cast<double>(Limits::lowest()) ||
      number > static_cast<double>(Limits::max()) ||
      (Limits::is_integer && (number != std::trunc(number) || std::abs(number) >= 0x1p53))) {
    return {};
  }
  return static_cast<Number>(number);
}

std::optional<std::string> BytesIn(const json::Value& in) {
  if (in.type != Type::kString) return {};
  const absl::string_view text(in.text.data(), in.text.size());
  std::string bytes;
  if (absl::Base64Unescape(text, &bytes) || absl::WebSafeBase64Unescape(text, &bytes)) return bytes;
  return {};
}

std::optional<int> EnumIn(const json::Value& in, const pb::EnumDescriptor& type) {
  if (in.type == Type::kNumber) return NumberIn<int>(in);
  const pb::EnumValueDescriptor* value = type.FindValueByName(std::string(in.text));
  return value != nullptr ? std::optional(value->number()) : std::nullopt;
}

std::string Expectation(const Field& field) {
  if (field.type() == Field::TYPE_BYTES) return "must be a string in base64";
  if (field.enum_type() == nullptr) return fmt::format("must be of type {}", field.type_name());
  std::string names;
  for (int i = 0; i < field.enum_type()->value_count(); ++i) {
    names.append(i == 0 ? "" : ", ").append(field.enum_type()->value(i)->name());
  }
  return "must be one of " + names;
}

std::string Unknown(const Descriptor& type, std::string_view key) {
  std::string cause = "is no field of " + std::string(type.name());
  for (int i = 0; i < type.field_count(); ++i) {
    cause.append(i == 0 ? ", which has " : ", ").append(type.field(i)->json_name());
  }
  if (type.name() == "Block" && key == "type") {
    cause += "; a model's own JSON goes in argumentsJson, as a string";
  }
  return cause;
}

// From a JSON tree to wire bytes. Each method gives false at a fault, whose path its callers then
// fill in.
class Reader {
 public:
  absl::StatusOr<std::string> Read(const json::Value& in, const Descriptor& type,
                                   std::size_t size_hint) {
    out_.reserve(size_hint);
    if (Object(in, type)) return std::move(out_);
    return absl::InvalidArgumentError(
        fmt::format("{} {}", path_.empty() ? "the request" : path_, cause_));
  }

 private:
  using Fields = absl::InlinedVector<const Field*, 8>;

  bool Object(const json::Value& in, const Descriptor& type) {
    if (IsWellKnown(type)) return WellKnown(in, type);
    if (in.type != Type::kObject) return Fail("must be an object");
    Fields seen;
    Fields chosen;
    for (const json::Value& member : in.children) {
      const Field* field = FindField(type, member.key);
      const bool is_good = field == nullptr                       ? Fail(Unknown(type, member.key))
                           : std::ranges::count(seen, field) != 0 ? Fail("is given twice")
                                                                  : Member(member, *field, chosen);
      if (!is_good) return At(member.key);
      seen.push_back(field);
    }
    return true;
  }

  bool WellKnown(const json::Value& in, const Descriptor& type) {
    std::string text;
    json::AppendValue(text, in);
    const auto message = NewMessage(type);
    return (pb::util::JsonStringToMessage(text, message.get()).ok() &&
            message->AppendToString(&out_)) ||
           Fail("must be the JSON form of a " + std::string(type.full_name()));
  }

  // `chosen` has the members of oneofs that the object has set so far.
  bool Member(const json::Value& in, const Field& field, Fields& chosen) {
    const Descriptor* type = field.message_type();
    if (in.type == Type::kNull &&
        (type == nullptr || type->well_known_type() != Descriptor::WELLKNOWNTYPE_VALUE)) {
      return true;
    }
    if (const pb::OneofDescriptor* oneof = field.real_containing_oneof()) {
      const auto other = std::ranges::find(chosen, oneof, &Field::real_containing_oneof);
      if (other != chosen.end()) {
        return Fail("cannot be given with " + std::string((*other)->json_name()));
      }
      chosen.push_back(&field);
    }
    if (!field.is_repeated()) return Value(in, field);
    const bool is_map = field.is_map();
    if (in.type != (is_map ? Type::kObject : Type::kArray)) {
      return Fail(is_map ? "must be an object" : "must be an array");
    }
    for (const json::Value& item : in.children) {
      if (is_map ? MapEntry(item, field) : Value(item, field)) continue;
      return is_map ? At(item.key) : At(std::to_string(&item - in.children.data()));
    }
    return true;
  }

  bool MapEntry(const json::Value& in, const Field& field) {
    Tag(field);
    return Nested([&] {
      return Value({.type = Type::kString, .text = in.key}, *field.message_type()->field(0)) &&
             Value(in, *field.message_type()->field(1));
    });
  }

  bool Value(const json::Value& in, const Field& field) {
    const auto put = [&](const auto& value) {
      if (value) Put(*value);
      return value.has_value() || Fail(Expectation(field));
    };
    Tag(field);
    switch (field.type()) {
      case Field::TYPE_MESSAGE:
        return Nested([&] { return Object(in, *field.message_type()); });
      case Field::TYPE_STRING:
        return put(in.type == Type::kString ? std::optional(in.text) : std::nullopt);
      case Field::TYPE_BYTES:
        return put(BytesIn(in));
      case Field::TYPE_ENUM:
        return put(EnumIn(in, *field.enum_type()));
      case Field::TYPE_BOOL:
        return put(in.type == Type::kBool ? std::optional(in.text == "true") : std::nullopt);
      case Field::TYPE_INT32:
        return put(NumberIn<std::int32_t>(in));
      case Field::TYPE_INT64:
        return put(NumberIn<std::int64_t>(in));
      case Field::TYPE_DOUBLE:
        return put(NumberIn<double>(in));
      default:
        return Fail("has no JSON form");
    }
  }

  void Tag(const Field& field) { Put(Wire::MakeTag(field.number(), FormOf(field))); }

  // Puts the length before what `write` adds. Most lengths take the one byte that is kept for it.
  bool Nested(const auto& write) {
    const std::size_t start = out_.size();
    out_ += '\0';
    if (!write()) return false;
    const std::size_t length = out_.size() - start - 1;
    if (length >= 0x80) out_.insert(start, CodedOutputStream::VarintSize64(length) - 1, '\0');
    CodedOutputStream::WriteVarint64ToArray(length, reinterpret_cast<std::uint8_t*>(&out_[start]));
    return true;
  }

  void Put(std::integral auto number) {
    auto bits = static_cast<std::uint64_t>(number);
    for (; bits >= 0x80; bits >>= 7) out_ += static_cast<char>(bits | 0x80);
    out_ += static_cast<char>(bits);
  }

  void Put(double number) {
    std::array<std::uint8_t, sizeof(double)> bytes;
    Wire::WriteDoubleNoTagToArray(number, bytes.data());
    out_.append(bytes.begin(), bytes.end());
  }

  void Put(std::string_view bytes) {
    Put(bytes.size());
    out_ += bytes;
  }

  bool Fail(std::string cause) {
    cause_ = std::move(cause);
    return false;
  }

  bool At(std::string_view step) {
    path_ = fmt::format("/{}{}", json::Head(step, 80), path_);
    return false;
  }

  std::string out_;
  std::string path_;
  std::string cause_;
};

// From wire bytes to JSON text.
class Writer {
 public:
  absl::StatusOr<std::string> Write(std::string_view in, const Descriptor& type) {
    out_.reserve(in.size() + in.size() / 4);
    Object(in, type);
    if (failed_ || !json::IsUtf8(out_)) return absl::InternalError("the reply has no JSON form");
    return std::move(out_);
  }

 private:
  // One value as the wire has it: a number, or bytes.
  struct Item {
    const Field* field;
    std::uint64_t bits = 0;
    std::string_view bytes;
  };

  // Adds the values of a message to `items_`, in the order of their fields' numbers.
  void Split(std::string_view bytes, const Descriptor& type) {
    const auto first = std::ssize(items_);
    CodedInputStream in = WireStream(bytes);
    while (const std::uint32_t tag = in.ReadTag()) {
      const Field* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
      int size = 0;
      if (field == nullptr) {
        failed_ |= !Wire::SkipField(&in, tag);
      } else if (Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
        TakeNumber(in, *field);
      } else if (!in.ReadVarintSizeAsInt(&size) || !in.Skip(size)) {
        failed_ = true;
      } else if (const std::string_view inner = bytes.substr(in.CurrentPosition() - size, size);
                 FormOf(*field) == Wire::WIRETYPE_LENGTH_DELIMITED) {
        items_.push_back({field, 0, inner});
      } else {
        CodedInputStream packed = WireStream(inner);
        while (!failed_ && packed.CurrentPosition() < size) TakeNumber(packed, *field);
      }
      if (failed_) break;
    }
    const auto number = [](const Item& item) { return item.field->number(); };
    const std::ranges::subrange added(items_.begin() + first, items_.end());
    if (!std::ranges::is_sorted(added, {}, number)) std::ranges::stable_sort(added, {}, number);
  }

  void TakeNumber(CodedInputStream& in, const Field& field) {
    std::uint64_t& bits = items_.emplace_back(Item{&field}).bits;
    failed_ |= FormOf(field) == Wire::WIRETYPE_FIXED64 ? !in.ReadLittleEndian64(&bits)
                                                       : !in.ReadVarint64(&bits);
  }

  void Object(std::string_view in, const Descriptor& type) {
    if (IsWellKnown(type)) return WellKnown(in, type);
    const std::size_t first = items_.size();
    Split(in, type);
    out_ += '{';
    for (std::size_t from = first, to = first; from < items_.size(); from = to) {
      while (to < items_.size() && items_[to].field == items_[from].field) ++to;
      Member(from, to);
    }
    out_ += '}';
    items_.resize(first);
  }

  // Writes the field that has these items.
  void Member(std::size_t from, std::size_t to) {
    const Item last = items_[to - 1];
    const Field& field = *last.field;
    if (last.bits == 0 && last.bytes.empty() && !field.is_repeated() && !field.has_presence()) {
      return;
    }
    if (out_.back() != '{') out_ += ',';
    ((out_ += '"') += field.json_name()) += "\":";
    if (!field.is_repeated()) return Value(last);
    const bool is_map = field.is_map();
    out_ += is_map ? '{' : '[';
    for (std::size_t i = from; i < to; ++i) {
      if (i > from) out_ += ',';
      is_map ? MapEntry(items_[i].bytes, *field.message_type()) : Value(items_[i]);
    }
    out_ += is_map ? '}' : ']';
  }

  void MapEntry(std::string_view in, const Descriptor& type) {
    std::array<Item, 2> pair = {Item{type.field(0)}, Item{type.field(1)}};
    const std::size_t first = items_.size();
    for (Split(in, type); items_.size() > first; items_.pop_back()) {
      pair[items_.back().field->index()] = items_.back();
    }
    const std::size_t key = out_.size();
    Value(pair[0]);
    if (!failed_ && out_[key] != '"') out_.insert(key, 1, '"') += '"';
    out_ += ':';
    Value(pair[1]);
  }

  void WellKnown(std::string_view in, const Descriptor& type) {
    const auto message = NewMessage(type);
    failed_ |= !message->ParseFromArray(in.data(), static_cast<int>(in.size()));
    // Every entry has a time.
    if (const auto* time = dynamic_cast<const pb::Timestamp*>(message.get())) {
      return json::AppendString(out_, pb::util::TimeUtil::ToString(*time));
    }
    std::string text;
    failed_ |= !pb::util::MessageToJsonString(*message, &text).ok();
    out_ += text;
  }

  // A copy, because `items_` may grow.
  void Value(Item item) {
    switch (item.field->type()) {
      case Field::TYPE_MESSAGE:
        return Object(item.bytes, *item.field->message_type());
      case Field::TYPE_STRING:
        return json::AppendString(out_, item.bytes);
      case Field::TYPE_BYTES:
        out_ += '"' + absl::Base64Escape({item.bytes.data(), item.bytes.size()}) + '"';
        return;
      case Field::TYPE_ENUM:
        return Enum(static_cast<int>(item.bits), *item.field->enum_type());
      case Field::TYPE_BOOL:
        out_ += item.bits != 0 ? "true" : "false";
        return;
      case Field::TYPE_INT32:
        out_ += std::to_string(static_cast<std::int32_t>(item.bits));
        return;
      case Field::TYPE_INT64:
        // JavaScript's numbers cannot hold 64 bits.
        return json::AppendString(out_, std::to_string(static_cast<std::int64_t>(item.bits)));
      case Field::TYPE_DOUBLE:
        return Real(std::bit_cast<double>(item.bits));
      default:
        failed_ = true;
    }
  }

  void Enum(int number, const pb::EnumDescriptor& type) {
    const pb::EnumValueDescriptor* value = type.FindValueByNumber(number);
    if (value != nullptr) return json::AppendString(out_, value->name());
    out_ += std::to_string(number);
  }

  void Real(double number) {
    if (std::isfinite(number)) return json::AppendNumber(out_, number);
    json::AppendString(out_, std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
  }

  std::string out_;
  // The values of the messages that are open, outermost first.
  std::vector<Item> items_;
  bool failed_ = false;
};

}  // namespace

absl::StatusOr<std::string> FromJson(const Descriptor& type, std::string_view text) {
  // Trimming also takes a byte-order mark.
  if (text = json::Trim(text); text.empty()) return "";
  const absl::StatusOr<json::Document> document =
      json::Document::Parse(text, kMaxDepth, MaxValues(type));
  if (absl::IsResourceExhausted(document.status())) return TooManyValues(type);
  if (!document.ok()) return document.status();
  return Reader().Read(document->root(), type, text.size());
}

absl::StatusOr<std::string> ToJson(const Descriptor& type, std::string_view serialised) {
  return Writer().Write(serialised, type);
}

}  // namespace present::server
