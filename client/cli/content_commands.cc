// validate, publish and tool.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "client/cli/files.h"
#include "client/cli/own_turn.h"
#include "client/cli/publishing.h"
#include "daemon/json/writer.h"
#include "present/v1/content.pb.h"
#include "present/v1/session.pb.h"

namespace present::cli {
namespace {

struct Provider {
  std::string_view name;
  v1::Dialect dialect;
  // One item of the request's `tools`, around the name, the description and the schema.
  std::string_view envelope;
};

constexpr std::array<Provider, 5> kProviders = {{
    {"json-schema", v1::DIALECT_JSON_SCHEMA, R"({{"name":{},"description":{},"inputSchema":{}}})"},
    {"openai", v1::DIALECT_OPENAI_STRICT,
     R"({{"type":"function","name":{},"description":{},"strict":true,"parameters":{}}})"},
    {"openai-chat", v1::DIALECT_OPENAI_STRICT,
     R"({{"type":"function",)"
     R"("function":{{"name":{},"description":{},"strict":true,"parameters":{}}}}})"},
    {"anthropic", v1::DIALECT_ANTHROPIC, R"({{"name":{},"description":{},"input_schema":{}}})"},
    {"gemini", v1::DIALECT_GEMINI,
     R"({{"functionDeclarations":[{{"name":{},"description":{},"parameters":{}}}]}})"},
}};

std::string Quoted(std::string_view text) {
  std::string quoted;
  json::AppendString(quoted, text);
  return quoted;
}

void DrawFindings(const google::protobuf::RepeatedPtrField<v1::Finding>& findings,
                  std::string_view lead, Style style, Page& page) {
  for (const v1::Finding& finding : findings) {
    page.Text(fmt::format("{} [{}]", finding.path().empty() ? "(the whole text)" : finding.path(),
                          finding.code()),
              style, lead);
    page.Text(finding.message(), Style::kPlain, "  ");
  }
}

// Shows a ValidateResponse or a PublishResponse. A refusal is an error.
template <class Verdict>
absl::Status Report(Context& context, const Verdict& verdict, const std::string& turn = "") {
  if (context.json()) {
    context.PrintJson(verdict, turn.empty() ? "" : "turn", Quoted(turn));
  } else if (verdict.accepted()) {
    DrawFindings(verdict.repairs(), "~ repaired ", Style::kNotice, context.out());
  } else {
    DrawFindings(verdict.violations(), "✗ ", Style::kBad, context.out());
    const int unlisted = verdict.violation_count() - verdict.violations_size();
    if (unlisted > 0) context.out().Text(fmt::format("… and {} more", unlisted));
  }
  if (verdict.accepted()) return absl::OkStatus();
  return absl::InvalidArgumentError("refused, with " +
                                    Count(verdict.violation_count(), "violation", "violations"));
}

absl::StatusOr<v1::ValidateResponse> CallValidate(Context& context, const std::string& arguments) {
  v1::ValidateRequest request;
  request.set_arguments_json(arguments);
  return context.Call<v1::ValidateResponse>(std::move(request));
}

// Publishes in a turn that it starts, and ends as completed only if the content was stored.
absl::StatusOr<v1::PublishResponse> PublishInNewTurn(Context& context,
                                                     const v1::PublishRequest& request,
                                                     const std::string& user_text,
                                                     const std::function<void()>& before) {
  if (absl::Status started = StartOwnTurn(context, request.turn(), user_text); !started.ok()) {
    return started;
  }

  before();
  absl::StatusOr<v1::PublishResponse> published = context.Call<v1::PublishResponse>(request);
  const bool stored = published.ok() && published->accepted();
  const absl::Status ended =
      EndOwnTurn(context, request.turn(), stored ? "" : "the response could not be published");
  if (stored && !ended.ok()) {
    return absl::Status(ended.code(), fmt::format("published, but {} was not completed: {}",
                                                  request.turn(), std::string(ended.message())));
  }
  return published;
}

}  // namespace

absl::Status PublishText(Context& context, const std::string& text, const std::string& turn,
                         const PublishArguments& arguments, const std::function<void()>& before) {
  const bool own_turn = arguments.turn.empty();
  if (own_turn) {
    // Entries never change, so a turn is started only for content that will be accepted.
    const auto verdict = CallValidate(context, text);
    if (!verdict.ok()) return verdict.status();
    if (!verdict->accepted()) return Report(context, *verdict);
  }
  v1::PublishRequest request;
  request.set_turn(turn);
  request.set_call_id(arguments.call_id.empty() ? client::NewId() : arguments.call_id);
  request.set_arguments_json(text);
  const auto published = own_turn ? PublishInNewTurn(context, request, arguments.user_text, before)
                                  : context.Call<v1::PublishResponse>(request);
  if (!published.ok()) return published.status();
  absl::Status status = Report(context, *published, turn);
  if (status.ok() && !context.json()) {
    context.out().Unwrapped(
        fmt::format("{} as entry {} in {}", published->duplicate() ? "Already there" : "Published",
                    published->sequence(), turn),
        Style::kGood, "✓ ");
  }
  return status;
}

absl::Status Validate(Context& context, const std::string& file) {
  const absl::StatusOr<std::string> text = ReadText(file);
  if (!text.ok()) return text.status();
  const auto verdict = CallValidate(context, *text);
  if (!verdict.ok()) return verdict.status();
  absl::Status status = Report(context, *verdict);
  if (status.ok() && !context.json()) context.out().Text("Accepted", Style::kGood, "✓ ");
  return status;
}

absl::Status Publish(Context& context, const PublishArguments& arguments) {
  const absl::StatusOr<std::string> text = ReadText(arguments.file);
  if (!text.ok()) return text.status();
  return PublishText(context, *text,
                     arguments.turn.empty() ? NewTurnName(arguments.session) : arguments.turn,
                     arguments);
}

std::vector<std::string> ProviderNames() {
  std::vector<std::string> names;
  names.reserve(kProviders.size());
  for (const Provider& provider : kProviders) names.emplace_back(provider.name);
  return names;
}

absl::Status Tool(Context& context, const ToolArguments& arguments) {
  const auto* provider =
      std::find_if(kProviders.begin(), kProviders.end(),
                   [&](const Provider& known) { return known.name == arguments.provider; });
  if (provider == kProviders.end()) return absl::InvalidArgumentError("unknown provider");
  v1::GetToolRequest request;
  request.set_dialect(provider->dialect);
  request.mutable_block_types()->Add(arguments.types.begin(), arguments.types.end());
  const auto tool = context.Call<v1::GetToolResponse>(request);
  if (!tool.ok()) return tool.status();
  context.out().Unwrapped(fmt::format(fmt::runtime(provider->envelope), Quoted(tool->name()),
                                      Quoted(tool->description()), tool->schema_json()));
  return absl::OkStatus();
}

}  // namespace present::cli
