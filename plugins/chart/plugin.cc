#include "present/plugin.h"

namespace present::sdk {
namespace {

void Check(Value block, Report& report) {
  const std::size_t labels = block["labels"].size();
  for (const Value series : block["series"]) {
    const Value values = series["values"];
    if (values.size() == labels) continue;
    report.Refuse(values, "series_length",
                  "This series has " + Count(values.size(), "value") + " but the chart has " +
                      Count(labels, "label") + ". Give each series one value for each label.");
  }
}

// A chart becomes its data: a row for each label, a column for each series.
std::string Render(Value block) {
  const std::string unit = block["unit"] ? Join("", {"(", block["unit"].text(), ")"}) : "";
  Table table;
  table.Cell("");
  for (const Value series : block["series"]) table.Cell(Join(" ", {series["label"].text(), unit}));
  table.EndRow();
  const Value labels = block["labels"];
  for (std::size_t i = 0; i < labels.size(); ++i) {
    table.Cell(labels.at(i).text());
    for (const Value series : block["series"]) table.Cell(series["values"].at(i).text());
    table.EndRow();
  }
  return table.markdown();
}

}  // namespace

PRESENT_PLUGIN("chart", Check, Render)

}  // namespace present::sdk
