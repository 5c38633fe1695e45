#include "present/plugin.h"

namespace present::sdk {
namespace {

std::string Render(Value block) {
  std::string out;
  for (const Value card : block["items"]) {
    const Value image = card["image"];
    const std::string_view url = card["url"].text();
    out += Join("\n\n", {Heading(3, card["title"].text()), Strong(card["label"].text()),
                         Paragraphs(card["text"].text()),
                         Link(image["alt"].text(), image["url"].text()), Link(url, url)});
    out += "\n\n";
  }
  return out;
}

}  // namespace

PRESENT_PLUGIN("cards", nullptr, Render)

}  // namespace present::sdk
