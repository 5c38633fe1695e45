#include "daemon/server/wire.h"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "daemon/json/text.h"

namespace present::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

// Counts without building anything. It stops at malformed bytes, as the parser then will.
std::size_t CountValues(std::string_view bytes, const Descriptor& type, int depth = 0) {
  std::size_t count = 0;
  CodedInputStream in = WireStream(bytes);
  while (const std::uint32_t tag = in.ReadTag()) {
    const FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Wire::WireType form = Wire::GetTagWireType(tag);
    const bool is_known =
        field != nullptr &&
        form == Wire::WireTypeForFieldType(static_cast<Wire::FieldType>(field->type()));
    const Descriptor* inner = is_known ? field->message_type() : nullptr;
    if (!is_known || field->is_repeated() || inner != nullptr) ++count;
    if (inner != nullptr) {
      int size = 0;
      if (!in.ReadVarintSizeAsInt(&size) || !in.Skip(size) ||
          depth > CodedInputStream::GetDefaultRecursionLimit()) {
        break;
      }
      count += CountValues(bytes.substr(in.CurrentPosition() - size, size), *inner, depth + 1);
    } else if (form != Wire::WIRETYPE_START_GROUP && form != Wire::WIRETYPE_END_GROUP &&
               !Wire::SkipField(&in, tag)) {
      break;
    }
  }
  return count;
}

// Protobuf 3.21 checks UTF-8 a byte at a time, which for text that is not ASCII costs as much as
// validating the response. So the request's own strings are checked here, and it gets the rest.
bool MergeFields(std::string_view bytes, Message& request) {
  CodedInputStream in = WireStream(bytes);
  while (in.CurrentPosition() < std::ssize(bytes)) {
    const int start = in.CurrentPosition();
    const std::uint32_t tag = in.ReadTag();
    const FieldDescriptor* field =
        request.GetDescriptor()->FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    if (field != nullptr && field->type() == FieldDescriptor::TYPE_STRING &&
        !field->is_repeated() && Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED) {
      std::string text;
      if (!Wire::ReadString(&in, &text) || !json::IsUtf8(text)) return false;
      request.GetReflection()->SetString(&request, field, std::move(text));
    } else {
      if (!Wire::SkipField(&in, tag)) return false;
      CodedInputStream one = WireStream(bytes.substr(start, in.CurrentPosition() - start));
      if (!request.MergeFromCodedStream(&one)) return false;
    }
  }
  return true;
}

}  // namespace

std::size_t MaxValues(const Descriptor& request) {
  for (int i = 0; i < request.field_count(); ++i) {
    // A result is stored in at most 16 MiB, and a cell of one digit takes four bytes of that.
    const Descriptor* type = request.field(i)->message_type();
    if (type != nullptr && type->name() == "Work") return (16 << 20) / 4;
  }
  // Well over the contract's limit, which has a refusal that a model can act on.
  return 100'000;
}

absl::Status TooManyValues(const Descriptor& request) {
  return absl::ResourceExhaustedError(
      fmt::format("the request holds over {} values", MaxValues(request)));
}

absl::Status Parse(std::string_view bytes, Message& request) {
  const Descriptor& type = *request.GetDescriptor();
  // No value takes less than a byte.
  if (const std::size_t limit = MaxValues(type);
      bytes.size() > limit && CountValues(bytes, type) > limit) {
    return TooManyValues(type);
  }
  if (MergeFields(bytes, request)) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "the request is not a valid {}: every string must be UTF-8", request.GetTypeName()));
}

}  // namespace present::server
