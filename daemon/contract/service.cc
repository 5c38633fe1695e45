#include "daemon/contract/service.h"

#include "daemon/contract/block_type.h"
#include "daemon/contract/mirror.h"

namespace present::contract {
namespace {

absl::StatusOr<Dialect> ToDialect(v1::Dialect dialect) {
  switch (dialect) {
    case v1::DIALECT_UNSPECIFIED:
    case v1::DIALECT_JSON_SCHEMA:
      return Dialect::kJsonSchema;
    case v1::DIALECT_OPENAI_STRICT:
      return Dialect::kOpenAiStrict;
    case v1::DIALECT_ANTHROPIC:
      return Dialect::kAnthropic;
    case v1::DIALECT_GEMINI:
      return Dialect::kGemini;
    default:
      return absl::InvalidArgumentError("this daemon does not know that dialect");
  }
}

v1::PluginKind ToProto(host::Kind kind) {
  if (kind == host::Kind::kSchema) return v1::PLUGIN_KIND_SCHEMA;
  return kind == host::Kind::kLibrary ? v1::PLUGIN_KIND_LIBRARY : v1::PLUGIN_KIND_PROCESS;
}

void Describe(const Contract& contract, google::protobuf::RepeatedPtrField<v1::Plugin>& out) {
  for (const std::unique_ptr<BlockType>& type : contract.block_types()) {
    v1::Plugin& plugin = *out.Add();
    plugin.set_type(type->manifest.type);
    plugin.set_version(type->manifest.version);
    plugin.set_kind(ToProto(type->manifest.kind));
    plugin.set_path(type->manifest.folder.native());
    plugin.set_state(v1::PLUGIN_STATE_DISABLED);
    if (!type->enabled()) continue;
    plugin.set_state(type->plugin->restarting() ? v1::PLUGIN_STATE_RESTARTING
                                                : v1::PLUGIN_STATE_READY);
    plugin.set_last_error(type->plugin->health().last_error());
  }
}

}  // namespace

void Service::Validate(const v1::ValidateRequest& request, Done<v1::ValidateResponse> done) {
  std::string buffer;
  const absl::StatusOr<std::string_view> arguments = ArgumentsOf(request, buffer);
  if (!arguments.ok()) return done(arguments.status());
  catalog_.Current()->Validate(*arguments,
                               [done = std::move(done)](absl::StatusOr<Verdict> verdict) {
                                 if (!verdict.ok()) return done(verdict.status());
                                 v1::ValidateResponse reply;
                                 Report(*verdict, reply);
                                 reply.set_canonical_json(std::move(verdict->canonical));
                                 done(std::move(reply));
                               });
}

void Service::GetTool(const v1::GetToolRequest& request, Done<v1::GetToolResponse> done) {
  const absl::StatusOr<Dialect> dialect = ToDialect(request.dialect());
  if (!dialect.ok()) return done(dialect.status());
  const std::vector<std::string> types(request.block_types().begin(), request.block_types().end());
  absl::StatusOr<Tool> tool = catalog_.Current()->GetTool(*dialect, types);
  if (!tool.ok()) return done(tool.status());
  v1::GetToolResponse reply;
  reply.set_name(std::move(tool->name));
  reply.set_description(std::move(tool->description));
  reply.set_schema_json(std::move(tool->schema_json));
  done(std::move(reply));
}

void Service::Render(const v1::RenderRequest& request, Done<v1::RenderResponse> done) {
  std::string buffer;
  const absl::StatusOr<std::string_view> arguments = ArgumentsOf(request, buffer);
  if (!arguments.ok()) return done(arguments.status());
  std::vector<BlockText> texts;
  for (int i = 0; i < request.response().blocks_size(); ++i) {
    const std::string& markdown = request.response().blocks(i).custom().markdown();
    if (!markdown.empty()) texts.push_back({i, markdown});
  }
  catalog_.Current()->Render(*arguments, std::move(texts),
                             [done = std::move(done)](absl::StatusOr<std::string> markdown) {
                               if (!markdown.ok()) return done(markdown.status());
                               v1::RenderResponse reply;
                               reply.set_markdown(*std::move(markdown));
                               done(std::move(reply));
                             });
}

void Service::ListPlugins(const v1::ListPluginsRequest& /*request*/,
                          Done<v1::ListPluginsResponse> done) {
  v1::ListPluginsResponse reply;
  Describe(*catalog_.Current(), *reply.mutable_plugins());
  reply.set_reload_error(catalog_.reload_error());
  done(std::move(reply));
}

void Service::ReloadPlugins(const v1::ReloadPluginsRequest& /*request*/,
                            Done<v1::ReloadPluginsResponse> done) {
  if (absl::Status status = catalog_.Reload(); !status.ok()) return done(std::move(status));
  v1::ReloadPluginsResponse reply;
  Describe(*catalog_.Current(), *reply.mutable_plugins());
  done(std::move(reply));
}

}  // namespace present::contract
