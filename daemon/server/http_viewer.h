// The viewer's files. They hold no data, so they need no token.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "daemon/server/http_exchange.h"

namespace present::server {

class ViewerFiles {
 public:
  // Only pages of `origins` may frame the viewer.
  ViewerFiles(std::filesystem::path folder, std::span<const std::string> origins);

  HttpResponse Get(const HttpRequest& request) const;

 private:
  std::filesystem::path folder_;
  std::string policy_;
};

}  // namespace present::server
