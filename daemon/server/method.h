// A row of the method table: an API method that takes and gives serialised messages.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "daemon/access/bearer.h"
#include "daemon/run/handler.h"
#include "daemon/run/serialised.h"

namespace present::server {

using ByteSource = run::Source<run::SharedBytes>;
using ByteSink = run::Sink<std::string_view, std::string>;
using ByteDuplex = run::Duplex<std::string_view, run::SharedBytes>;

inline constexpr std::size_t kMaxRequestBytes = 8 << 20;
// For the methods that take a query's rows.
inline constexpr std::size_t kMaxBulkRequestBytes = 33 << 20;

// What a call asks of the daemon, and so which limits it is under.
enum class Work {
  // It is answered even during its owner's flood.
  kNone,
  // It needs no store.
  kCompute,
  kRead,
  // A write that a storage quota does not stop: it ends, renews or deletes something.
  kWrite,
  // A write that adds content.
  kAppend,
};

struct Method {
  // `/present.v1.SessionService/Publish`.
  std::string path;
  access::Rule rule = access::Rule::kOperators;
  Work work = Work::kNone;
  // Of each request.
  std::size_t max_request_bytes = kMaxRequestBytes;
  // A stream that need never end. A shutdown closes it instead of waiting for it.
  bool endless = false;

  // Exactly one is set.
  std::function<void(const access::Bearer& caller, std::string_view request,
                     run::Done<std::string> done)>
      unary;
  std::function<absl::StatusOr<std::shared_ptr<ByteSource>>(const access::Bearer& caller,
                                                            std::string_view request)>
      source;
  std::function<std::shared_ptr<ByteSink>(const access::Bearer& caller)> sink;
  std::function<std::shared_ptr<ByteDuplex>(const access::Bearer& caller)> duplex;
};

}  // namespace present::server
