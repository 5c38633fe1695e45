#include "present/plugin.h"

namespace present::sdk {
namespace {

// Calls `visit` with each line of the patch.
void ForEachLine(Value block, auto visit) {
  std::string_view rest = block["patch"].text();
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    visit(line);
  }
}

void Check(Value block, Report& report) {
  if (!block["patch"].text().starts_with("@@")) {
    report.Refuse(block["patch"], "not_a_diff",
                  "Start the patch with a hunk's header, such as @@ -1,3 +1,4 @@.");
    return;
  }
  ForEachLine(block, [&](std::string_view line) {
    if (line.empty() || line.find_first_of("@+- \\\r") == 0) return;
    report.Refuse(block["patch"], "not_a_diff",
                  "Start the line " + Quote(line) + " with +, - or a space.");
  });
}

std::string Render(Value block) {
  std::size_t added = 0;
  std::size_t removed = 0;
  ForEachLine(block, [&](std::string_view line) {
    if (line.starts_with('+')) ++added;
    if (line.starts_with('-')) ++removed;
  });
  return Strong(block["path"].text()) + ": " + Count(added, "line") + " added, " +
         std::to_string(removed) + " removed\n\n" + CodeBlock("diff", block["patch"].text());
}

}  // namespace

PRESENT_PLUGIN("diff", Check, Render)

}  // namespace present::sdk
