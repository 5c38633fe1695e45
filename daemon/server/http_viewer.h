// The viewer's files. They hold no data, so they need no token.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "daemon/server/http_exchange.h"

namespace present::server {

// For one thread.
class ViewerFiles {
 public:
  // Only pages of `origins` may frame the viewer.
  ViewerFiles(std::filesystem::path folder, std::span<const std::string> origins);

  HttpResponse Get(const HttpRequest& request);

 private:
  struct Copy {
    std::string tag;
    std::shared_ptr<const std::string> bytes;
  };

  std::filesystem::path folder_;
  std::string policy_;
  std::map<std::filesystem::path, Copy> copies_;
};

}  // namespace present::server
