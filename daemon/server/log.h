// The daemon's log, on standard error: text on a terminal, else JSON Lines. Content and tokens
// never go into it.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace present::server {

enum class Level { kDebug, kInfo, kWarn, kError };

// Becomes spdlog's default logger. `least` is debug, info, warn or error.
void StartLogging(const std::string& least);

bool Logs(Level level);
// Leaves out the fields that are empty.
void Log(Level level, std::string_view message,
         std::initializer_list<std::pair<std::string_view, std::string_view>> fields = {});

}  // namespace present::server
