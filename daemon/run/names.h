// Resource names.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "daemon/store/records.h"

namespace present::run {

// What sets the two kinds of log apart, besides their rules.
struct Family {
  std::string_view logs;
  std::string_view runs;
  std::string_view run_noun;
  // Why a run that passed its deadline was interrupted.
  std::string_view lapse;
  // The furthest ahead that a run's deadline may be set.
  store::Micros longest_life;
};

inline constexpr Family kSessions{"sessions", "turns", "turn",
                                  "its engine was silent for longer than abandon_after",
                                  30 * 24 * 3600 * store::kSecond};
inline constexpr Family kPersons{"persons", "episodes", "episode", "its lease lapsed",
                                 3600 * store::kSecond};

// A log, or a run in it.
struct Name {
  // Leaves the owner empty.
  static std::optional<Name> Parse(std::string_view text);

  std::string ToString() const { return WithRun(run); }
  // The name of another run of this log, or with "" of the log.
  std::string WithRun(std::string_view id) const;

  absl::Status NotFound() const;

  const Family* family = &kSessions;
  store::Key log;
  // Empty in a log's name.
  std::string run;
};

inline constexpr std::string_view kIdRule =
    "1-128 characters of A-Za-z0-9._:@|~-, not starting with a dot";
bool IsId(std::string_view id);

// Whether `id` can be a call's or a request's: 1–256 printable ASCII characters.
bool IsCallId(std::string_view id);

}  // namespace present::run
