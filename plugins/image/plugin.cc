#include "present/plugin.h"

namespace present::sdk {
namespace {

// A link, not an inline image: showing the Markdown must not load anything.
std::string Render(Value block) {
  return Join("\n\n", {Link(block["alt"].text(), block["url"].text()),
                       Paragraphs(block["caption"].text())});
}

}  // namespace

PRESENT_PLUGIN("image", nullptr, Render)

}  // namespace present::sdk
