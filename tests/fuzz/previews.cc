// The targets of live previews.
#include <algorithm>
#include <optional>
#include <set>

#include "daemon/contract/schema.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "daemon/preview/declarations.h"
#include "daemon/preview/model_call.h"
#include "tests/contract/harness.h"
#include "tests/fuzz/targets.h"

namespace present::fuzz {
namespace {

using json::Type;
using json::Value;
using preview::Rule;
using Pieces = std::vector<std::string_view>;

constexpr char kNothing[] = "nothing";

std::string JsonOf(const Value& value) {
  std::string text;
  json::AppendValue(text, value);
  return text;
}

std::string Parsed(const Pieces& pieces) {
  preview::Parser parser;
  for (const std::string_view piece : pieces) {
    if (!parser.Feed(piece)) return kNothing;
  }
  return parser.complete() ? JsonOf(*parser.root()) : kNothing;
}

// What a reader who gets every change is left with, after a call of the rule's tool.
std::string Drafted(const Rule& rule, const Pieces& pieces) {
  std::shared_ptr<preview::Draft> draft;
  preview::ModelCall call({.rules = {rule},
                           .contract = Plugins().Current(),
                           .on_draft = [&](const auto& started) { draft = started; }});
  json::Editable screen;
  preview::Draft::Position position;
  v1::ToolPiece tool;
  tool.set_name(rule.tool);
  for (const std::string_view piece : pieces) {
    tool.set_arguments(std::string(piece));
    call.AddTool(tool);
    tool.clear_name();
    if (draft == nullptr || draft->closed() || draft->bytes() == position.bytes) continue;
    v1::DraftUpdate update;
    draft->Read(position, update);
    for (const v1::DraftChange& change : update.changes()) {
      Check(change.has_set_json() ? screen.Set(change.path(), change.set_json())
                                  : screen.Append(change.path(), change.append_text()),
            "each change fits the draft", change.path());
      Check(json::IsUtf8(change.append_text()), "text grows by whole characters");
      // In a string, these quotes would be escaped.
      Check(!change.path().ends_with("/url") &&
                change.set_json().find(R"({"url":)") == std::string::npos &&
                change.set_json().find(R"(,"url":)") == std::string::npos,
            "a draft has no URL field", change.set_json());
    }
  }
  call.End(false);
  return draft == nullptr || draft->closed() ? kNothing : screen.Json();
}

// The strings at ["text"] and ["bubbles", "*"], as a draft.
std::string BubblesOf(const Value& arguments) {
  std::string bubbles;
  const auto add = [&](const Value& value) {
    if (value.type != Type::kString || json::IsBlank(value.text)) return;
    json::AppendString(bubbles.append(bubbles.empty() ? "" : ","), value.text);
  };
  for (const Value& member : arguments.children) {
    if (member.key == "text") add(member);
    if (member.key == "bubbles" && member.type == Type::kArray) {
      std::ranges::for_each(member.children, add);
    }
  }
  return bubbles.empty() ? kNothing : R"({"bubbles":[)" + bubbles + "]}";
}

void CheckRules(const std::vector<Rule>& rules) {
  constexpr std::string_view kArguments =
      R"({"how":{"mode":"public"},"text":"T","bubbles":["a",1,"b"],"parts":[{},{"text":"P"}]})";
  for (const Rule& rule : rules) {
    CheckSame(Drafted(rule, Cut(kArguments)), Drafted(rule, {kArguments}),
              "under any rule, it does not matter where arguments are cut");
  }
}

}  // namespace

bool FuzzPieces(std::string_view input) {
  if (!json::IsUtf8(input)) return false;
  const Pieces pieces = Cut(input);
  const std::string parsed = Parsed(pieces);
  CheckSame(parsed, Parsed({input}), "it does not matter where JSON is cut");

  const Rule respond{.tool = contract::kToolName};
  const std::string response = Drafted(respond, pieces);
  const std::string bubbles = Drafted({"say", {{"text"}, {"bubbles", "*"}}}, pieces);
  if (parsed == kNothing) {
    CheckSame(response, kNothing, "malformed JSON leaves no draft");
    CheckSame(bubbles, kNothing, "malformed JSON leaves no bubble");
  } else {
    CheckSame(bubbles, BubblesOf(json::Document::Parse(parsed).value().root()),
              "the declared strings are shown, and nothing else");
  }
  if (input.starts_with('{')) {
    const auto whole = json::Document::Parse(input, contract::kMaxDepth, contract::kMaxValues);
    CheckSame(parsed, whole.ok() ? JsonOf(whole->root()) : kNothing, "our two parsers agree");
    if (!whole.ok()) CheckMessage(std::string(whole.status().message()));
  }

  const contract::Verdict verdict = Validate(*Plugins().Current(), input).value();
  if (!verdict.accepted() || parsed == kNothing) return false;
  CheckSame(response, Drafted(respond, {verdict.canonical}),
            "a draft ends as that of the response that is published");
  Check(response != kNothing, "a good response keeps its draft");
  return true;
}

// The input is tried as declarations, and as rules that were not compiled.
bool FuzzDeclarations(std::string_view input) {
  if (!json::IsUtf8(input)) return false;
  const auto unchecked = preview::RulesOfStage(input, "s");
  unchecked.ok() ? CheckRules(*unchecked) : CheckRefusal(unchecked.status());

  const absl::StatusOr<std::string> compiled = preview::CompileRules(input, *Plugins().Current());
  if (!compiled.ok()) {
    CheckRefusal(compiled.status());
    return false;
  }
  const json::Document document = json::Document::Parse(*compiled).value();
  std::set<std::string_view> stages;
  std::string written;
  for (const Value& item : document.root().children) {
    const std::string_view stage = item.TextAt("stageId");
    if (!stages.insert(stage).second) continue;
    const auto rules = preview::RulesOfStage(*compiled, stage);
    Check(rules.ok(), "a stream takes compiled rules", rules.status().ToString());
    CheckRules(*rules);
    for (const Rule& rule : *rules) written += (written.empty() ? "" : ",") + RuleJson(stage, rule);
  }
  CheckSame("[" + written + "]", *compiled, "a stream reads rules as they were compiled");
  return true;
}

}  // namespace present::fuzz
