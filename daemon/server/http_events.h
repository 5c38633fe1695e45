// A watch as Server-Sent Events.
#pragma once

#include <string_view>

#include "daemon/server/http_call.h"

namespace present::server {

// `GET /watch/PARENT?view=…`: the query has the other fields of a WatchRequest. `parent` is as it
// was sent.
HttpRoute RouteEvents(const HttpRequest& request, std::string_view parent, const Procedure& watch,
                      Gate& gate);

}  // namespace present::server
