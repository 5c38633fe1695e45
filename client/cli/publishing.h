// Publishing a response, for the commands that do.
#pragma once

#include <functional>
#include <string>

#include "client/cli/context.h"

namespace present::cli {

// Publishes in `turn`, and reports what came of it. Unless `arguments` name the turn, it starts and
// ends it. Once it has started the turn, it calls `before`.
absl::Status PublishText(
    Context& context, const std::string& text, const std::string& turn,
    const PublishArguments& arguments, const std::function<void()>& before = [] {});

}  // namespace present::cli
