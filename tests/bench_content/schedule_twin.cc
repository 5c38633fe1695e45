// The example process plugin as a library, so that the kinds can be compared on one block.
#include "present/plugin.h"

namespace present::sdk {
namespace {

void Check(Value block, Report& report) {
  std::string_view free_from;
  for (const Value slot : block["slots"]) {
    const Value start = slot["start"];
    const Value end = slot["end"];
    if (end.text() <= start.text()) report.Refuse(end, "backwards", "It ends before it starts.");
    if (start.text() < free_from) report.Refuse(start, "overlap", "It overlaps the slot above.");
    free_from = end.text();
  }
}

std::string Render(Value block) {
  std::string out;
  for (const Value slot : block["slots"]) {
    out += Join("", {"- **", slot["start"].text(), "–", slot["end"].text(), "** ",
                     Text(slot["activity"].text()), "\n"});
  }
  return out;
}

}  // namespace

PRESENT_PLUGIN("schedule", Check, Render)

}  // namespace present::sdk
