#include "daemon/server/wire.h"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "daemon/json/text.h"

namespace present::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

CodedInputStream Stream(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// Protobuf 3.21 checks UTF-8 a byte at a time, which for text that is not ASCII costs as much as
// validating the response. So the request's own strings are checked here, and it gets the rest.
bool MergeFields(std::string_view bytes, Message& request) {
  CodedInputStream in = Stream(bytes);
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
      CodedInputStream one = Stream(bytes.substr(start, in.CurrentPosition() - start));
      if (!request.MergeFromCodedStream(&one)) return false;
    }
  }
  return true;
}

}  // namespace

absl::Status Parse(std::string_view bytes, Message& request) {
  if (MergeFields(bytes, request)) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "the request is not a valid {}: every string must be UTF-8", request.GetTypeName()));
}

}  // namespace present::server
