#include "daemon/contract/mirror.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/contract/schema.h"
#include "daemon/contract/wire_writer.h"
#include "daemon/json/document.h"
#include "daemon/json/writer.h"
#include "present/v1/response.pb.h"

// One codec, led by the descriptors. A block's `type` selects the oneof field of that name, and an
// array inside an array is a message with one repeated field.
namespace present::contract {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;
using Field = google::protobuf::FieldDescriptor;
using json::Type;

const Field* FindField(const Descriptor& message, std::string_view name) {
  for (int i = 0; i < message.field_count(); ++i) {
    if (message.field(i)->name() == name) return message.field(i);
  }
  return nullptr;
}

const Field* BlockField(std::string_view type) {
  return type == "custom" ? nullptr : FindField(*v1::Block::descriptor(), type);
}

bool IsRow(const Descriptor& message) {
  return message.field_count() == 1 && message.field(0)->is_repeated();
}

bool FieldsMirror(const Descriptor& message, std::span<const Schema> fields);

// Whether one value of `field` mirrors `schema`.
bool ValueMirrors(const Field& field, const Schema& schema) {
  const Descriptor* message = field.message_type();
  switch (schema.kind) {
    case Schema::Kind::kString:
      return field.cpp_type() == Field::CPPTYPE_STRING;
    case Schema::Kind::kNumber:
      return field.cpp_type() == Field::CPPTYPE_DOUBLE &&
             (field.is_repeated() || field.has_presence());
    case Schema::Kind::kArray:
      return message != nullptr && IsRow(*message) &&
             ValueMirrors(*message->field(0), schema.item());
    case Schema::Kind::kObject:
      return message != nullptr && FieldsMirror(*message, schema.children);
    default:
      return false;
  }
}

bool FieldsMirror(const Descriptor& message, std::span<const Schema> fields) {
  return std::ssize(fields) == message.field_count() &&
         std::ranges::all_of(fields, [&](const Schema& schema) {
           const Field* field = FindField(message, schema.name);
           const bool is_array = schema.kind == Schema::Kind::kArray;
           return field != nullptr && field->is_repeated() == is_array &&
                  ValueMirrors(*field, is_array ? schema.item() : schema);
         });
}

class ArgumentWriter {
 public:
  absl::StatusOr<std::string> Write(const v1::Response& response) {
    Object(response);
    if (unknown_in_ == nullptr) return std::move(out_);
    return absl::InvalidArgumentError(fmt::format("a {} has a field that this daemon does not know",
                                                  std::string(unknown_in_->full_name())));
  }

 private:
  void Object(const Message& message) {
    const Descriptor& descriptor = *message.GetDescriptor();
    if (&descriptor == v1::Block::descriptor())
      return Block(static_cast<const v1::Block&>(message));
    if (IsRow(descriptor)) return Array(Checked(message), *descriptor.field(0));
    out_ += '{';
    Members(message);
    out_ += '}';
  }

  void Block(const v1::Block& block) {
    Checked(block);
    if (block.has_custom()) return Custom(block.custom());
    out_ += '{';
    if (const Field* field = v1::Block::descriptor()->FindFieldByNumber(block.type_case())) {
      Key("type");
      json::AppendString(out_, field->name());
      Members(v1::Block::GetReflection()->GetMessage(block, field));
    }
    out_ += '}';
  }

  void Custom(const v1::CustomBlock& block) {
    Checked(block);
    // Copied unparsed, its JSON could close this block and open others. Validation says what is
    // wrong with a string that is no object.
    const absl::StatusOr<json::Document> document =
        json::Document::Parse(block.json(), kMaxDepth, kMaxValues);
    if (!document.ok() || document->root().type != Type::kObject) {
      return json::AppendString(out_, block.json());
    }
    out_ += '{';
    const json::Value* type = document->root().Find("type");
    if (!block.type().empty() && (type == nullptr || type->text != block.type())) {
      Key("type");
      json::AppendString(out_, block.type());
    }
    for (const json::Value& member : document->root().children) {
      Key(member.key);
      json::AppendValue(out_, member);
    }
    out_ += '}';
  }

  void Members(const Message& message) {
    const Descriptor& descriptor = *Checked(message).GetDescriptor();
    for (int i = 0; i < descriptor.field_count(); ++i) {
      const Field& field = *descriptor.field(i);
      if (field.is_repeated()) {
        Key(field.name());
        Array(message, field);
      } else if (message.GetReflection()->HasField(message, &field)) {
        Key(field.name());
        Value(message, *message.GetReflection(), field, -1);
      }
    }
  }

  void Array(const Message& message, const Field& field) {
    const Reflection& reflection = *message.GetReflection();
    out_ += '[';
    // Validation refuses arguments over the limit unread, so the rest need not be written.
    for (int i = 0, size = reflection.FieldSize(message, &field);
         i < size && out_.size() <= kMaxArgumentBytes; ++i) {
      if (i > 0) out_ += ',';
      Value(message, reflection, field, i);
    }
    out_ += ']';
  }

  // `index` is negative for a field that is not repeated.
  void Value(const Message& message, const Reflection& in, const Field& field, int index) {
    const bool one = index < 0;
    if (field.cpp_type() == Field::CPPTYPE_STRING) {
      json::AppendString(out_,
                         one ? in.GetStringReference(message, &field, &scratch_)
                             : in.GetRepeatedStringReference(message, &field, index, &scratch_));
    } else if (field.cpp_type() == Field::CPPTYPE_MESSAGE) {
      Object(one ? in.GetMessage(message, &field) : in.GetRepeatedMessage(message, &field, index));
    } else if (field.cpp_type() == Field::CPPTYPE_INT32) {
      json::AppendNumber(out_, in.GetInt32(message, &field));
    } else if (const double number = one ? in.GetDouble(message, &field)
                                         : in.GetRepeatedDouble(message, &field, index);
               std::isfinite(number)) {
      json::AppendNumber(out_, number);
    } else {
      json::AppendString(out_, std::isnan(number) ? "NaN" : "Infinity");
    }
  }

  void Key(std::string_view name) {
    if (out_.back() != '{') out_ += ',';
    json::AppendString(out_, name);
    out_ += ':';
  }

  const Message& Checked(const Message& message) {
    if (!message.GetReflection()->GetUnknownFields(message).empty()) {
      unknown_in_ = message.GetDescriptor();
    }
    return message;
  }

  std::string out_;
  std::string scratch_;
  const Descriptor* unknown_in_ = nullptr;
};

// Serialises a Response straight from its JSON.
class ResponseWriter {
 public:
  std::string Write(const json::Value& root, std::span<const BlockText> block_texts,
                    std::size_t size_hint) {
    out_.Reserve(size_hint);
    const json::Value* version = root.Find("version");
    const std::int64_t number = version == nullptr ? 1 : version->Integer().value_or(0);
    out_.Integer(v1::Response::kVersionFieldNumber, std::clamp<std::int64_t>(number, 0, INT32_MAX));
    out_.Text(v1::Response::kSummaryFieldNumber, root.TextAt("summary"));
    const json::Value* blocks = root.Find("blocks");
    if (number != 1 || blocks == nullptr) return std::move(out_).Finish();
    out_.Text(v1::Response::kTitleFieldNumber, root.TextAt("title"));
    out_.Text(v1::Response::kPhaseFieldNumber, root.TextAt("phase"));
    for (int index = 0; const json::Value& block : blocks->children) {
      const auto text = std::ranges::find(block_texts, index++, &BlockText::index);
      const std::size_t start = out_.Open(v1::Response::kBlocksFieldNumber);
      Block(block, text == block_texts.end() ? nullptr : &*text);
      out_.Close(start);
    }
    return std::move(out_).Finish();
  }

 private:
  void Block(const json::Value& in, const BlockText* text) {
    const std::string_view type = in.TextAt("type");
    const Field* field = text == nullptr ? BlockField(type) : nullptr;
    const std::size_t before = out_.size();
    if (field != nullptr && Object(in, *field, in.Find("type"))) return;
    out_.Truncate(before);
    std::string json;
    json::AppendValue(json, in);
    const std::size_t start = out_.Open(v1::Block::kCustomFieldNumber);
    out_.Text(v1::CustomBlock::kTypeFieldNumber, type);
    out_.Text(v1::CustomBlock::kJsonFieldNumber, json);
    if (text != nullptr) out_.Text(v1::CustomBlock::kMarkdownFieldNumber, text->markdown);
    out_.Close(start);
  }

  // These return false if the mirror cannot hold the value.

  bool Object(const json::Value& in, const Field& field, const json::Value* skipped = nullptr) {
    const Descriptor& type = *field.message_type();
    const auto write = [&](const json::Value& member) {
      if (&member == skipped) return true;
      const Field* inner = FindField(type, member.key);
      return inner != nullptr &&
             (inner->is_repeated() ? List(member, *inner) : One(member, *inner));
    };
    const std::size_t start = out_.Open(field.number());
    const bool fits = IsRow(type)
                          ? List(in, *type.field(0))
                          : in.type == Type::kObject && std::ranges::all_of(in.children, write);
    out_.Close(start);
    return fits;
  }

  bool One(const json::Value& in, const Field& field) {
    const Field::CppType type = field.cpp_type();
    if (type == Field::CPPTYPE_MESSAGE) return Object(in, field);
    if (type == Field::CPPTYPE_STRING && in.type == Type::kString) {
      if (field.is_repeated() || !in.text.empty()) out_.Bytes(field.number(), in.text);
      return true;
    }
    if (type != Field::CPPTYPE_DOUBLE || in.type != Type::kNumber) return false;
    const double number = json::ToDouble(in.text);
    field.is_repeated() ? out_.PackedDouble(number) : out_.Double(field.number(), number);
    return true;
  }

  bool List(const json::Value& in, const Field& field) {
    if (in.type != Type::kArray) return false;
    const bool packed = field.cpp_type() == Field::CPPTYPE_DOUBLE && !in.children.empty();
    const std::size_t start = packed ? out_.Open(field.number()) : 0;
    const bool fits =
        std::ranges::all_of(in.children, [&](const auto& item) { return One(item, field); });
    if (packed) out_.Close(start);
    return fits;
  }

  WireWriter out_;
};

}  // namespace

bool Mirrors(std::string_view type, const Schema& block) {
  const Field* field = BlockField(type);
  // The first field is `type`, which the oneof stands for.
  return field != nullptr &&
         FieldsMirror(*field->message_type(), std::span(block.children).subspan(1));
}

absl::StatusOr<std::string> ToArguments(const v1::Response& response) {
  return ArgumentWriter().Write(response);
}

std::string ToTyped(std::string_view canonical, std::span<const BlockText> block_texts) {
  const absl::StatusOr<json::Document> document = json::Document::Parse(canonical);
  if (!document.ok()) return "";
  return ResponseWriter().Write(document->root(), block_texts, canonical.size());
}

}  // namespace present::contract
