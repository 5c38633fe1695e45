// Draws a rich answer.
#pragma once

#include "client/cli/page.h"
#include "present/v1/response.pb.h"

namespace present::cli {

void DrawResponse(const v1::Response& response, Page& page);

}  // namespace present::cli
