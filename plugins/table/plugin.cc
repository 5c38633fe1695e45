#include "present/plugin.h"

namespace present::sdk {
namespace {

void Check(Value block, Report& report) {
  const std::size_t columns = block["columns"].size();
  for (const Value row : block["rows"]) {
    if (row.size() == columns) continue;
    report.Refuse(row, "row_length",
                  "This row has " + Count(row.size(), "cell") + " but the table has " +
                      Count(columns, "column") + ". Give each row one cell for each column.");
  }
}

std::string Render(Value block) {
  Table table;
  for (const Value column : block["columns"]) table.Cell(column.text());
  table.EndRow();
  for (const Value row : block["rows"]) {
    for (const Value cell : row) table.Cell(cell.text());
    table.EndRow();
  }
  return table.markdown();
}

}  // namespace

PRESENT_PLUGIN("table", Check, Render)

}  // namespace present::sdk
