// content_bench [--benchmark_…] RESPONSE.json…
#include <benchmark/benchmark.h>

#include <atomic>

#include "daemon/contract/mirror.h"
#include "daemon/json/document.h"
#include "daemon/json/writer.h"
#include "present/v1/response.pb.h"
#include "tests/bench/inputs.h"
#include "tests/contract/harness.h"

namespace present::contract {
namespace {

void MeasureValidate(benchmark::State& state, const Contract& contract,
                     const std::string& arguments, bool acceptable = true) {
  // Unlike a semaphore, it makes no system call when the verdict comes inline.
  static std::atomic<int> finished = 0;
  bool as_expected = true;
  for ([[maybe_unused]] auto iteration : state) {
    contract.Validate(
        arguments, [&as_expected, acceptable](const absl::StatusOr<Verdict>& verdict) {
          as_expected = as_expected && verdict.ok() && verdict->accepted() == acceptable;
          finished = 1;
          finished.notify_one();
        });
    finished.wait(0);
    finished = 0;
  }
  if (!as_expected) state.SkipWithError("the verdict is not the expected one");
}

void Register(const std::string& name, std::function<void(benchmark::State&)> measure) {
  benchmark::RegisterBenchmark(name.c_str(), std::move(measure))->Unit(benchmark::kMicrosecond);
}

void RegisterResponse(const std::filesystem::path& file) {
  const std::string stem = file.stem();
  const std::string arguments = Contents(file);
  const std::string canonical = Validate(BuiltIn(), arguments).value().canonical;
  Register("Validate/" + stem, [=](auto& state) { MeasureValidate(state, BuiltIn(), arguments); });
  Register("ToTyped/" + stem, [=](auto& state) {
    for ([[maybe_unused]] auto iteration : state) {
      benchmark::DoNotOptimize(ToTyped(canonical, {}));
    }
  });
  Register("ToArguments/" + stem, [=](auto& state) {
    v1::Response response;
    response.ParseFromString(ToTyped(canonical, {}));
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(ToArguments(response));
  });
  Register("Render/" + stem, [=](auto& state) {
    for ([[maybe_unused]] auto iteration : state) {
      BuiltIn().Render(arguments, {},
                       [](const auto& markdown) { benchmark::DoNotOptimize(markdown); });
    }
  });
}

void RegisterGenerated() {
  for (const bench::Input& input : bench::GeneratedInputs()) {
    Register("Generated/" + input.name, [input](benchmark::State& state) {
      MeasureValidate(state, BuiltIn(), input.arguments, input.accepted);
      state.counters["bytes"] = static_cast<double>(input.arguments.size());
    });
  }
}

// Checks and renders a response of one block, the first example of the schedule plugin. `runs` is
// what takes the place of that plugin's command.
void MeasureBlock(benchmark::State& state, std::string_view key, const std::string& runs) {
  const std::filesystem::path example = Staged("examples") / "schedule";
  const json::Document schema = json::Document::Parse(Contents(example / "schema.json")).value();
  json::ObjectWriter declaration;
  declaration.String("type", "schedule")
      .String("version", schema.root().Find("x-plugin")->Find("version")->text);
  if (!key.empty()) declaration.Raw(key, runs);
  json::ObjectWriter variant;
  for (const json::Value& member : schema.root().children) {
    std::string value;
    json::AppendValue(value, member);
    variant.Raw(member.key, member.key == "x-plugin" ? declaration.Finish() : value);
  }
  const PluginFolder folder;
  folder.Write("schedule/schema.json", variant.Finish());
  const auto catalog = Catalog::Load({.folders = {folder.path()}});
  if (!catalog.ok()) return state.SkipWithError(catalog.status().ToString().c_str());

  std::string slots;
  json::AppendValue(slots, *schema.root().Find("examples")->children[0].Find("slots"));
  MeasureValidate(
      state, *(*catalog)->Current(),
      With(json::ObjectWriter().String("type", "schedule").Raw("slots", slots).Finish()));
}

void RegisterBlocks() {
  Register("Block/schema", [](auto& state) { MeasureBlock(state, "", ""); });
  Register("Block/library",
           [](auto& state) { MeasureBlock(state, "library", Quoted(SCHEDULE_TWIN)); });
  Register("Block/process", [](auto& state) {
    const std::filesystem::path script = Staged("examples") / "schedule/plugin.mjs";
    MeasureBlock(state, "command", R"(["node",)" + Quoted(script.native()) + "]");
  });
}

// The costliest refusals known. They hold up the thread that serves every caller.
void RegisterRefusals() {
  const auto prose = [](const std::string& text, int blocks) {
    return With(Repeat(R"({"type":"markdown","text":)" + Quoted(text) + "}", blocks, ","));
  };
  const std::pair<std::string, std::string> cases[] = {
      {"values", With(Repeat("1", 500000, ","))},
      {"keys", "{" + Repeat(R"("a misspelt key, and a long one":1)", 29000, ",") + "}"},
      {"strings", With(Repeat(Quoted("{}"), 30000, ","))},
      {"urls",
       With(Repeat(R"({"type":"link","text":"x","url":"http://)" + Repeat("ü", 50, "港") + "\"}",
                   3000, ","))},
      {"rows",
       With(R"({"type":"table","columns":["a"],"rows":[)" + Repeat("[]", 32000, ",") + "]}")},
      {"brackets",
       prose("[a]: b\n\n" + Repeat("[", 200) + Repeat("x", 11000) + Repeat("]", 200), 60)},
      {"lists", prose(Repeat("+ ", 1300) + "[" + Repeat("\n", 9000), 40)},
      {"links", prose(Repeat("[](\n", 3000), 60)}};
  for (const auto& [name, arguments] : cases) {
    Register("Refuse/" + name, [arguments = arguments](auto& state) {
      MeasureValidate(state, BuiltIn(), arguments, false);
    });
  }
}

}  // namespace
}  // namespace present::contract

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (int i = 1; i < argc; ++i) present::contract::RegisterResponse(argv[i]);
  present::contract::RegisterGenerated();
  present::contract::RegisterBlocks();
  present::contract::RegisterRefusals();
  benchmark::RunSpecifiedBenchmarks();
}
