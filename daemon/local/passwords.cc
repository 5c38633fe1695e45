#include "daemon/local/passwords.h"

#include <algorithm>
#include <span>
#include <string_view>

namespace present::local {

std::string HideDatabaseUrls(std::string text) {
  for (const std::string_view scheme : {"postgresql://", "postgres://"}) {
    for (std::size_t at = text.find(scheme); at != std::string::npos; at = text.find(scheme, at)) {
      for (at += scheme.size(); at < text.size() && text[at] != '\n'; ++at) text[at] = '*';
    }
  }
  return text;
}

void HideDatabaseUrls(int argc, char** argv) {
  for (char* argument : std::span(argv, argc)) {
    std::ranges::copy(HideDatabaseUrls(argument), argument);
  }
}

}  // namespace present::local
