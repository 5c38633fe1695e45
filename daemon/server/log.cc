#include "daemon/server/log.h"

#include <spdlog/formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"

namespace present::server {
namespace {

// spdlog has no fields, so they follow the message: key, value, key, value.
constexpr char kSeparator = '\x1f';

spdlog::level::level_enum ToSpdlog(Level level) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
}

class Formatter final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& record, spdlog::memory_buf_t& out) override {
    std::string payload(record.payload.data(), record.payload.size());
    // A path need not be UTF-8.
    if (!json::IsUtf8(payload))
      std::ranges::replace_if(
          payload, [](signed char c) { return c < 0; }, '?');
    const std::vector<std::string> parts = absl::StrSplit(payload, kSeparator);
    const std::string time = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(record.time),
                                              absl::UTCTimeZone());
    const auto name = spdlog::level::to_string_view(record.level);
    const std::string_view level(name.data(), name.size());
    std::string line;
    if (terminal_) {
      line = fmt::format("{} {:7} {}", time, level, parts[0]);
      for (std::size_t i = 2; i < parts.size(); i += 2)
        line += "  " + parts[i - 1] + "=" + parts[i];
      std::ranges::replace_if(
          line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    } else {
      json::ObjectWriter object;
      object.String("time", time).String("level", level).String("message", parts[0]);
      for (std::size_t i = 2; i < parts.size(); i += 2) object.String(parts[i - 1], parts[i]);
      line = object.Finish();
    }
    line += '\n';
    out.append(line.data(), line.data() + line.size());
  }

  std::unique_ptr<spdlog::formatter> clone() const override {
    return std::make_unique<Formatter>();
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace

void StartLogging(const std::string& least) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("presentd"));
  spdlog::set_formatter(std::make_unique<Formatter>());
  spdlog::set_level(spdlog::level::from_str(least));
}

bool Logs(Level level) { return spdlog::should_log(ToSpdlog(level)); }

void Log(Level level, std::string_view message,
         std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
  std::string payload(message);
  for (const auto& [key, value] : fields) {
    if (value.empty()) continue;
    payload.append(1, kSeparator).append(key).append(1, kSeparator).append(value);
  }
  spdlog::log(ToSpdlog(level), payload);
}

}  // namespace present::server
