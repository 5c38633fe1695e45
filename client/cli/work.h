// Draws a data agent's work.
#pragma once

#include "client/cli/page.h"
#include "present/v1/entry.pb.h"

namespace present::cli {

// Its details are drawn if `whole`, or if it has no SQL.
void DrawQuery(const v1::Query& query, bool whole, Page& page);
void DrawResult(const v1::Entry& entry, Page& page);
// As its title and data.
void DrawChart(const v1::VegaChart& chart, Page& page);

}  // namespace present::cli
