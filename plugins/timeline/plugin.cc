#include "present/plugin.h"

namespace present::sdk {
namespace {

std::string Render(Value block) {
  std::string out;
  for (const Value item : block["items"]) {
    out += "- " + Text(item["label"].text()) + ": " + Strong(item["title"].text());
    out += " — " + Text(item["text"].text()) + "\n";
  }
  return out;
}

}  // namespace

PRESENT_PLUGIN("timeline", nullptr, Render)

}  // namespace present::sdk
