#include "present/plugin.h"

#include <map>
#include <set>

namespace present::sdk {
namespace {

std::string Listed(const std::set<std::string_view>& ids) {
  std::string list;
  for (const std::string_view id : ids) {
    if (list.size() < 300) list = Join(", ", {list, Quote(id)});
  }
  return list;
}

void Check(Value block, Report& report) {
  std::set<std::string_view> ids;
  for (const Value node : block["nodes"]) {
    const Value id = node["id"];
    if (!ids.insert(id.text()).second) {
      report.Refuse(id, "duplicate_id",
                    "An earlier node has the id " + Quote(id.text()) + ". Give each its own.");
    }
  }
  std::string known;
  for (const Value edge : block["edges"]) {
    for (const Value end : {edge["from"], edge["to"]}) {
      if (ids.contains(end.text())) continue;
      if (known.empty()) known = Listed(ids);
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
