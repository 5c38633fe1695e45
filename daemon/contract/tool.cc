#include "daemon/contract/tool.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "daemon/contract/wording.h"
#include "daemon/json/array_writer.h"
#include "daemon/json/writer.h"
#include "present/markdown.h"

namespace present::contract {
namespace {

using Kind = Schema::Kind;

constexpr std::string_view kDescription =
    "Shows the user a structured answer, built from blocks that their client draws. Use it when "
    "structure makes the answer easier to take in: comparing options, reporting figures, or laying "
    "out steps, relations or places. For a short or conversational reply, write plain text and do "
    "not call it. Put the whole answer in one call. Use only data and URLs that you were given or "
    "have checked; never invent them. Fields are plain text unless they say Markdown, and must not "
    "be blank. Numbers are at most 1e12 in magnitude, and the whole response at most {} bytes. If "
    "the call is refused, nothing was shown: correct every listed fault and call again, or answer "
    "in text. Once it is delivered, do not repeat its content. Calling it does not end your turn.";

// OpenAI allows 1,000 values in all the enums of a schema. The rest is for nulls and block types.
constexpr std::size_t kMaxOpenAiChoices = 800;

// Patterns that mean the same to RE2 and to ECMAScript: no flags, named classes or rare escapes.
constexpr LazyRE2 kPortablePattern = {
    R"((?:[^\\(\[\]{}]|\\[dDwWsSnrt^$\\.*+?()\[\]{}|/]|\{\d+(?:,\d*)?\}|\(\?:|\(+[^?\\(\[\]{}]|)"
    R"(\(*(?:\\[dDwWsS.]|\[(?:[^\\\[\]]|\\[dDwWsSnrt^$\\.*+?()\[\]{}|/-])+\]))*)"};

std::string Strings(std::span<const std::string_view> texts) {
  json::ArrayWriter array;
  for (const std::string_view text : texts) json::AppendString(array.Next(), text);
  return array.Finish();
}

class SchemaWriter {
 public:
  SchemaWriter(Dialect dialect, std::span<const Schema* const> blocks)
      : dialect_(dialect), blocks_(blocks) {}

  std::string Write(const Schema& schema, bool nullable = false) {
    if (schema.kind == Kind::kBlock) {
      if (blocks_.size() == 1) return Write(*blocks_[0]);
      const auto write = [&](const Schema* block) { return Write(*block); };
      return json::ObjectWriter().Raw("anyOf", json::ArrayOf(blocks_, write)).Finish();
    }
    if (nullable && (schema.is_container() || !schema.choices.empty())) {
      return fmt::format(R"({{"anyOf":[{},{{"type":"null"}}]}})", Write(schema));
    }

    const std::string_view type = TypeName(schema.kind);
    json::ObjectWriter out;
    out.Raw("type",
            nullable ? fmt::format(R"(["{}","null"])", type) : fmt::format(R"("{}")", type));
    // What the model reads: the field's meaning, and each limit that the dialect cannot state.
    std::string notes(schema.description);
    if (schema.kind == Kind::kString) String(schema, out, notes);
    if (schema.kind == Kind::kNumber || schema.kind == Kind::kInteger) Bounds(schema, out);
    if (schema.kind == Kind::kArray) Sizes(schema, out, notes);
    if (!notes.empty()) out.String("description", notes);
    if (schema.kind == Kind::kArray) out.Raw("items", Write(schema.item()));
    if (schema.kind == Kind::kObject) Properties(schema, out);
    return out.Finish();
  }

 private:
  static void Note(std::string& notes, std::string_view note) {
    notes = sdk::Join(" ", {notes, note});
  }

  void String(const Schema& schema, json::ObjectWriter& out, std::string& notes) {
    if (!schema.choices.empty()) {
      if (schema.choices.size() > 1) choices_ += schema.choices.size();
      if (dialect_ == Dialect::kOpenAiStrict && choices_ > kMaxOpenAiChoices &&
          schema.choices.size() > 1) {
        return Note(notes, fmt::format("Exactly {}.", Expected(schema)));
      }
      out.Raw("enum", Strings(schema.choices));
      return;
    }

    const bool states_lengths = dialect_ == Dialect::kJsonSchema || dialect_ == Dialect::kAnthropic;
    std::size_t min_size = schema.min_size;
    // The tool's description tells a model that text is never blank. This is for validators.
    if (dialect_ == Dialect::kJsonSchema && schema.if_absent == nullptr && min_size == 0) {
      min_size = 1;
    }
    if (states_lengths) {
      if (min_size > 0) out.Raw("minLength", std::to_string(min_size));
      if (schema.max_size != kUnbounded) out.Raw("maxLength", std::to_string(schema.max_size));
    } else {
      if (min_size > 0) Note(notes, fmt::format("At least {} characters.", min_size));
      if (schema.max_size != kUnbounded) {
        Note(notes, fmt::format("At most {} characters.", schema.max_size));
      }
    }

    // Neither format is one that every provider, or a validator without extensions, knows.
    std::string pattern = schema.pattern == nullptr ? "" : schema.pattern->pattern();
    if (schema.format == Schema::Format::kUrl) {
      Note(notes, "An http(s) URL, without credentials.");
      if (pattern.empty() && dialect_ != Dialect::kGemini) pattern.append("^https?://[^ ]+$");
    } else if (schema.format == Schema::Format::kMarkdown) {
      Note(notes, "Markdown, without images or HTML.");
    }
    if (pattern.empty()) return;
    if (dialect_ != Dialect::kGemini && RE2::FullMatch(pattern, *kPortablePattern)) {
      out.String("pattern", pattern);
    } else {
      Note(notes, "Matches " + pattern);
    }
  }

  void Bounds(const Schema& schema, json::ObjectWriter& out) const {
    const bool all = dialect_ == Dialect::kJsonSchema;
    if (all || schema.minimum > -kMaxMagnitude)
      out.Raw("minimum", json::NumberText(schema.minimum));
    if (all || schema.maximum < kMaxMagnitude) out.Raw("maximum", json::NumberText(schema.maximum));
  }

  void Sizes(const Schema& schema, json::ObjectWriter& out, std::string& notes) const {
    if (schema.min_size > 0) out.Raw("minItems", std::to_string(schema.min_size));
    if (schema.max_size == kUnbounded) return;
    if (dialect_ == Dialect::kGemini) {
      Note(notes, fmt::format("At most {} items.", schema.max_size));
    } else {
      out.Raw("maxItems", std::to_string(schema.max_size));
    }
  }

  void Properties(const Schema& schema, json::ObjectWriter& out) {
    const bool strict = dialect_ == Dialect::kOpenAiStrict;
    json::ObjectWriter properties;
    std::vector<std::string_view> names;
    std::vector<std::string_view> required;
    for (const Schema& field : schema.children) {
      // A model has no use for the version, but the canonical form must fit the plain schema.
      if (&field == ResponseSchema().Field("version") && dialect_ != Dialect::kJsonSchema) continue;
      properties.Raw(field.name, Write(field, strict && !field.required));
      names.push_back(field.name);
      if (strict || field.required) required.push_back(field.name);
    }
    out.Raw("properties", properties.Finish());
    if (!required.empty()) out.Raw("required", Strings(required));
    if (dialect_ == Dialect::kGemini) {
      // So that a block's type comes before the fields that depend on it.
      if (schema.Field("type") != nullptr) out.Raw("propertyOrdering", Strings(names));
    } else {
      out.Bool("additionalProperties", false);
    }
  }

  const Dialect dialect_;
  const std::span<const Schema* const> blocks_;
  std::size_t choices_ = 0;
};

}  // namespace

Tool DescribeTool(Dialect dialect, std::span<const Schema* const> blocks) {
  return {kToolName, fmt::format(kDescription, kMaxCanonicalBytes),
          SchemaWriter(dialect, blocks).Write(ResponseSchema())};
}

}  // namespace present::contract
