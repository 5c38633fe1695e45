#include "daemon/contract/schema.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "daemon/json/text.h"

namespace present::contract {
namespace {

using Kind = Schema::Kind;
using json::Type;

constexpr auto kTypeNames = std::to_array<std::string_view>(
    {"string", "number", "integer", "boolean", "array", "object", "object"});

// These keep a tool schema inside what every provider accepts.
constexpr int kMaxNesting = 7;
constexpr std::size_t kMaxChoices = 250;
constexpr LazyRE2 kFieldName = {"[A-Za-z_][A-Za-z0-9_]{0,63}"};

std::string Prefix(std::string_view name) { return fmt::format("\"{}\":", name); }

// Stops at the first fault.
class Compiler {
 public:
  absl::StatusOr<Schema> Run(const json::Value& root) {
    Schema schema;
    if (Compile(root, "", 1, schema)) return schema;
    return absl::InvalidArgumentError(fault_);
  }

 private:
  bool Compile(const json::Value& in, const std::string& path, int depth, Schema& out) {
    const json::Value* type = in.Find("type");
    const auto* name = std::ranges::find(kTypeNames, type == nullptr ? "" : type->text);
    if (name == kTypeNames.end()) {
      return Fail(path + "/type",
                  "must be one of string, number, integer, boolean, array and "
                  "object; unions and references are not supported");
    }
    out.kind = static_cast<Kind>(name - kTypeNames.begin());
    if (out.is_container() && depth > kMaxNesting) {
      return Fail(path, fmt::format("nests deeper than {} levels", kMaxNesting));
    }
    for (const json::Value& member : in.children) {
      const std::string at = fmt::format("{}/{}", path, member.key);
      if (in.Find(member.key) != &member) return Fail(at, "appears twice");
      if (!Keyword(member, at, depth, out)) return false;
    }
    if (out.format == Schema::Format::kUrl) out.max_size = std::min(out.max_size, kMaxUrlLength);
    if (out.min_size > out.max_size || out.minimum > out.maximum) {
      return Fail(path, "has a lower limit above its upper limit");
    }
    for (const char* key : {"minLength", "maxLength", "pattern", "format"}) {
      if (out.choices.empty() || in.Find(key) == nullptr) continue;
      return Fail(fmt::format("{}/{}", path, key), "cannot stand beside enum; remove one of them");
    }
    if (out.is_container() && out.children.empty()) {
      return Fail(path, out.kind == Kind::kArray ? "needs items" : "needs at least one property");
    }
    return out.kind != Kind::kObject || Require(in.Find("required"), path, out);
  }

  bool Keyword(const json::Value& in, const std::string& at, int depth, Schema& out) {
    const std::string_view key = in.key;
    if (key == "type" || key == "$comment" || key == "examples") return true;
    if (depth == 1 &&
        (key == "$schema" || key == "$id" || key == "x-plugin" || key == "x-refused")) {
      return true;
    }
    if (key == "title") return Text(in, at, out.title);
    if (key == "description") return Text(in, at, out.description);
    if (key == "default" || key == "x-missing") {
      (key == "default" ? out.if_absent : out.if_missing) = &in;
      return true;
    }
    if (out.kind == Kind::kString) {
      if (key == "minLength") return Size(in, at, out.min_size);
      if (key == "maxLength") return Size(in, at, out.max_size);
      if (key == "enum") return Choices(in, at, out);
      if (key == "pattern") return Pattern(in, at, out);
      if (key == "format") return Format(in, at, out);
      if (key == "x-blank") return (out.if_blank = &in) != nullptr;
    } else if (out.kind == Kind::kNumber || out.kind == Kind::kInteger) {
      if (key == "minimum") return Bound(in, at, out.minimum);
      if (key == "maximum") return Bound(in, at, out.maximum);
    } else if (out.kind == Kind::kArray) {
      if (key == "minItems") return Size(in, at, out.min_size);
      if (key == "maxItems") return Size(in, at, out.max_size);
      if (key == "items") return Compile(in, at, depth + 1, out.children.emplace_back());
    } else if (out.kind == Kind::kObject) {
      if (key == "required") return true;
      if (key == "properties") return Properties(in, at, depth, out);
      if (key == "additionalProperties") {
        return (in.type == Type::kBool && in.text == "false") || Fail(at, "can only be false");
      }
    }
    return Fail(at, fmt::format("is not a keyword that the validator enforces for the type {}",
                                TypeName(out.kind)));
  }

  bool Properties(const json::Value& in, const std::string& at, int depth, Schema& out) {
    // Two are kept for the fields that every block has.
    if (in.type != Type::kObject || in.children.size() > kMaxFields - 2) {
      return Fail(at, fmt::format("must be an object with at most {} members", kMaxFields - 2));
    }
    for (const json::Value& property : in.children) {
      const std::string path = fmt::format("{}/{}", at, property.key);
      if (!RE2::FullMatch(std::string(property.key), *kFieldName)) {
        return Fail(path, "needs a name that matches " + kFieldName->pattern());
      }
      if (out.Field(property.key) != nullptr) return Fail(path, "appears twice");
      Schema& field = out.children.emplace_back();
      field.name = property.key;
      field.prefix = Prefix(field.name);
      if (!Compile(property, path, depth + 1, field)) return false;
    }
    return true;
  }

  bool Require(const json::Value* names, const std::string& path, Schema& out) {
    if (names != nullptr) {
      if (names->type != Type::kArray) return Fail(path + "/required", "must be an array");
      for (const json::Value& name : names->children) {
        const auto field = std::ranges::find(out.children, name.text, &Schema::name);
        if (field == out.children.end()) {
          return Fail(path + "/required", fmt::format("names \"{}\", not a property", name.text));
        }
        field->required = true;
      }
    }
    for (const Schema& field : out.children) {
      if (field.required ? field.if_absent != nullptr : field.if_missing || field.if_blank) {
        return Fail(fmt::format("{}/properties/{}", path, field.name),
                    "can have default only if it is optional, and x-missing or x-blank only if it "
                    "is required");
      }
    }
    return true;
  }

  bool Choices(const json::Value& in, const std::string& at, Schema& out) {
    for (const json::Value& choice : in.children) {
      if (choice.type == Type::kString && !json::IsBlank(choice.text)) {
        out.choices.push_back(choice.text);
      }
    }
    return (in.type == Type::kArray && out.choices.size() == in.children.size() &&
            !out.choices.empty() && out.choices.size() <= kMaxChoices) ||
           Fail(at, fmt::format("must be 1 to {} strings that are not blank", kMaxChoices));
  }

  bool Pattern(const json::Value& in, const std::string& at, Schema& out) {
    std::string_view source;
    if (!Text(in, at, source)) return false;
    out.pattern = std::make_shared<RE2>(std::string(source), RE2::Quiet);
    return out.pattern->ok() || Fail(at, "is not an RE2 expression: " + out.pattern->error());
  }

  bool Format(const json::Value& in, const std::string& at, Schema& out) {
    if (in.text == "uri") out.format = Schema::Format::kUrl;
    if (in.text == "markdown") out.format = Schema::Format::kMarkdown;
    return out.format != Schema::Format::kNone || Fail(at, "must be uri or markdown");
  }

  bool Text(const json::Value& in, const std::string& at, std::string_view& out) {
    out = in.text;
    return in.type == Type::kString || Fail(at, "must be a string");
  }

  bool Size(const json::Value& in, const std::string& at, std::size_t& out) {
    const std::int64_t size = in.Integer().value_or(-1);
    out = size;
    return size >= 0 || Fail(at, "must be a whole number");
  }

  bool Bound(const json::Value& in, const std::string& at, double& out) {
    out = in.type == Type::kNumber ? json::ToDouble(in.text) : INFINITY;
    return std::abs(out) <= kMaxMagnitude || Fail(at, "must be a number of magnitude up to 1e12");
  }

  bool Fail(const std::string& path, std::string_view cause) {
    fault_ = fmt::format("{} {}", path.empty() ? "the schema" : path, cause);
    return false;
  }

  std::string fault_;
};

}  // namespace

const Schema* Schema::Field(std::string_view key) const {
  for (const Schema& field : children) {
    // The first letter rules out most fields without a call to memcmp.
    if (key.starts_with(field.name[0]) && key == field.name) return &field;
  }
  return nullptr;
}

std::string_view TypeName(Kind kind) { return kTypeNames[static_cast<std::size_t>(kind)]; }

const Schema& ResponseSchema() {
  // Never destroyed: a plugin's thread may still finish a call while the process exits.
  static const auto& document = *new json::Document(json::Document::Parse(
#include "response.schema.inc"
                                                        )
                                                        .value());
  static const Schema& response = *[] {
    auto* schema = new Schema(Compiler().Run(document.root()).value());
    std::ranges::find(schema->children, "blocks", &Schema::name)->children[0].kind = Kind::kBlock;
    return schema;
  }();
  return response;
}

absl::StatusOr<Schema> CompileBlock(std::string_view type, const json::Value& root) {
  absl::StatusOr<Schema> block = Compiler().Run(root);
  if (!block.ok()) return block;
  if (block->kind != Kind::kObject) return absl::InvalidArgumentError("/type must be object");

  std::vector<Schema> shared = ResponseSchema().Field("blocks")->item().children;
  shared.insert(shared.begin(),
                {.required = true, .name = "type", .prefix = Prefix("type"), .choices = {type}});
  for (const Schema& field : shared) {
    if (block->Field(field.name) == nullptr) continue;
    return absl::InvalidArgumentError(
        fmt::format("/properties/{} must go: the daemon gives it to every block", field.name));
  }
  block->children.insert(block->children.begin(), shared.begin(), shared.end());
  return block;
}

}  // namespace present::contract
