// preview_bench [--benchmark_…] RESPONSE.json… times the parser, and the path from pieces to
// serialised draft updates.
#include <benchmark/benchmark.h>

#include "daemon/preview/model_call.h"
#include "daemon/preview/reader.h"
#include "tests/contract/harness.h"

namespace present::preview {
namespace {

// Of 16 characters each.
std::vector<v1::ToolPiece> PiecesOf(const std::string& tool, std::string_view arguments) {
  std::vector<v1::ToolPiece> pieces;
  for (int characters = 0; const char byte : arguments) {
    if ((byte & 0xc0) != 0x80 && characters++ % 16 == 0) pieces.emplace_back();
    pieces.back().mutable_arguments()->push_back(byte);
  }
  pieces.front().set_call_id("call");
  pieces.front().set_name(tool);
  return pieces;
}

void MeasureParser(benchmark::State& state, const std::vector<v1::ToolPiece>& pieces) {
  for ([[maybe_unused]] auto iteration : state) {
    Parser parser;
    for (const v1::ToolPiece& piece : pieces) parser.Feed(piece.arguments());
    if (!parser.complete()) state.SkipWithError("the text did not parse");
  }
}

void MeasureDrafts(benchmark::State& state, const std::vector<v1::ToolPiece>& pieces) {
  const auto contract = contract::BuiltIn().shared_from_this();
  for ([[maybe_unused]] auto iteration : state) {
    Reader reader;
    ModelCall call({.rules = {{.tool = contract::kToolName}, {"say", {{"bubbles", "*"}}}},
                    .contract = contract,
                    .on_draft = [&](const auto& draft) { reader.Follow(draft); }});
    std::size_t sent = 0;
    for (const v1::ToolPiece& piece : pieces) {
      call.AddTool(piece);
      v1::StreamResponse reply;
      reader.TellChanges(*reply.mutable_drafts());
      if (!reply.drafts().empty()) sent += reply.SerializeAsString().size();
    }
    call.End(false);
    if (sent == 0 || reader.NoteClosed()) state.SkipWithError("there is no draft");
  }
}

void Register(const std::string& name, const std::string& tool, std::string_view arguments) {
  const std::vector<v1::ToolPiece> pieces = PiecesOf(tool, arguments);
  for (const auto& [stage, measure] :
       {std::pair("Parse/", &MeasureParser), std::pair("Draft/", &MeasureDrafts)}) {
    benchmark::RegisterBenchmark((stage + name).c_str(), measure, pieces)
        ->Unit(benchmark::kMicrosecond);
  }
}

// The same kinds of content, at one length and at ten times it.
void RegisterGrowth(const std::string& name, int times) {
  using contract::Repeat;
  const std::string words = contract::Quoted(Repeat("a few words, ", 90 * times));
  const std::string rows = Repeat(R"(["north depot","12.5","open all week"])", 5 * times, ",");
  const std::string table = R"({"type":"table","columns":["a","b","c"],"rows":[)" + rows + "]}";
  Register("response_" + name, contract::kToolName,
           contract::With(Repeat(table, 11, ",") + R"(,{"type":"markdown","text":)" + words + "}"));
  Register("bubbles_" + name, "say",
           R"({"bubbles":[)" + Repeat(R"("a short bubble",)", 400 * times) + words + "]}");
}

}  // namespace
}  // namespace present::preview

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (int i = 1; i < argc; ++i) {
    present::preview::Register(std::filesystem::path(argv[i]).stem(), present::contract::kToolName,
                               present::contract::Contents(argv[i]));
  }
  present::preview::RegisterGrowth("short", 1);
  present::preview::RegisterGrowth("long", 10);
  benchmark::RunSpecifiedBenchmarks();
}
