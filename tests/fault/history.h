// What clients sent and saw, and a check of each promise against it.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "present/v1/entry.pb.h"

namespace present::fault {

// Whether ./run soak has asked for the long version of a test.
inline bool IsSoak() { return std::getenv("PRESENT_SOAK") != nullptr; }

// Every text that a client sends starts with its owner and this.
inline constexpr char kSaid[] = "-said-";
// Every text that is only ever a draft has this.
inline constexpr char kDraftOnly[] = "draft-only";

using Entries = std::vector<v1::Entry>;

struct Log {
  std::string owner;
  std::string name;

  auto operator<=>(const Log&) const = default;
};

struct Attempt {
  absl::StatusCode code = absl::StatusCode::kOk;
  std::int64_t sequence = 0;
  bool duplicate = false;
};

// One call, however often it was sent.
struct Write {
  Log log;
  std::string run;
  // Of the entries that it adds, which no other call has. An end comes after them.
  std::vector<std::string> texts;
  v1::Outcome ends = v1::OUTCOME_UNSPECIFIED;
  // It has the id of an earlier call, and other content.
  bool reuses_id = false;
  // The sequence of a reply is that of the last entry.
  std::vector<Attempt> attempts;
};

// The entries that one reader got, from the start of a log.
struct Reading {
  Log log;
  bool main_only = false;
  Entries entries;
};

struct History {
  std::vector<Write> writes;
  // Listings, made while the writes went on. That of an import's source stands for its copy.
  std::vector<Reading> listings;
  // Each ran until the end of its log.
  std::vector<Reading> watches;
  // The logs whose deletion was acknowledged, and that were not used again.
  std::set<Log> deleted;
  // What came of each watch from a cursor of a deleted log whose name was used again.
  std::vector<absl::StatusCode> stale_resumes;
  // By owner.
  std::multimap<std::string, std::string> search_hits;
  // For each Person, its acknowledged commits less its state's version.
  std::vector<std::int64_t> state_drifts;

  // At the end, with third-party plugins gone: every log in full, in JSON form.
  std::map<Log, Entries> replay;
  std::string stored_bytes;
  std::string daemon_log;
  std::vector<std::string> tokens;
  // To the port that images and links named.
  int connections = 0;
};

// Each gives the faults that it finds.
using Faults = std::vector<std::string>;
Faults AcknowledgedWritesAreWhole(const History& history);
Faults RetriesGiveTheFirstResult(const History& history);
Faults EntriesNeverChangeAndHaveNoGap(const History& history);
Faults WatchesEqualTheReplay(const History& history);
Faults RunsEndOnlyAsAsked(const History& history);
Faults EntriesAreReadableWithoutPlugins(const History& history);
Faults DraftsAreNeverStored(const History& history);
Faults NothingIsFetchedOrLogged(const History& history);
Faults OwnersAreApart(const History& history);

// By the promise's number, less one.
inline constexpr std::array kChecks{
    AcknowledgedWritesAreWhole, RetriesGiveTheFirstResult, EntriesNeverChangeAndHaveNoGap,
    WatchesEqualTheReplay,      RunsEndOnlyAsAsked,        EntriesAreReadableWithoutPlugins,
    DraftsAreNeverStored,       NothingIsFetchedOrLogged,  OwnersAreApart};

}  // namespace present::fault
