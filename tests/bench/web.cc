// The viewer in Chromium. client/web/bench/web.js takes the figures.

#include "daemon/json/document.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {

void MeasureWeb(Report& report) {
  const std::string output = OutputOf({{"node", harness::SourcePath("client/web/bench/web.js")}});
  const json::Document figures = Require(json::Document::Parse(output));
  const auto figure = [&](std::string_view name) {
    return std::stod(std::string(figures.root().Find(name)->text));
  };
  report.Section("Drawing large.json in Chromium, ms");
  report.Figure("the first time, with the code that it loads", figure("largeFirst"));
  report.Figure("again", figure("largeAgain"));
  report.Section("Opening a transcript, ms");
  report.Figure("100 entries", figure("openShort"));
  report.Figure("10,000 entries", figure("openLong"));
  report.Figure("10,000 entries, at the first answer", figure("openLongAtStart"));
  report.Section("The page's longest task while a draft streams, ms");
  report.Figure("large.json", figure("responseTask"), Target{Target::kAtMost, 50});
  report.Figure("18 KB of Markdown", figure("textTask"), Target{Target::kAtMost, 50});
}

}  // namespace present::bench
