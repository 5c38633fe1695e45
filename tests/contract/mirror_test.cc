#include "daemon/contract/mirror.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "daemon/contract/block_type.h"
#include "daemon/contract/service.h"
#include "tests/contract/generator.h"
#include "tests/contract/harness.h"

namespace present::contract {
namespace {

using ::testing::HasSubstr;

Verdict Judge(const v1::Response& response) {
  return Validate(BuiltIn(), ToArguments(response).value()).value();
}

v1::Response Typed(std::string_view json, const std::vector<BlockText>& texts = {}) {
  v1::Response response;
  EXPECT_TRUE(response.ParseFromString(ToTyped(json, texts)));
  return response;
}

TEST(Mirror, HasExactlyTheFieldsOfTheSchemas) {
  for (const auto& type : BuiltIn().block_types()) EXPECT_TRUE(type->mirrored) << type->name();
  // The one more is `custom`.
  EXPECT_EQ(v1::Block::descriptor()->field_count(), BuiltIn().Types().size() + 1);
  ASSERT_EQ(v1::Response::descriptor()->field_count(), ResponseSchema().children.size());
  for (const Schema& field : ResponseSchema().children) {
    EXPECT_NE(v1::Response::descriptor()->FindFieldByName(std::string(field.name)), nullptr);
  }
}

TEST(Mirror, DoesNotHoldAnotherPluginWithABuiltInName) {
  const PluginFolder folder;
  folder.Declare("markdown", R"("text":{"type":"number"})");
  const auto contract = Catalog::Load({.folders = {folder.path()}}).value()->Current();
  const Verdict verdict = Validate(*contract, With(R"({"type":"markdown","text":1})")).value();
  EXPECT_EQ(Typed(verdict.canonical, verdict.block_texts).blocks(0).custom().markdown(), "1");
}

TEST(Mirror, TypedAndJsonInputAgree) {
  Generator generator(Dialect::kJsonSchema, 6);
  for (int i = 0; i < 60 && !HasFailure(); ++i) {
    const std::string canonical = Validate(BuiltIn(), generator.Next())->canonical;
    const v1::Response typed = Typed(canonical);
    for (const v1::Block& block : typed.blocks()) EXPECT_FALSE(block.has_custom());
    const Verdict verdict = Judge(typed);
    EXPECT_EQ(verdict.canonical, canonical);
    EXPECT_TRUE(verdict.accepted() && verdict.repairs.empty());
  }
}

TEST(Mirror, LeavesBadContentForValidationToRefuse) {
  v1::Response response;
  response.set_summary("S");
  response.add_blocks();
  v1::MapBlock::Point& point = *response.add_blocks()->mutable_map()->add_points();
  point.set_label("P");
  point.set_latitude(NAN);
  std::vector<std::string> paths;
  for (const Finding& violation : Judge(response).violations) paths.push_back(violation.path);
  EXPECT_THAT(paths, ::testing::ElementsAre("/blocks/0/type", "/blocks/1/points/0/latitude",
                                            "/blocks/1/points/0/longitude"));
}

TEST(Mirror, RefusesAFieldThatItDoesNotKnow) {
  v1::Response response;
  ASSERT_TRUE(response.add_blocks()->mutable_table()->add_rows()->ParseFromString("\x78\x01"));
  EXPECT_THAT(ToArguments(response).status().ToString(), HasSubstr("TableBlock.Row"));
}

TEST(Mirror, ACustomBlockIsOneBlockOfItsType) {
  v1::Response response;
  response.set_summary("S");
  v1::CustomBlock& block = *response.add_blocks()->mutable_custom();
  block.set_type("markdown");
  for (const char* json : {R"({"text":"x"})", R"({"text":"x","type":"markdown"})"}) {
    block.set_json(json);
    EXPECT_TRUE(Judge(response).accepted()) << json;
  }
  for (const char* json : {R"({"text":"x"},{"type":"markdown","text":"y"})", "", "[]",
                           R"({"type":"link","text":"x"})"}) {
    block.set_json(json);
    EXPECT_FALSE(Judge(response).accepted()) << json;
  }
}

TEST(Mirror, KeepsWhatItCannotHoldReadable) {
  const std::string later = R"({"type":"link","url":"https://h.example/","icon":"star"})";
  EXPECT_EQ(Typed(With(later)).blocks(0).custom().json(), later);
  const v1::Response other = Typed(R"({"version":2,"summary":"S","blocks":[{"type":"link"}]})");
  EXPECT_EQ(other.version(), 2);
  EXPECT_EQ(other.summary(), "S");
  EXPECT_EQ(other.blocks_size(), 0);
}

// With no process plugin, every method answers inline.
template <class Request, class Reply>
absl::StatusOr<Reply> Call(Catalog& catalog,
                           void (Service::*method)(const Request&, Service::Done<Reply>),
                           const Request& request = {}) {
  absl::StatusOr<Reply> result;
  (Service(catalog).*method)(request,
                             [&](absl::StatusOr<Reply> reply) { result = std::move(reply); });
  return result;
}

TEST(Service, RendersAReplayedResponseWhosePluginHasGone) {
  const auto catalog = Catalog::Load({.folders = {Staged("plugins")}}).value();
  v1::RenderRequest request;
  *request.mutable_response() = Typed(With(R"({"type":"poll"})"), {{0, "Yes: 3"}});
  EXPECT_EQ(Call(*catalog, &Service::Render, request)->markdown(), "S\n\nYes: 3\n");

  v1::ValidateRequest publish;
  EXPECT_TRUE(absl::IsInvalidArgument(Call(*catalog, &Service::Validate, publish).status()));
  *publish.mutable_response() = request.response();
  EXPECT_EQ(Call(*catalog, &Service::Validate, publish)->violations(0).code(), "unknown_type");
}

TEST(Service, ListsTypesThatAreOffAndWhyAReloadFailed) {
  const PluginFolder folder;
  folder.Declare("note", R"("text":{"type":"string"})");
  const auto catalog =
      Catalog::Load({.folders = {Staged("plugins"), folder.path()}, .disabled = {"cards"}}).value();
  folder.Write("note/schema.json", "{");
  EXPECT_TRUE(absl::IsFailedPrecondition(Call(*catalog, &Service::ReloadPlugins).status()));

  const v1::ListPluginsResponse list = Call(*catalog, &Service::ListPlugins).value();
  EXPECT_THAT(list.reload_error(), HasSubstr("note/schema.json: malformed JSON at line 1"));
  ASSERT_EQ(list.plugins_size(), 11);
  EXPECT_EQ(list.plugins(0).state(), v1::PLUGIN_STATE_DISABLED);
  EXPECT_EQ(list.plugins(0).kind(), v1::PLUGIN_KIND_LIBRARY);
  EXPECT_EQ(list.plugins(8).type(), "note");
  EXPECT_EQ(list.plugins(8).state(), v1::PLUGIN_STATE_READY);
  EXPECT_EQ(list.plugins(8).kind(), v1::PLUGIN_KIND_SCHEMA);
}

}  // namespace
}  // namespace present::contract
