#include "daemon/contract/walk.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "daemon/contract/markdown/safety.h"
#include "daemon/contract/url.h"
#include "daemon/contract/wording.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"

namespace present::contract {
namespace {

using Kind = Schema::Kind;
using json::Type;

// Past these, a response is certain to be too large, and checking more of it would only cost time.
constexpr std::size_t kMaxWrittenBytes = 2 * kMaxCanonicalBytes;
constexpr std::size_t kMaxUnquotedBytes = 4 * kMaxCanonicalBytes;

constexpr std::string_view kShorten = "Shorten it, or split it over several calls.";

bool IsNothing(const json::Value& value) {
  return value.type == Type::kNull || (value.type == Type::kString && json::IsBlank(value.text));
}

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

// A node for a finding about a member that the tree does not hold.
PresentValue Member(const PresentValue& object, std::string_view key) {
  return {.parent = &object, .key = sdk::ToText(sdk::Excerpt(key))};
}

std::string Cause(const absl::Status& status) { return std::string(status.message()); }

}  // namespace

template <class Message>
void Walk::Refuse(const PresentValue& at, std::string_view code, Message message) {
  if (++verdict_.violation_count > kMaxListedViolations) return;
  verdict_.violations.push_back({host::PathOf(at), std::string(code), message()});
}

void Walk::Repair(const PresentValue& at, std::string_view code, std::string_view message) {
  if (verdict_.repairs.size() == kMaxListedRepairs) return;
  verdict_.repairs.push_back({host::PathOf(at), std::string(code), std::string(message)});
}

void Walk::Run(std::string_view arguments) {
  if (arguments.size() > kMaxArgumentBytes) {
    return Refuse(root_, "too_large", [&] {
      return fmt::format("The arguments are {} bytes; a response may have {}. {}", arguments.size(),
                         kMaxCanonicalBytes, kShorten);
    });
  }
  const std::string_view text = Unwrapped(arguments);
  if (text.size() != arguments.size()) {
    Repair(root_, "unwrapped", "Removed a code fence or a byte-order mark from around the JSON.");
  }
  const json::Value* response = Parse(text, root_);
  if (response == nullptr || (purpose_ == Purpose::kImport && KeepOtherVersion(*response))) return;

  verdict_.canonical.reserve(std::min(text.size() + 64, kMaxWrittenBytes));
  Run(ResponseSchema(), *response);

  const std::size_t size = verdict_.canonical.size() + unwritten_bytes_;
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
    Refuse(Member(root_, "summary"), "missing_field",
           [] { return "A response of any version needs a summary."; });
  }
  json::AppendValue(verdict_.canonical, response);
  return true;
}

const json::Value* Walk::Parse(std::string_view text, const PresentValue& at) {
  absl::StatusOr<json::Document> document = json::Document::Parse(text, kMaxDepth, kMaxValues);
  if (document.ok()) return &documents_.emplace_back(*std::move(document)).root();
  if (absl::IsResourceExhausted(document.status())) {
    Refuse(at, "too_large", [&] {
      return fmt::format("This is far over the {} bytes that a response may have: {}. {}",
                         kMaxCanonicalBytes, Cause(document.status()), kShorten);
    });
  } else {
    Refuse(at, "malformed_json", [&] {
      const std::string cause = Cause(document.status());
      return documents_.empty()
                 ? fmt::format("The arguments are {}. Send one complete JSON object.", cause)
                 : fmt::format("This string holds {}. Send the value itself, not in quotes.",
                               cause);
    });
  }
  return nullptr;
}

const json::Value* Walk::Unquoted(const json::Value& in, const PresentValue& at) {
  const std::string_view text = json::Trim(in.text);
  if (!text.starts_with('[') && !text.starts_with('{')) return &in;
  // Each costs a parse, however short it is.
  unquoted_bytes_ += text.size() + 32;
  if (unquoted_bytes_ > kMaxUnquotedBytes) {
    gave_up_ = true;
    return nullptr;
  }
  const json::Value* value = Parse(text, at);
  if (value != nullptr) Repair(at, "parsed_string", "Parsed JSON that was sent as a string.");
  return value;
}

void Walk::Any(const Schema& schema, const json::Value& in, PresentValue& out) {
  if (schema.kind == Kind::kString) return Text(schema, in, out);
  if (schema.kind == Kind::kBoolean) return Boolean(schema, in, out);
  if (!schema.is_container()) return Number(schema, in, out);

  const json::Value* value = in.type == Type::kString ? Unquoted(in, out) : &in;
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
      Repair(out, "filled_blank", "Put a placeholder where the text was blank.");
      return Text(schema, *schema.if_blank, out);
    }
    if (in.type == Type::kNumber || in.type == Type::kBool) {
      Repair(out, "made_text", "Stored a number or boolean as text, as it was written.");
    } else if (in.type != Type::kString) {
      return WrongType(schema, in, out);
    } else if (schema.if_absent != &in) {
      Refuse(out, "blank",
             [&] { return fmt::format("This must not be blank. Send {}.", Expected(schema)); });
      return Placeholder(schema, out);
    }
  }
  const bool plain = schema.format == Schema::Format::kNone && schema.choices.empty() &&
                     schema.pattern == nullptr && schema.min_size == 0 &&
                     in.text.size() <= schema.max_size;
  const std::string_view text = plain ? in.text : Constrained(schema, in.text, out);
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

std::string_view Walk::Constrained(const Schema& schema, std::string_view text,
                                   const PresentValue& at) {
  if (!schema.choices.empty()) return Choice(schema, text, at);
  if (schema.format == Schema::Format::kUrl) {
    text = Url(schema, text, at);
  } else {
    CheckLength(schema, text, at);
  }
  if (text.size() > kMaxCanonicalBytes) return text;
  // Text at twice its limit has to be written anew, whatever else is wrong with it.
  if (schema.format == Schema::Format::kMarkdown &&
      (text.size() <= schema.max_size || json::Length(text) / 2 < schema.max_size)) {
    for (MarkdownFault& fault : FindMarkdownFaults(text, markdown_steps_)) {
      Refuse(at, fault.code, [&] { return std::move(fault.message); });
    }
  }
  if (schema.pattern != nullptr &&
      !RE2::PartialMatch({text.data(), text.size()}, *schema.pattern)) {
    Refuse(at, "pattern_mismatch", [&] {
      return fmt::format("{} must match the pattern {}{}{}", sdk::Quote(text),
                         schema.pattern->pattern(), schema.description.empty() ? "" : " — ",
                         schema.description);
    });
  }
  return text;
}

bool Walk::CheckLength(const Schema& schema, std::string_view text, const PresentValue& at) {
  // A text has no more code units than bytes.
  if (schema.min_size == 0 && text.size() <= schema.max_size) return true;
  const std::size_t length = json::Length(text);
  if (length >= schema.min_size && length <= schema.max_size) return true;
  const bool is_long = length > schema.max_size;
  Refuse(at, is_long ? "too_long" : "too_short", [&] {
    return fmt::format("{} has {}; it may have at {} {}.", sdk::Quote(text),
                       sdk::Count(length, "character"), is_long ? "most" : "least",
                       is_long ? schema.max_size : schema.min_size);
  });
  return false;
}

std::string_view Walk::Choice(const Schema& schema, std::string_view text, const PresentValue& at) {
  if (std::ranges::find(schema.choices, text) != schema.choices.end()) return text;
  const auto alike = [&](std::string_view choice) { return EqualIgnoringCase(choice, text); };
  if (std::ranges::count_if(schema.choices, alike) == 1) {
    Repair(at, "changed_case", "Changed the letter case.");
    return *std::ranges::find_if(schema.choices, alike);
  }
  Refuse(at, "not_allowed", [&] {
    return fmt::format("{} is not allowed. {}", sdk::Quote(text), Offer(text, schema.choices));
  });
  return text;
}

std::string_view Walk::Url(const Schema& schema, std::string_view text, const PresentValue& at) {
  const std::string_view trimmed = json::Trim(text);
  if (trimmed.size() != text.size()) Repair(at, "trimmed_url", "Removed blanks around a URL.");
  if (!CheckLength(schema, trimmed, at)) return trimmed;
  const absl::StatusOr<std::string> url = NormalizeUrl(trimmed);
  if (!url.ok()) {
    Refuse(at, "invalid_url",
           [&] { return fmt::format("The URL {} {}.", sdk::Quote(trimmed), Cause(url.status())); });
    return trimmed;
  }
  if (*url == trimmed) return trimmed;
  CheckLength(schema, *url, at);
  return Keep(*url);
}

void Walk::Number(const Schema& schema, const json::Value& in, PresentValue& out) {
  if (in.type == Type::kString && json::IsNumber(in.text)) {
    Repair(out, "made_number", "Stored a number that was in quotes as a number.");
  } else if (in.type != Type::kNumber) {
    return WrongType(schema, in, out);
  }
  const double number = json::ToDouble(in.text);
  if (number < schema.minimum || number > schema.maximum) {
    Refuse(out, "out_of_range", [&] {
      return fmt::format("{} is out of range. It must be {}.", sdk::Excerpt(in.text),
                         Range(schema));
    });
    if (std::isinf(number)) return Placeholder(schema, out);
  } else if (schema.kind == Kind::kInteger && number != std::trunc(number)) {
    return WrongType(schema, in, out);
  }
  const std::size_t start = verdict_.canonical.size();
  json::AppendNumber(verdict_.canonical, number, in.text);
  const std::string_view written = std::string_view(verdict_.canonical).substr(start);
  out.kind = PRESENT_NUMBER;
  out.number = number;
  out.text = sdk::ToText(Keep(written));
}

void Walk::Boolean(const Schema& schema, const json::Value& in, PresentValue& out) {
  if (in.text != "true" && in.text != "false") return WrongType(schema, in, out);
  if (in.type == Type::kString) {
    Repair(out, "made_boolean", "Stored a boolean that was in quotes as a boolean.");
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
    Refuse(out, is_long ? "too_many_items" : "too_few_items", [&] {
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
  for (const json::Value& item : in.children) {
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

void Walk::Object(const Schema& schema, const json::Value& in, PresentValue& out) {
  out.kind = PRESENT_OBJECT;
  std::array<const json::Value*, kMaxFields> given;
  std::fill_n(given.begin(), schema.children.size(), nullptr);
  for (const json::Value& member : in.children) {
    const Schema* field = schema.Field(member.key);
    if (field == nullptr || std::exchange(given[field - schema.children.data()], &member)) {
      RefuseMember(schema, member.key, out);
    }
  }

  std::size_t count = 0;
  for (std::size_t i = 0; i < schema.children.size(); ++i) {
    const Schema& field = schema.children[i];
    const json::Value*& value = given[i];
    if (field.if_missing != nullptr && (value == nullptr || IsNothing(*value))) {
      Repair(Member(out, field.name), "filled_missing", "Filled in a field that was missing.");
      value = field.if_missing;
    } else if (!field.required && value != nullptr && IsNothing(*value)) {
      const bool is_default = field.if_absent != nullptr && field.if_absent->type == value->type &&
                              field.if_absent->text == value->text;
      if (!is_default) {
        Repair(Member(out, field.name), "dropped_empty", "Left out an empty optional field.");
      }
      value = nullptr;
    }
    if (value == nullptr) value = field.if_absent;
    if (value != nullptr || field.required) ++count;
  }

  PresentValue* members = NewChildren(out, count);
  std::string& json = verdict_.canonical;
  json += '{';
  for (std::size_t i = 0; i < schema.children.size(); ++i) {
    const Schema& field = schema.children[i];
    if (given[i] == nullptr && !field.required) continue;
    if (out.child_count > 0) json += ',';
    json += field.prefix;
    PresentValue& member = members[out.child_count++];
    member = {.parent = &out, .key = sdk::ToText(field.name)};
    if (given[i] != nullptr) {
      Any(field, *given[i], member);
      continue;
    }
    Refuse(member, "missing_field", [&] {
      return fmt::format("\"{}\" is required. Send {}.", field.name, Expected(field));
    });
    Placeholder(field, member);
  }
  json += '}';
}

void Walk::RefuseMember(const Schema& schema, std::string_view key, const PresentValue& object) {
  const bool repeated = schema.Field(key) != nullptr;
  Refuse(Member(object, key), repeated ? "duplicate_key" : "unknown_field", [&] {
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
    if (EqualIgnoringCase(type->name(), name) &&
        (type->enabled() || purpose_ != Purpose::kPublish)) {
      return type.get();
    }
  }
  return nullptr;
}

void Walk::RefuseType(const json::Value* name, const PresentValue& block) {
  Refuse(Member(block, "type"), name == nullptr ? "missing_field" : "unknown_type", [&] {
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
  Refuse(out, "wrong_type",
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

std::string_view Walk::Keep(std::string_view text) {
  auto* copy = static_cast<char*>(arena_.allocate(text.size(), 1));
  text.copy(copy, text.size());
  return {copy, text.size()};
}

}  // namespace present::contract
