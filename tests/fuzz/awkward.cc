#include "tests/fuzz/awkward.h"

#include <fmt/core.h>

#include <stdexcept>

#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "present/v1/content.pb.h"
#include "present/v1/preview.pb.h"
#include "present/v1/session.pb.h"

namespace present::fuzz {
namespace {

template <class Reply>
Answer AnswerOf(const absl::StatusOr<Reply>& reply) {
  if (absl::IsInvalidArgument(reply.status()) || absl::IsResourceExhausted(reply.status())) {
    return {false, std::string(reply.status().message())};
  }
  if (!reply.ok()) throw std::runtime_error(reply.status().ToString());
  if constexpr (requires { reply->accepted(); }) {
    return {reply->accepted(), reply->tool_result_json()};
  }
  return {true};
}

template <class Reply, class Request>
Call CallOf(Request request) {
  if constexpr (requires { request.turn(); }) {
    if (request.turn().empty()) request.set_turn(kTurn);
  }
  bool needs_id = true;
  if constexpr (requires { request.call_id(); }) needs_id = request.call_id().empty();
  return [request = std::move(request), needs_id](const client::Client& client) mutable {
    if (needs_id) {
      if constexpr (requires { request.request_id(); }) request.set_request_id(client::NewId());
      if constexpr (requires { request.call_id(); }) request.set_call_id(client::NewId());
    }
    return AnswerOf(client.CallOnce<Reply>(request));
  };
}

constexpr int kKeys = 30'000;

std::string Keys() { return Copies(R"("key#":1)", kKeys, ","); }

std::string Blocks(std::string_view blocks) {
  return fmt::format(R"({{"summary":"S","blocks":[{}]}})", blocks);
}

// Four blocks of 12,000 characters fill a response. Twelve are refused, but most are still checked.
std::string WithProse(const std::string& text, int blocks = 4) {
  const std::string block =
      json::ObjectWriter().String("type", "markdown").String("text", text).Finish();
  return Blocks(Copies(block, blocks, ","));
}

Call Prose(const std::string& text, int blocks = 4) { return Validate(WithProse(text, blocks)); }

Call RenderProse(const std::string& text, int blocks) {
  v1::RenderRequest request;
  request.set_arguments_json(WithProse(text, blocks));
  return CallOf<v1::RenderResponse>(std::move(request));
}

Call RenderKept(const std::string& markdown, int blocks) {
  v1::RenderRequest request;
  request.mutable_response()->set_summary("S");
  for (int i = 0; i < blocks; ++i) {
    v1::CustomBlock& block = *request.mutable_response()->add_blocks()->mutable_custom();
    block.set_type("other");
    block.set_json("{}");
    block.set_markdown(markdown);
  }
  return CallOf<v1::RenderResponse>(std::move(request));
}

void AddArguments(std::vector<Awkward>& inputs) {
  inputs.insert(
      inputs.end(),
      {{"arguments: nested 100,000 deep", Validate(Nested(100'000)), "deeper than 32"},
       {"arguments: nested in a string",
        Validate(R"({"summary":"S","blocks":")" + Nested(50'000) + "\"}"), "deeper than 32"},
       {"arguments: 30,000 unknown keys", Validate("{" + Keys() + "}"), "unknown_field"},
       {"arguments: one key 30,000 times",
        Validate("{" + Copies(R"("summary":"S")", kKeys, ",") + "}"), "duplicate_key"},
       {"arguments: a key of 500 KB", Validate("{\"" + Copies("港", 170'000) + "\":1}"),
        "unknown_field"},
       {"arguments: 500,000 values", Validate(Blocks(Copies("1", 500'000, ","))), "too_large"},
       {"arguments: a number of 500,000 digits",
        Validate(Blocks(R"({"type":"map","points":[{"label":"a","longitude":0,"latitude":)" +
                        Copies("9", 500'000) + "}]}")),
        "out_of_range"},
       {"arguments: 3,000 international hosts",
        Validate(Blocks(
            Copies(R"({"type":"link","text":"x","url":"http://)" + Copies("ü", 20, "港") + "\"}",
                   3000, ","))),
        "too_many_items"}});
}

// Most are of the kinds that the tests of cmark and md4c call pathological.
void AddMarkdown(std::vector<Awkward>& inputs) {
  constexpr char kRefusal[] = "markdown_too_complex";
  const std::string brackets =
      "[a]: b\n\n" + Copies("[", 200) + Copies("x", 11'000) + Copies("]", 200);
  std::string ticks = "[";
  for (int count = 1; count < 150; ++count) ticks.append("e").append(count, '`');
  inputs.insert(
      inputs.end(),
      {{"Markdown: nested emphasis", Prose("[" + Copies("*a **a ", 850) + Copies(" a** a*", 850))},
       {"Markdown: unmatched emphasis", Prose("[" + Copies("*a_ ", 2990))},
       {"Markdown: unclosed links", Prose(Copies("[a](<b", 1990))},
       {"Markdown: unclosed link titles", Prose(Copies("[ (](", 2390))},
       {"Markdown: unclosed comments", Prose("a" + Copies("<!--", 2990))},
       {"Markdown: unclosed tags", Prose(Copies("<a b=' ", 1700))},
       {"Markdown: runs of backticks", Prose(ticks)},
       {"Markdown: nested quotes", Prose(Copies(">", 11'900) + "[")},
       {"Markdown: nested brackets", Prose(Copies("[", 5990) + "a" + Copies("]", 5990))},
       {"Markdown: the same, with a definition",
        Prose("[a]: b\n\n" + Copies("[", 5990) + Copies("]", 5990)), kRefusal},
       {"Markdown: the same, just under the bound", Prose(brackets, 1)},
       {"Markdown: the same, in 4 blocks", Prose(brackets), kRefusal},
       {"Markdown: the same, in 12 blocks", Prose(brackets, 12), "too_large"},
       {"Markdown: the same, kept with 12 blocks", RenderKept(brackets, 12), "nests or repeats"},
       {"Markdown: 128 KB of it, kept with 8 blocks",
        RenderKept("[a]: b\n\n" + Copies("[", 190) + Copies("x", 128'000) + Copies("]", 190), 8),
        "nests or repeats"},
       {"Markdown: nested lists", Prose(Copies("- ", 3000) + "[" + Copies("\n", 3000)), kRefusal},
       {"Markdown: a link on each line", Prose(Copies("[](\n", 2400))},
       {"Markdown: expanding references",
        Prose("[a]: " + Copies("b", 6000) + "\n\n" + Copies("[a] ", 1400)), kRefusal},
       {"Markdown: missing cells",
        Prose(Copies("|[", 1500) + "\n" + Copies("|---", 1500) + Copies("\na", 1000)), kRefusal}});
}

// Rendering checks the blocks again, each alone and all together.
void AddRendering(std::vector<Awkward>& inputs) {
  const auto brackets = [](int pairs, int letters) {
    return "[a]: b\n\n" + Copies("[", pairs) + Copies("x", letters) + Copies("]", pairs);
  };
  const std::string emphasis = "[" + Copies("*a **a ", 280) + Copies(" a** a*", 280);
  inputs.insert(
      inputs.end(),
      {{"Render: brackets just under the bound", RenderProse(brackets(200, 11'000), 1)},
       {"Render: the same, over 4 blocks", RenderProse(brackets(70, 11'000), 4)},
       {"Render: the same, over 12 with open fences",
        RenderProse(brackets(65, 3800) + "\n~~~", 12)},
       {"Render: nested emphasis in 12 blocks", RenderProse(emphasis + "\n<!--", 12)},
       {"Render: a link on each line", RenderProse(Copies("[](\n", 2400), 4)},
       {"Render: 1 MB of emphasis, kept", RenderKept(Copies(emphasis, 32), 8), "nests or repeats"},
       {"Render: 1 MB in open fences, kept", RenderKept("~~~\n" + Copies("*a* ", 32'000), 8)}});
}

void AddDeclarations(std::vector<Awkward>& inputs) {
  const auto of_schema = [](const std::string& schema) {
    return CompileRules(R"({"stages":[],"tools":[{"id":"t","preview":true,"jsonSchema":)" + schema +
                        "}]}");
  };
  inputs.insert(inputs.end(),
                {{"declarations: nested 100,000 deep", of_schema(Nested(100'000)), "deeper than"},
                 {"declarations: 30,000 properties",
                  of_schema(R"({"properties":{)" + Keys() + "}}"), "declares neither"},
                 {"declarations: 10,000 cycles",
                  of_schema(R"({"anyOf":[)" + Copies(R"({"$ref":"\u0023"})", 10'000, ",") + "]}"),
                  "declares neither"}});
}

void AddWrites(std::vector<Awkward>& inputs) {
  const auto chart = [](const std::string& spec) { return AppendAnalytics(ChartMessage(spec)); };
  const auto result = [](const std::string& fields, const std::string& rows) {
    return AppendAnalytics(ResultMessage(fields, rows));
  };
  const std::string same_column = Copies(R"({"name":"a"})", 2000, ",");
  const std::string escapes = Copies(R"("\\")", kKeys, ",");
  const std::vector<Awkward> writes = {
      {"data: nested 100,000 deep", AppendData(Nested(100'000)), "deeper than"},
      {"data: 30,000 keys", AppendData("{" + Keys() + "}")},
      {"analytics: nested 100,000 deep", chart(Nested(100'000)), "deeper than"},
      {"analytics: 30,000 unknown keys", AppendAnalytics("{" + Keys() + "}")},
      {"result: a row of 30,000 keys", result("", "{" + Keys() + "}"), "2000 columns"},
      {"result: a long text in 2,000 columns",
       result(same_column, R"({"a":")" + Copies("x", 900'000) + "\"}"), "a row of the result"},
      {"result: an object in 2,000 columns", result(same_column, R"({"a":{)" + Keys() + "}}"),
       "a row of the result"},
      {"chart: a row of 30,000 keys", chart(R"({"data":{"values":[{)" + Keys() + "}]}}")},
      {"chart: 10,000 layers and 30,000 data sets",
       chart(fmt::format(R"({{"datasets":{{{}}},"layer":[{}]}})", Keys(),
                         Copies(R"({"data":{"name":"not#"}})", 10'000, ",")))},
      {"chart: 30,000 escapes under a long key",
       chart(fmt::format(R"({{"{}":[{}]}})", Copies("k", 500'000), escapes))},
      {"chart: 30,000 escapes, 120 deep",
       chart(Copies(R"({"a key that is no paint":)", 120) + R"({"value":[)" + escapes + "]}" +
             Copies("}", 120))},
      {"import: nested 100,000 deep", Import(Nested(100'000)), "deeper than"},
      {"import: 30,000 unknown keys", Import(R"({"record":"log","format":1,)" + Keys() + "}"),
       "is unknown"}};
  for (const Awkward& write : writes) inputs.emplace_back(write).writes = true;
}

}  // namespace

Call StartTurn(std::string turn) {
  v1::StartTurnRequest request;
  request.set_turn(std::move(turn));
  return CallOf<v1::StartTurnResponse>(std::move(request));
}

Call EndTurn(std::string reason) {
  v1::EndTurnRequest request;
  request.set_outcome(v1::OUTCOME_FAILED);
  request.set_reason(std::move(reason));
  return CallOf<v1::EndTurnResponse>(std::move(request));
}

Call Validate(std::string arguments) {
  v1::ValidateRequest request;
  request.set_arguments_json(std::move(arguments));
  return CallOf<v1::ValidateResponse>(std::move(request));
}

Call Publish(std::string arguments, std::string call_id) {
  v1::PublishRequest request;
  request.set_arguments_json(std::move(arguments));
  request.set_call_id(std::move(call_id));
  return CallOf<v1::PublishResponse>(std::move(request));
}

Call AppendText(std::string text) {
  v1::AppendTextRequest request;
  request.set_text(std::move(text));
  return CallOf<v1::AppendTextResponse>(std::move(request));
}

Call AppendData(std::string json) {
  v1::AppendDataRequest request;
  request.set_text("Data");
  request.set_data_json(std::move(json));
  return CallOf<v1::AppendDataResponse>(std::move(request));
}

Call AppendAnalytics(std::string messages) {
  v1::AppendAnalyticsRequest request;
  request.set_messages_json(std::move(messages));
  return CallOf<v1::AppendAnalyticsResponse>(std::move(request));
}

Call UpdateTitle(std::string title) {
  v1::UpdateSessionRequest request;
  request.set_name("sessions/s");
  request.set_title(std::move(title));
  return CallOf<v1::UpdateSessionResponse>(std::move(request));
}

Call Search(std::string query) {
  v1::SearchRequest request;
  request.set_query(std::move(query));
  return CallOf<v1::SearchResponse>(std::move(request));
}

Call CompileRules(std::string declarations) {
  v1::CompileRulesRequest request;
  request.set_declarations_json(std::move(declarations));
  return CallOf<v1::CompileRulesResponse>(std::move(request));
}

Call Import(std::string file) {
  return [file = std::move(file)](const client::Client& client) {
    std::string_view rest = file;
    return AnswerOf(client.Import("", [&] {
      const std::string_view piece = json::Head(rest, 1 << 20);
      rest.remove_prefix(piece.size());
      return std::string(piece);
    }));
  };
}

std::string Copies(std::string_view pattern, int count, std::string_view separator) {
  const std::size_t mark = pattern.find('#');
  std::string out;
  for (int i = 0; i < count; ++i) {
    out.append(i == 0 ? "" : separator).append(pattern.substr(0, mark));
    if (mark != std::string_view::npos) out.append(std::to_string(i)).append(pattern, mark + 1);
  }
  return out;
}

std::string Nested(int depth) { return std::string(depth, '[').append(depth, ']'); }

std::string ResultMessage(std::string_view fields, std::string_view rows) {
  return fmt::format(
      R"({{"systemMessage":{{"data":{{"result":{{"schema":{{"fields":[{}]}},"data":[{}]}}}}}}}})",
      fields, rows);
}

std::string ChartMessage(std::string_view spec) {
  return fmt::format(R"({{"systemMessage":{{"chart":{{"result":{{"vegaConfig":{}}}}}}}}})", spec);
}

std::vector<Awkward> AwkwardInputs() {
  std::vector<Awkward> inputs;
  AddArguments(inputs);
  AddMarkdown(inputs);
  AddRendering(inputs);
  AddDeclarations(inputs);
  AddWrites(inputs);
  return inputs;
}

}  // namespace present::fuzz
