#include "present/plugin.h"

namespace present::sdk {
namespace {

std::string Render(Value block) { return Link(block["text"].text(), block["url"].text()); }

}  // namespace

PRESENT_PLUGIN("link", nullptr, Render)

}  // namespace present::sdk
