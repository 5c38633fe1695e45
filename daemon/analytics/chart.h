// A Vega-Lite chart in stored form: JSON with the `spec`, and the paths that were `removed` from
// it.
#pragma once

#include <string>
#include <vector>

#include "daemon/analytics/excerpt.h"
#include "daemon/analytics/item.h"
#include "daemon/json/document.h"

namespace present::analytics {

// Keeps all of `spec` but what would make a browser fetch something. `removed` is what has been
// taken out of it already.
absl::StatusOr<Item> ChartItem(const json::Value& spec, std::vector<std::string> removed = {});

// Its title, and the first data that it holds inline.
Excerpt ExcerptOfChart(const json::Value& spec);

inline constexpr char kRemovalNotice[] =
    "The chart named outside data, an image or a link, which was left out.";

}  // namespace present::analytics
