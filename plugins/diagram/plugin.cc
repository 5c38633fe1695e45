#include "present/plugin.h"

#include <map>
#include <set>

namespace present::sdk {
namespace {

void Check(Value block, Report& report) {
  std::set<std::string_view> ids;
  std::string known;
  for (const Value node : block["nodes"]) {
    const Value id = node["id"];
    if (!ids.insert(id.text()).second) {
      report.Refuse(id, "duplicate_id",
                    "An earlier node has the id " + Quote(id.text()) + ". Give each its own.");
    } else if (known.size() < 300) {
      known = Join(", ", {known, Quote(id.text())});
    }
  }
  for (const Value edge : block["edges"]) {
    for (const Value end : {edge["from"], edge["to"]}) {
      if (ids.contains(end.text())) continue;
      report.Refuse(end, "unknown_node",
                    "No node has the id " + Quote(end.text()) +
                        ". Add that node, or use an id from nodes: " + known + ".");
    }
  }
}

// A line for each edge, then one for each node that has none.
std::string Render(Value block) {
  std::map<std::string_view, std::string> labels;
  for (const Value node : block["nodes"]) labels[node["id"].text()] = Text(node["label"].text());
  std::set<std::string_view> joined;
  std::string out;
  for (const Value edge : block["edges"]) {
    const std::string_view from = edge["from"].text();
    const std::string_view to = edge["to"].text();
    joined.insert({from, to});
    out +=
        "- " + labels[from] + " → " + Join(": ", {labels[to], Text(edge["label"].text())}) + "\n";
  }
  for (const Value node : block["nodes"]) {
    if (!joined.contains(node["id"].text())) out += "- " + labels[node["id"].text()] + "\n";
  }
  return out;
}

}  // namespace

PRESENT_PLUGIN("diagram", Check, Render)

}  // namespace present::sdk
