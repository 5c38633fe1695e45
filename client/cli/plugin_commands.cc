// plugins list, reload and check.

#include <fmt/core.h>

#include "client/cli/context.h"
#include "client/cli/text.h"
#include "daemon/contract/plugin_check.h"
#include "daemon/json/writer.h"
#include "present/v1/admin.pb.h"

namespace present::cli {
namespace {

// Shows a ListPluginsResponse or a ReloadPluginsResponse.
template <class Reply>
void Show(Context& context, const Reply& reply) {
  if (context.json()) return context.PrintJson(reply);
  std::vector<Row> rows;
  for (const v1::Plugin& plugin : reply.plugins()) {
    rows.push_back(
        {plugin.type(), plugin.version(), Words(v1::PluginKind_Name(plugin.kind()), "PLUGIN_KIND_"),
         Words(v1::PluginState_Name(plugin.state()), "PLUGIN_STATE_"), plugin.last_error()});
  }
  context.out().Table({{"Type"}, {"Version"}, {"Kind"}, {"State"}, {"Last error"}},
                      std::move(rows));
}

void Draw(const contract::ExampleResult& example, Page& page) {
  if (example.failure.empty()) {
    page.Text(example.name, Style::kGood, "✓ ");
  } else {
    page.Text(example.name + ": " + example.failure, Style::kBad, "✗ ");
  }
  for (const contract::Finding& violation : example.violations) {
    page.Text(fmt::format("{} [{}] {}", violation.path, violation.code, violation.message),
              Style::kPlain, "  ");
  }
  if (!example.markdown.empty()) page.Text(example.markdown, Style::kPlain, "  ");
}

std::string JsonOf(const contract::ExampleResult& example) {
  return json::ObjectWriter()
      .String("example", example.name)
      .Bool("passed", example.failure.empty())
      .String("failure", example.failure)
      .Raw("violations", contract::ToJson(example.violations))
      .String("markdown", example.markdown)
      .Finish();
}

}  // namespace

absl::Status ListPlugins(Context& context) {
  const auto reply = context.Call<v1::ListPluginsResponse>(v1::ListPluginsRequest());
  if (!reply.ok()) return reply.status();
  Show(context, *reply);
  if (!reply->reload_error().empty()) {
    context.Remark("The latest reload failed: " + reply->reload_error());
  }
  return absl::OkStatus();
}

absl::Status ReloadPlugins(Context& context) {
  // The daemon waits for each process to greet, and only it can say which one did not.
  const absl::StatusOr<client::Client> client = context.Connect(std::chrono::minutes(10));
  if (!client.ok()) return client.status();
  const auto reply = client->Call<v1::ReloadPluginsResponse>(v1::ReloadPluginsRequest());
  if (reply.ok()) Show(context, *reply);
  return reply.status();
}

absl::Status CheckPlugin(Context& context, const std::string& folder) {
  const absl::StatusOr<contract::PluginReport> report = contract::CheckPlugin(folder);
  if (!report.ok()) return report.status();
  if (!context.json()) {
    context.out().Text(
        fmt::format("{} {}, a {} plugin", report->type, report->version, report->kind),
        Style::kStrong);
  }
  for (const contract::ExampleResult& example : report->examples) {
    context.json() ? context.out().Unwrapped(JsonOf(example)) : Draw(example, context.out());
  }
  return report->passed()
             ? absl::OkStatus()
             : absl::FailedPreconditionError("an example did not go as the schema says");
}

}  // namespace present::cli
