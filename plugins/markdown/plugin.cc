#include "present/plugin.h"

namespace present::sdk {
namespace {

// The schema's format has made the text safe already.
std::string Render(Value block) { return std::string(block["text"].text()); }

}  // namespace

PRESENT_PLUGIN("markdown", nullptr, Render)

}  // namespace present::sdk
