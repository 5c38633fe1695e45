#include "present/plugin.h"

namespace present::sdk {
namespace {

std::string Render(Value block) {
  std::string out;
  for (const Value item : block["items"]) {
    out += "- " + Text(item["label"].text()) + ": ";
    out += Join(" — ", {Strong(item["value"].text()), Text(item["detail"].text())}) + "\n";
  }
  return out;
}

}  // namespace

PRESENT_PLUGIN("metrics", nullptr, Render)

}  // namespace present::sdk
