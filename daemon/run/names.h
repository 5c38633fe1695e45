// Resource names.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace present::run {

// The words of one kind of log.
struct Family {
  std::string_view logs;
  std::string_view runs;
  std::string_view run_noun;
  // Why a run that passed its deadline was interrupted.
  std::string_view lapse;
};

inline constexpr Family kSessions{"sessions", "turns", "turn",
                                  "its engine was silent for longer than abandon_after"};
inline constexpr Family kPersons{"persons", "episodes", "episode", "its lease lapsed"};

// A log, or a run in it.
struct Name {
  static std::optional<Name> Parse(std::string_view text);

  std::string ToString() const { return WithRun(run); }
  // The name of another run of this log, or with "" of the log.
  std::string WithRun(std::string_view id) const;

  absl::Status NotFound() const;

  const Family* family = &kSessions;
  std::string log;
  // Empty in a log's name.
  std::string run;
};

inline constexpr std::string_view kIdRule =
    "1-128 characters of A-Za-z0-9._:@|~-, not starting with a dot";
bool IsId(std::string_view id);

// Whether `id` can be a call's or a request's: 1–256 printable ASCII characters.
bool IsCallId(std::string_view id);

}  // namespace present::run
