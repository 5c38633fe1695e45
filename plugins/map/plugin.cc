#include "present/plugin.h"

#include <charconv>

namespace present::sdk {
namespace {

std::string Decode(std::string_view value) {
  std::string out;
  for (std::size_t i = 0; i < value.size(); ++i) {
    unsigned char byte = 0;
    const char* hex = value.data() + i + 1;
    const bool escaped = value[i] == '%' && i + 2 < value.size() &&
                         std::from_chars(hex, hex + 2, byte, 16).ptr == hex + 2;
    out += escaped ? static_cast<char>(byte) : value[i];
    if (escaped) i += 2;
  }
  return out;
}

bool HasControl(std::string_view text) {
  unsigned char before = 0;
  for (const unsigned char c : text) {
    if (c < ' ' || c == 0x7f || (before == 0xc2 && c >= 0x80 && c < 0xa0)) return true;
    before = c;
  }
  return false;
}

// Why a normalised URL is not one from Google Maps' share dialog; empty if it is.
std::string_view ShareFault(std::string_view url) {
  const std::string_view page = url.substr(0, url.find_first_of("?#"));
  const std::string_view query = url.substr(page.size());
  if (url.starts_with("http:")) return "This URL is not https.";
  if (!url.starts_with("https://www.google.com/")) return "The host is not www.google.com.";
  if (page.starts_with("https://www.google.com/maps/embed/v1/")) {
    return "This URL is for the Maps Embed API, which is not supported.";
  }
  if (page != "https://www.google.com/maps/embed") return "This is a page, not an embedded map.";
  if (query.starts_with("?key=") || query.find("&key=") != std::string_view::npos) {
    return "This URL holds an API key, which must not be published.";
  }
  if (query.find('#') != std::string_view::npos) return "This URL has a #fragment.";
  if (!query.starts_with("?pb=") || query.find('&') != std::string_view::npos) {
    return "This URL must have one parameter, pb.";
  }
  const std::string pb = Decode(query.substr(4));
  if (pb.size() < 2 || pb[0] != '!') return "The value of pb must be ! and the map's data.";
  return HasControl(pb) ? "The value of pb holds a control character." : "";
}

void Check(Value block, Report& report) {
  const Value embed = block["embed"];
  const Value url = embed["url"];
  const std::string_view provider = embed["provider"].text();
  if (provider == "openstreetmap" && url) {
    report.Refuse(url, "embed_url", "openstreetmap takes no url. Leave it out.");
  }
  if (provider != "google") return;
  const std::string_view fault = url ? ShareFault(url.text()) : "google needs a url.";
  if (fault.empty()) return;
  report.Refuse(url ? url : embed, "embed_url",
                Join(" ", {fault,
                           "Use a share URL, https://www.google.com/maps/embed?pb=!…, or the "
                           "provider openstreetmap with no url."}));
}

std::string Render(Value block) {
  std::string out;
  for (const Value point : block["points"]) {
    const std::string_view latitude = point["latitude"].text();
    const std::string_view longitude = point["longitude"].text();
    const std::string place =
        Link(Join(", ", {latitude, longitude}),
             Join("", {"https://www.openstreetmap.org/?mlat=", latitude, "&mlon=", longitude}));
    out += "- " + Strong(point["label"].text()) + " ";
    out += Join(" — ", {place, Text(point["detail"].text())}) + "\n";
  }
  return Join("\n", {out, Link("Google Maps", block["embed"]["url"].text())});
}

}  // namespace

PRESENT_PLUGIN("map", Check, Render)

}  // namespace present::sdk
