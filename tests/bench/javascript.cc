// The SDK in Node.js and the viewer in Chromium. Their packages' scripts take the figures.

#include <map>

#include "daemon/json/document.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {
namespace {

// Runs a script that prints one JSON object of numbers.
std::map<std::string, double> FiguresOf(const std::string& script) {
  const std::string output = OutputOf({{"node", harness::SourcePath(script)}});
  const json::Document document = Require(json::Document::Parse(output));
  std::map<std::string, double> figures;
  for (const json::Value& figure : document.root().children) {
    figures[std::string(figure.key)] = std::stod(std::string(figure.text));
  }
  return figures;
}

}  // namespace

void MeasureSdk(Report& report) {
  const auto figures = FiguresOf("client/js/bench/sdk.js");
  report.Section("typical.json through the SDK, responses a second");
  report.Figure("publish, one at a time", figures.at("publishOne"));
  report.Figure("publish, in 64 turns at once", figures.at("publishMany"));
  report.Figure("replay, by listing", figures.at("list"));
  report.Figure("replay, by a watch", figures.at("watch"));
}

void MeasureWeb(Report& report) {
  const auto figures = FiguresOf("client/web/bench/web.js");
  report.Section("Drawing large.json in Chromium, ms");
  report.Figure("the first time, with the code that it loads", figures.at("largeFirst"));
  report.Figure("again", figures.at("largeAgain"));
  report.Section("Opening a transcript, ms");
  report.Figure("100 entries", figures.at("openShort"));
  report.Figure("10,000 entries", figures.at("openLong"));
  report.Figure("10,000 entries, at the first answer", figures.at("openLongAtStart"));
  report.Section("The page's longest task while a draft streams, ms");
  report.Figure("large.json", figures.at("responseTask"), Target{Target::kAtMost, 50});
  report.Figure("18 KB of Markdown", figures.at("textTask"), Target{Target::kAtMost, 50});
}

}  // namespace present::bench
