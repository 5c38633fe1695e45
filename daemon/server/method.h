// A row of the method table: an API method that takes and gives serialised messages.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "daemon/run/handler.h"

namespace present::server {

using ByteSource = run::Source<std::string>;
using ByteSink = run::Sink<std::string_view, std::string>;

struct Method {
  // `/present.v1.SessionService/Publish`.
  std::string path;
  bool needs_token = true;
  // A stream that need never end. A shutdown closes it instead of waiting for it.
  bool endless = false;

  // Exactly one is set.
  std::function<void(const run::Caller& caller, std::string_view request,
                     run::Done<std::string> done)>
      unary;
  std::function<absl::StatusOr<std::shared_ptr<ByteSource>>(const run::Caller& caller,
                                                            std::string_view request)>
      source;
  std::function<std::shared_ptr<ByteSink>(const run::Caller& caller)> sink;
};

}  // namespace present::server
