#include "daemon/server/http_json.h"

#include <fmt/core.h>
#include <google/protobuf/arena.h>
#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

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
using pb::Message;
using pb::Reflection;
using Field = pb::FieldDescriptor;

constexpr int kMaxDepth = 40;

Message& NewMessage(const Descriptor& type, pb::Arena& arena) {
  return *pb::MessageFactory::generated_factory()->GetPrototype(&type)->New(&arena);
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

std::optional<std::string> TextIn(const json::Value& in, const Field& field) {
  if (in.type != Type::kString) return {};
  if (field.type() != Field::TYPE_BYTES) return std::string(in.text);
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

// Each method gives false at a fault, whose path its callers then fill in.
class Reader {
 public:
  absl::Status fault() const {
    return absl::InvalidArgumentError(
        fmt::format("{} {}", path_.empty() ? "the request" : path_, cause_));
  }

  bool Object(const json::Value& in, Message& out) {
    const Descriptor& type = *out.GetDescriptor();
    if (IsWellKnown(type)) {
      std::string text;
      json::AppendValue(text, in);
      return pb::util::JsonStringToMessage(text, &out).ok() ||
             Fail("must be the JSON form of a " + std::string(type.full_name()));
    }
    if (in.type != Type::kObject) return Fail("must be an object");
    absl::InlinedVector<const Field*, 8> seen;
    for (const json::Value& member : in.children) {
      const Field* field = FindField(type, member.key);
      const bool is_good = field == nullptr ? Fail("is no field of " + std::string(type.name()))
                           : std::ranges::count(seen, field) != 0 ? Fail("is given twice")
                                                                  : Member(member, *field, out);
      if (!is_good) return At(member.key);
      seen.push_back(field);
    }
    return true;
  }

 private:
  bool Member(const json::Value& in, const Field& field, Message& out) {
    const Descriptor* type = field.message_type();
    if (in.type == Type::kNull &&
        (type == nullptr || type->well_known_type() != Descriptor::WELLKNOWNTYPE_VALUE)) {
      return true;
    }
    const Reflection& to = *out.GetReflection();
    if (const pb::OneofDescriptor* oneof = field.real_containing_oneof()) {
      if (const Field* other = to.GetOneofFieldDescriptor(out, oneof)) {
        return Fail("cannot be given with " + std::string(other->json_name()));
      }
    }
    if (!field.is_repeated()) return Value(in, field, out);
    if (in.type != (field.is_map() ? Type::kObject : Type::kArray)) {
      return Fail(field.is_map() ? "must be an object" : "must be an array");
    }
    for (const json::Value& item : in.children) {
      if (!field.is_map()) {
        if (!Value(item, field, out)) return At(std::to_string(&item - in.children.data()));
        continue;
      }
      Message& entry = *to.AddMessage(&out, &field);
      if (!Value({.type = Type::kString, .text = item.key}, *type->field(0), entry) ||
          !Value(item, *type->field(1), entry)) {
        return At(item.key);
      }
    }
    return true;
  }

  bool Value(const json::Value& in, const Field& field, Message& out) {
    const Reflection& to = *out.GetReflection();
    const auto store = [&]<class Held>(std::optional<Held> value,
                                       void (Reflection::*set)(Message*, const Field*, Held) const,
                                       void (Reflection::*add)(Message*, const Field*, Held)
                                           const) {
      if (!value) return Fail(Expectation(field));
      (to.*(field.is_repeated() ? add : set))(&out, &field, *std::move(value));
      return true;
    };
    switch (field.cpp_type()) {
      case Field::CPPTYPE_MESSAGE:
        return Object(in, field.is_repeated() ? *to.AddMessage(&out, &field)
                                              : *to.MutableMessage(&out, &field));
      case Field::CPPTYPE_STRING:
        return store(TextIn(in, field), &Reflection::SetString, &Reflection::AddString);
      case Field::CPPTYPE_ENUM:
        return store(EnumIn(in, *field.enum_type()), &Reflection::SetEnumValue,
                     &Reflection::AddEnumValue);
      case Field::CPPTYPE_BOOL:
        return store(in.type == Type::kBool ? std::optional(in.text == "true") : std::nullopt,
                     &Reflection::SetBool, &Reflection::AddBool);
      case Field::CPPTYPE_INT32:
        return store(NumberIn<std::int32_t>(in), &Reflection::SetInt32, &Reflection::AddInt32);
      case Field::CPPTYPE_INT64:
        return store(NumberIn<std::int64_t>(in), &Reflection::SetInt64, &Reflection::AddInt64);
      case Field::CPPTYPE_UINT32:
        return store(NumberIn<std::uint32_t>(in), &Reflection::SetUInt32, &Reflection::AddUInt32);
      case Field::CPPTYPE_UINT64:
        return store(NumberIn<std::uint64_t>(in), &Reflection::SetUInt64, &Reflection::AddUInt64);
      case Field::CPPTYPE_FLOAT:
        return store(NumberIn<float>(in), &Reflection::SetFloat, &Reflection::AddFloat);
      case Field::CPPTYPE_DOUBLE:
        return store(NumberIn<double>(in), &Reflection::SetDouble, &Reflection::AddDouble);
    }
    return false;
  }

  bool Fail(std::string cause) {
    cause_ = std::move(cause);
    return false;
  }

  bool At(std::string_view step) {
    path_ = fmt::format("/{}{}", json::Head(step, 80), path_);
    return false;
  }

  std::string path_;
  std::string cause_;
};

class Writer {
 public:
  absl::StatusOr<std::string> Write(const Message& message, std::size_t size_hint) {
    out_.reserve(size_hint);
    Object(message);
    if (failed_) return absl::InternalError("the reply has no JSON form");
    return std::move(out_);
  }

 private:
  void Object(const Message& in) {
    if (IsWellKnown(*in.GetDescriptor())) return WellKnown(in);
    std::vector<const Field*> fields;
    in.GetReflection()->ListFields(in, &fields);
    out_ += '{';
    for (const Field* field : fields) {
      out_.append(field == fields.front() ? "\"" : ",\"").append(field->json_name()).append("\":");
      field->is_repeated() ? Items(in, *field) : Value(in, *field, -1);
    }
    out_ += '}';
  }

  void WellKnown(const Message& in) {
    // Every entry has a time.
    if (const auto* time = dynamic_cast<const pb::Timestamp*>(&in)) {
      return json::AppendString(out_, pb::util::TimeUtil::ToString(*time));
    }
    std::string text;
    failed_ |= !pb::util::MessageToJsonString(in, &text).ok();
    out_ += text;
  }

  void Items(const Message& in, const Field& field) {
    const Reflection& from = *in.GetReflection();
    out_ += field.is_map() ? '{' : '[';
    for (int i = 0, size = from.FieldSize(in, &field); i < size; ++i) {
      if (i > 0) out_ += ',';
      field.is_map() ? MapEntry(from.GetRepeatedMessage(in, &field, i)) : Value(in, field, i);
    }
    out_ += field.is_map() ? '}' : ']';
  }

  void MapEntry(const Message& entry) {
    const std::size_t key = out_.size();
    Value(entry, *entry.GetDescriptor()->field(0), -1);
    if (out_[key] != '"') out_.insert(key, 1, '"') += '"';
    out_ += ':';
    Value(entry, *entry.GetDescriptor()->field(1), -1);
  }

  // `index` is negative for a field that is not repeated.
  void Value(const Message& in, const Field& field, int index) {
    const Reflection& from = *in.GetReflection();
    const auto get = [&](auto one, auto item) {
      return index < 0 ? (from.*one)(in, &field) : (from.*item)(in, &field, index);
    };
    switch (field.cpp_type()) {
      case Field::CPPTYPE_MESSAGE:
        return Object(index < 0 ? from.GetMessage(in, &field)
                                : from.GetRepeatedMessage(in, &field, index));
      case Field::CPPTYPE_STRING:
        return Text(index < 0 ? from.GetStringReference(in, &field, &scratch_)
                              : from.GetRepeatedStringReference(in, &field, index, &scratch_),
                    field);
      case Field::CPPTYPE_ENUM:
        return Enum(get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue), field);
      case Field::CPPTYPE_BOOL:
        out_ += get(&Reflection::GetBool, &Reflection::GetRepeatedBool) ? "true" : "false";
        return;
      case Field::CPPTYPE_INT32:
        return Integer(get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
      case Field::CPPTYPE_INT64:
        return Integer(get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64));
      case Field::CPPTYPE_UINT32:
        return Integer(get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32));
      case Field::CPPTYPE_UINT64:
        return Integer(get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64));
      case Field::CPPTYPE_FLOAT:
        return Real(get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat));
      case Field::CPPTYPE_DOUBLE:
        return Real(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
    }
  }

  void Text(const std::string& text, const Field& field) {
    field.type() == Field::TYPE_BYTES ? json::AppendString(out_, absl::Base64Escape(text))
                                      : json::AppendString(out_, text);
  }

  void Enum(int number, const Field& field) {
    const pb::EnumValueDescriptor* value = field.enum_type()->FindValueByNumber(number);
    value != nullptr ? json::AppendString(out_, value->name()) : Integer(number);
  }

  // JavaScript's numbers cannot hold 64 bits.
  template <class Number>
  void Integer(Number number) {
    const char* quote = sizeof(Number) == 8 ? "\"" : "";
    out_.append(quote).append(std::to_string(number)).append(quote);
  }

  void Real(double number) {
    if (std::isfinite(number)) return json::AppendNumber(out_, number);
    json::AppendString(out_, std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
  }

  std::string out_;
  std::string scratch_;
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
  pb::Arena arena;
  Message& message = NewMessage(type, arena);
  Reader reader;
  if (!reader.Object(document->root(), message)) return reader.fault();
  return message.SerializeAsString();
}

absl::StatusOr<std::string> ToJson(const Descriptor& type, std::string_view serialised) {
  pb::Arena arena;
  Message& message = NewMessage(type, arena);
  if (!message.ParseFromArray(serialised.data(), static_cast<int>(serialised.size()))) {
    return absl::InternalError("the reply does not parse");
  }
  return Writer().Write(message, serialised.size() + serialised.size() / 4);
}

}  // namespace present::server
