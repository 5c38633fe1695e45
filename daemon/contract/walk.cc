#include "daemon/contract/walk.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "daemon/contract/findings.h"
#include "daemon/contract/wording.h"
#include "daemon/json/decimal.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"

namespace present::contract {
namespace {

using Kind = Schema::Kind;
using json::Type;

// Past this, a response is certain to be too large, and checking more of it would only cost time.
constexpr std::size_t kMaxWrittenBytes = 2 * kMaxCanonicalBytes;

bool IsNothing(const json::Value& value) {
  return value.type == Type::kNull || (value.type == Type::kString && json::IsBlank(value.text));
}

// A node for a finding about a member that the tree does not hold.
PresentValue Member(const PresentValue& object, std::string_view key) {
  return {.parent = &object, .key = sdk::ToText(sdk::Excerpt(key))};
}

}  // namespace

void Walk::Run(std::string_view arguments) {
  const json::Value* response = source_.Read(arguments, root_);
  if (response == nullptr || (purpose_ == Purpose::kImport && KeepOtherVersion(*response))) return;

  verdict_.canonical.reserve(std::min(arguments.size() + 64, kMaxWrittenBytes));
  Run(ResponseSchema(), *response);

  const std::size_t size = verdict_.canonical.size() + unwritten_bytes_;
  gave_up_ |= source_.gave_up();
  if (size <= kMaxCanonicalBytes && !gave_up_) return;
  // It comes first, so that it is listed however many other violations there are.
  ++verdict_.violation_count;
  if (verdict_.violations.size() == kMaxListedViolations) verdict_.violations.pop_back();
  verdict_.violations.insert(
      verdict_.violations.begin(),
      {"", "too_large",
       fmt::format("The response is {}{} bytes of JSON; the limit is {}. {}",
                   gave_up_ ? "over " : "", std::max(size, kMaxCanonicalBytes), kMaxCanonicalBytes,
                   kShorten)});
}

void Walk::Run(const Schema& schema, const json::Value& value) { Any(schema, value, root_); }

bool Walk::KeepOtherVersion(const json::Value& response) {
  const json::Value* version = response.Find("version");
  if (version == nullptr || version->Integer().value_or(1) == 1) return false;
  root_.kind = PRESENT_OBJECT;
  PresentValue* child = NewChildren(root_, 3);
  for (const std::string_view key : {"title", "summary", "phase"}) {
    const json::Value* value = response.Find(key);
    if (value == nullptr || value->type != Type::kString) continue;
    child[root_.child_count++] = {.kind = PRESENT_STRING,
                                  .parent = &root_,
                                  .key = sdk::ToText(key),
                                  .text = sdk::ToText(value->text)};
  }
  if (json::IsBlank(root()["summary"].text())) {
    Refuse(verdict_, Member(root_, "summary"), "missing_field",
           [] { return "A response of any version needs a summary."; });
  }
  json::AppendValue(verdict_.canonical, response);
  return true;
}

void Walk::Any(const Schema& schema, const json::Value& in, PresentValue& out) {
  if (schema.kind == Kind::kString) return Text(schema, in, out);
  if (schema.kind == Kind::kBoolean) return Boolean(schema, in, out);
  if (!schema.is_container()) return Number(schema, in, out);

  const json::Value* value = in.type == Type::kString ? source_.Unquoted(in, out) : &in;
  if (value == nullptr) return Placeholder(schema, out);
  if (value->type != (schema.kind == Kind::kArray ? Type::kArray : Type::kObject)) {
    return WrongType(schema, *value, out);
  }
  if (schema.kind == Kind::kArray) return Array(schema, *value, out);
  if (schema.kind == Kind::kObject) return Object(schema, *value, out);
  Block(*value, out);
}

void Walk::Text(const Schema& schema, const json::Value& in, PresentValue& out) {
  if (in.type != Type::kString || json::IsBlank(in.text)) [[unlikely]] {
    if (IsNothing(in) && schema.if_blank != nullptr && schema.if_blank != &in) {
      Repair(verdict_, out, "filled_blank", "Put a placeholder where the text was blank.");
      return Text(schema, *schema.if_blank, out);
    }
    if (in.type == Type::kNumber || in.type == Type::kBool) {
      Repair(verdict_, out, "made_text", "Stored a number or boolean as text, as it was written.");
    } else if (in.type != Type::kString) {
      return WrongType(schema, in, out);
    } else if (schema.if_absent != &in) {
      Refuse(verdict_, out, "blank",
             [&] { return fmt::format("This must not be blank. Send {}.", Expected(schema)); });
      return Placeholder(schema, out);
    }
  }
  const std::string_view text =
      TextRules::SurelyKeep(schema, in.text) ? in.text : text_rules_.Apply(schema, in.text, out);
  out.kind = PRESENT_STRING;
  out.text = sdk::ToText(text);
  if (text.size() > kMaxCanonicalBytes) {
    unwritten_bytes_ += text.size();
    verdict_.canonical += "\"\"";
  } else if (in.verbatim && text.data() == in.text.data() && text.size() == in.text.size()) {
    verdict_.canonical.append(text.data() - 1, text.size() + 2);
  } else {
    json::AppendString(verdict_.canonical, text);
  }
}

void Walk::Number(const Schema& schema, const json::Value& in, PresentValue& out) {
  if (in.type == Type::kString && json::IsNumber(in.text)) {
    Repair(verdict_, out, "made_number", "Stored a number that was in quotes as a number.");
  } else if (in.type != Type::kNumber) {
    return WrongType(schema, in, out);
  }
  const std::optional<double> as_written = json::ReadShortDecimal(in.text);
  const double number = as_written ? *as_written : json::ToDouble(in.text);
  if (number < schema.minimum || number > schema.maximum) {
    Refuse(verdict_, out, "out_of_range", [&] {
      return fmt::format("{} is out of range. It must be {}.", sdk::Excerpt(in.text),
                         Range(schema));
    });
    if (std::isinf(number)) return Placeholder(schema, out);
  } else if (schema.kind == Kind::kInteger && number != std::trunc(number)) {
    return WrongType(schema, in, out);
  }
  out.kind = PRESENT_NUMBER;
  out.number = number;
  if (as_written) {
    verdict_.canonical += in.text;
    out.text = sdk::ToText(in.text);
    return;
  }
  const std::size_t start = verdict_.canonical.size();
  json::AppendNumber(verdict_.canonical, number);
  out.text = sdk::ToText(Keep(std::string_view(verdict_.canonical).substr(start), arena_));
}

void Walk::Boolean(const Schema& schema, const json::Value& in, PresentValue& out) {
  if (in.text != "true" && in.text != "false") return WrongType(schema, in, out);
  if (in.type == Type::kString) {
    Repair(verdict_, out, "made_boolean", "Stored a boolean that was in quotes as a boolean.");
  }
  verdict_.canonical += in.text;
  out.kind = PRESENT_BOOLEAN;
  out.number = in.text == "true" ? 1 : 0;
  out.text = sdk::ToText(in.text);
}

void Walk::Array(const Schema& schema, const json::Value& in, PresentValue& out) {
  const std::size_t size = in.children.size();
  if (size < schema.min_size || size > schema.max_size) {
    const bool is_long = size > schema.max_size;
    Refuse(verdict_, out, is_long ? "too_many_items" : "too_few_items", [&] {
      return fmt::format("This array has {}; it {} {}.{}", sdk::Count(size, "item"),
                         is_long ? "may have at most" : "needs at least",
                         is_long ? schema.max_size : schema.min_size,
                         is_long ? " Drop some, or move them to another block or call." : "");
    });
  }
  out.kind = PRESENT_ARRAY;
  PresentValue* items = NewChildren(out, size);
  std::string& json = verdict_.canonical;
  json += '[';
  if (schema.item().kind == Kind::kString) CopyTexts(schema.item(), in.children, items, out);
  for (const json::Value& item : in.children.subspan(out.child_count)) {
    if (json.size() > kMaxWrittenBytes) {
      gave_up_ = true;
      whole_ = false;
      break;
    }
    if (out.child_count > 0) json += ',';
    Any(schema.item(), item, items[out.child_count++] = {.parent = &out});
  }
  json += ']';
}

void Walk::CopyTexts(const Schema& schema, std::span<const json::Value> in, PresentValue* items,
                     PresentValue& out) {
  // After the closing quote of the last one.
  const char* end = nullptr;
  for (const json::Value& item : in) {
    const std::string_view text = item.text;
    if (!item.verbatim || !TextRules::SurelyKeep(schema, text) || json::IsBlank(text)) break;
    // Only a comma and a quote may lie between.
    if (end != nullptr && text.data() - end != 2) break;
    end = text.data() + text.size() + 1;
    items[out.child_count++] = {.kind = PRESENT_STRING, .parent = &out, .text = sdk::ToText(text)};
  }
  if (end != nullptr) verdict_.canonical += std::string_view(in.front().text.data() - 1, end);
}

void Walk::Object(const Schema& schema, const json::Value& in, PresentValue& out) {
  out.kind = PRESENT_OBJECT;
  const std::span<const Schema> fields = schema.children;
  std::array<const json::Value*, kMaxFields> given;
  std::fill_n(given.begin(), fields.size(), nullptr);
  for (const json::Value& member : in.children) {
    const Schema* field = schema.Field(member.key);
    if (field == nullptr || std::exchange(given[field - fields.data()], &member)) {
      RefuseMember(schema, member.key, out);
    }
  }

  std::size_t count = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Schema& field = fields[i];
    const json::Value*& value = given[i];
    if (field.if_missing != nullptr && (value == nullptr || IsNothing(*value))) {
      Repair(verdict_, Member(out, field.name), "filled_missing",
             "Filled in a field that was missing.");
      value = field.if_missing;
    } else if (!field.required && value != nullptr && IsNothing(*value)) {
      const bool is_default = field.if_absent != nullptr && field.if_absent->type == value->type &&
                              field.if_absent->text == value->text;
      if (!is_default) {
        Repair(verdict_, Member(out, field.name), "dropped_empty",
               "Left out an empty optional field.");
      }
      value = nullptr;
    }
    if (value == nullptr) value = field.if_absent;
    if (value != nullptr || field.required) ++count;
  }

  PresentValue* members = NewChildren(out, count);
  std::string& json = verdict_.canonical;
  json += '{';
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Schema& field = fields[i];
    if (given[i] == nullptr && !field.required) continue;
    if (out.child_count > 0) json += ',';
    json += field.prefix;
    PresentValue& member = members[out.child_count++];
    member = {.parent = &out, .key = sdk::ToText(field.name)};
    if (given[i] != nullptr) {
      Any(field, *given[i], member);
      continue;
    }
    Refuse(verdict_, member, "missing_field", [&] {
      return fmt::format("\"{}\" is required. Send {}.", field.name, Expected(field));
    });
    Placeholder(field, member);
  }
  json += '}';
}

void Walk::RefuseMember(const Schema& schema, std::string_view key, const PresentValue& object) {
  const bool repeated = schema.Field(key) != nullptr;
  Refuse(verdict_, Member(object, key), repeated ? "duplicate_key" : "unknown_field", [&] {
    if (repeated) return fmt::format("\"{}\" appears more than once. Send it once.", key);
    std::vector<std::string_view> names(schema.children.size());
    std::ranges::transform(schema.children, names.begin(), &Schema::name);
    return fmt::format("There is no field {}. {}", sdk::Quote(key), Offer(key, names));
  });
}

void Walk::Block(const json::Value& in, PresentValue& out) {
  out.kind = PRESENT_OBJECT;
  const json::Value* name = in.Find("type");
  const bool named = name != nullptr && name->type == Type::kString;
  WalkedBlock block = {.index = static_cast<int>(&out - out.parent->children),
                       .type = named ? FindType(name->text) : nullptr,
                       .tree = &out,
                       .offset = verdict_.canonical.size()};
  // A stored block outlives the schema that it was published under. An imported one that clients
  // read as a typed message does not.
  const bool has_text = std::ranges::count(known_texts_, block.index, &BlockText::index) > 0;
  if (has_text && block.type != nullptr &&
      (purpose_ == Purpose::kRender || !block.type->mirrored)) {
    block.type = nullptr;
  }
  whole_ = true;
  if (block.type != nullptr) {
    Object(block.type->schema, in, out);
  } else if (named && host::IsIdentifier(name->text) &&
             (purpose_ == Purpose::kImport || has_text)) {
    json::AppendValue(verdict_.canonical, in);
    if (const json::Value* title = in.Find("title"); title && title->type == Type::kString) {
      *NewChildren(out, 1) = {.kind = PRESENT_STRING,
                              .parent = &out,
                              .key = sdk::ToText(title->key),
                              .text = sdk::ToText(title->text)};
      out.child_count = 1;
    }
  } else {
    return RefuseType(name, out);
  }
  block.size = verdict_.canonical.size() - block.offset;
  // A response with too many blocks must not become as many calls to a process.
  static const std::size_t max_blocks = ResponseSchema().Field("blocks")->max_size;
  blocks_.reserve(max_blocks);
  if (whole_ && blocks_.size() < max_blocks) blocks_.push_back(block);
}

const BlockType* Walk::FindType(std::string_view name) const {
  for (const std::unique_ptr<BlockType>& type : types_) {
    // Turning a type off stops only new blocks.
    if (type->name().size() == name.size() && EqualIgnoringCase(type->name(), name) &&
        (type->enabled() || purpose_ != Purpose::kPublish)) {
      return type.get();
    }
  }
  return nullptr;
}

void Walk::RefuseType(const json::Value* name, const PresentValue& block) {
  Refuse(verdict_, Member(block, "type"), name == nullptr ? "missing_field" : "unknown_type", [&] {
    std::vector<std::string_view> names;
    for (const std::unique_ptr<BlockType>& type : types_) {
      if (type->enabled()) names.push_back(type->name());
    }
    if (name == nullptr) return "A block needs a \"type\". " + Offer("", names);
    return fmt::format("Found {}, which is not a block type. {}", Found(*name),
                       Offer(name->text, names));
  });
}

void Walk::WrongType(const Schema& schema, const json::Value& in, PresentValue& out) {
  Refuse(verdict_, out, "wrong_type",
         [&] { return fmt::format("Found {}. Send {}.", Found(in), Expected(schema)); });
  Placeholder(schema, out);
}

void Walk::Placeholder(const Schema& schema, PresentValue& out) {
  if (schema.is_container()) {
    whole_ = false;
    verdict_.canonical += "[]";
    return;
  }
  const bool is_text = schema.kind == Kind::kString;
  const bool is_flag = schema.kind == Kind::kBoolean;
  out.kind = is_text ? PRESENT_STRING : is_flag ? PRESENT_BOOLEAN : PRESENT_NUMBER;
  out.text = sdk::ToText(is_text ? "" : is_flag ? "false" : "0");
  verdict_.canonical += is_text ? "\"\"" : sdk::ToView(out.text);
}

PresentValue* Walk::NewChildren(PresentValue& parent, std::size_t count) {
  auto* children = static_cast<PresentValue*>(
      arena_.allocate(count * sizeof(PresentValue), alignof(PresentValue)));
  parent.children = children;
  return children;
}

}  // namespace present::contract
