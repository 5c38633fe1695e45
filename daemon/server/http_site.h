// Who may use the HTTP port, and what each of its paths is.
#pragma once

#include <functional>
#include <vector>

#include "daemon/server/flags.h"
#include "daemon/server/gate.h"
#include "daemon/server/http_exchange.h"
#include "daemon/server/tls.h"
#include "daemon/store/workers.h"

namespace present::server {

struct HttpSite {
  // For one thread.
  HttpRouter route;
  // Where a browser finds the viewer. It ends in a slash.
  std::string url;
};

// Fails for a flag that is not the origin or URL that it should be. `tls` may be null.
absl::StatusOr<HttpSite> MakeHttpSite(const HttpFlags& flags, int port, const Tls* tls,
                                      const std::vector<Method>& methods, Gate& gate,
                                      store::Workers& workers, Probes probes);

}  // namespace present::server
