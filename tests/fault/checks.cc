#include <fmt/core.h>

#include <algorithm>

#include "tests/fault/history.h"

namespace present::fault {
namespace {

const Entries& ReplayOf(const History& history, const Log& log) {
  static const Entries kNone;
  const auto found = history.replay.find(log);
  return found == history.replay.end() ? kNone : found->second;
}

// The sequences at which each text stands, in each log.
std::map<std::pair<Log, std::string>, std::vector<std::int64_t>> Places(const History& history) {
  std::map<std::pair<Log, std::string>, std::vector<std::int64_t>> places;
  for (const auto& [log, entries] : history.replay) {
    for (const v1::Entry& entry : entries) places[{log, entry.text()}].push_back(entry.sequence());
  }
  return places;
}

bool Succeeded(const Attempt& attempt) { return attempt.code == absl::StatusCode::kOk; }

bool Same(const v1::Entry& a, const v1::Entry& b) {
  return a.cursor() == b.cursor() && a.text() == b.text() && a.response_json() == b.response_json();
}

bool Has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Whether the log has the write's entries, the last of them at `sequence`.
bool HoldsAt(const Entries& entries, const Write& write, std::int64_t sequence) {
  const bool ends = write.ends != v1::OUTCOME_UNSPECIFIED;
  std::int64_t index = sequence - std::ssize(write.texts) - (ends ? 1 : 0);
  if (index < 0 || sequence > std::ssize(entries)) return false;
  for (const std::string& text : write.texts) {
    if (entries[index].run() != write.run || entries[index++].text() != text) return false;
  }
  return !ends ||
         (entries[index].run() == write.run && entries[index].end().outcome() == write.ends);
}

}  // namespace

Faults AcknowledgedWritesAreWhole(const History& history) {
  Faults faults;
  auto places = Places(history);
  for (const Write& write : history.writes) {
    if (history.deleted.contains(write.log)) continue;
    const auto stored = std::ranges::count_if(write.texts, [&](const std::string& text) {
      return places.contains({write.log, text});
    });
    if (stored != 0 && stored != std::ssize(write.texts))
      faults.push_back("torn: " + write.texts[0]);
    for (const Attempt& attempt : write.attempts) {
      if (Succeeded(attempt) && !HoldsAt(ReplayOf(history, write.log), write, attempt.sequence)) {
        faults.push_back(fmt::format("lost: entry {} of {}", attempt.sequence, write.run));
      }
    }
  }
  for (const Log& log : history.deleted) {
    if (history.replay.contains(log)) faults.push_back("came back: " + log.name);
  }
  return faults;
}

Faults RetriesGiveTheFirstResult(const History& history) {
  Faults faults;
  auto places = Places(history);
  for (const Write& write : history.writes) {
    const Attempt* first = nullptr;
    for (const Attempt& attempt : write.attempts) {
      if (!Succeeded(attempt)) continue;
      if (first != nullptr && (!attempt.duplicate || attempt.sequence != first->sequence)) {
        faults.push_back("a retry had another result in " + write.run);
      }
      if (first == nullptr) first = &attempt;
    }
    if (write.reuses_id && write.attempts.back().code != absl::StatusCode::kAlreadyExists) {
      faults.push_back("an id took other content in " + write.run);
    }
    for (const std::string& text : write.texts) {
      const std::size_t most = write.reuses_id ? 0 : 1;
      if (places[{write.log, text}].size() > most) faults.push_back("doubled: " + text);
    }
  }
  if (std::ranges::any_of(history.state_drifts, [](auto drift) { return drift != 0; })) {
    faults.emplace_back("a state's version is not the number of its commits");
  }
  return faults;
}

Faults EntriesNeverChangeAndHaveNoGap(const History& history) {
  Faults faults;
  for (const auto& [log, entries] : history.replay) {
    for (std::int64_t i = 0; i < std::ssize(entries); ++i) {
      if (entries[i].sequence() != i + 1) faults.push_back(fmt::format("gap: {} {}", log.name, i));
    }
  }
  for (const Reading& listing : history.listings) {
    const Entries& final = ReplayOf(history, listing.log);
    if (std::ranges::mismatch(listing.entries, final, Same).in1 != listing.entries.end()) {
      faults.push_back("changed: " + listing.log.name);
    }
  }
  return faults;
}

Faults WatchesEqualTheReplay(const History& history) {
  Faults faults;
  for (const Reading& watch : history.watches) {
    Entries view = ReplayOf(history, watch.log);
    std::erase_if(view, [&](const v1::Entry& entry) { return watch.main_only && !entry.main(); });
    if (!std::ranges::equal(watch.entries, view, Same)) {
      faults.push_back("a watch differs from the replay of " + watch.log.name);
    }
  }
  for (const absl::StatusCode code : history.stale_resumes) {
    if (code != absl::StatusCode::kOutOfRange) faults.emplace_back("a stale cursor was taken");
  }
  return faults;
}

Faults RunsEndOnlyAsAsked(const History& history) {
  Faults faults;
  std::map<std::pair<std::string, std::string>, v1::Outcome> asked;
  for (const Write& write : history.writes) {
    // An imported run keeps its id under another log's name.
    const std::string id = write.run.substr(write.run.rfind('/'));
    if (write.ends != v1::OUTCOME_UNSPECIFIED) asked[{write.log.owner, id}] = write.ends;
  }
  for (const auto& [log, entries] : history.replay) {
    std::set<std::string> ended;
    for (const v1::Entry& entry : entries) {
      if (ended.contains(entry.run())) faults.push_back("goes on after its end: " + entry.run());
      if (!entry.has_end()) continue;
      ended.insert(entry.run());
      const auto end = asked.find({log.owner, entry.run().substr(entry.run().rfind('/'))});
      if (entry.end().outcome() != (end == asked.end() ? v1::OUTCOME_INTERRUPTED : end->second)) {
        faults.push_back("ended in a way that nobody asked for: " + entry.run());
      }
    }
  }
  return faults;
}

Faults EntriesAreReadableWithoutPlugins(const History& history) {
  Faults faults;
  for (const auto& [log, entries] : history.replay) {
    for (const v1::Entry& entry : entries) {
      const auto markdown = entry.block_markdown().find(0);
      const bool has_markdown =
          markdown != entry.block_markdown().end() && Has(markdown->second, "Sign the lease");
      if (entry.text().empty() || (Has(entry.response_json(), "checklist") && !has_markdown)) {
        faults.push_back(fmt::format("unreadable: entry {} of {}", entry.sequence(), log.name));
      }
    }
  }
  return faults;
}

Faults DraftsAreNeverStored(const History& history) {
  Faults faults;
  if (Has(history.stored_bytes, kDraftOnly)) faults.emplace_back("a draft is in the store");
  for (const auto& [log, entries] : history.replay) {
    for (const v1::Entry& entry : entries) {
      if (Has(entry.text(), kDraftOnly)) faults.push_back("a draft is in " + log.name);
    }
  }
  return faults;
}

Faults NothingIsFetchedOrLogged(const History& history) {
  Faults faults;
  if (history.connections > 0) faults.emplace_back("the daemon opened a URL");
  if (Has(history.daemon_log, kSaid) || Has(history.daemon_log, kDraftOnly)) {
    faults.emplace_back("content is in the log");
  }
  for (const std::string& token : history.tokens) {
    if (Has(history.daemon_log, token)) faults.emplace_back("a token is in the log");
  }
  return faults;
}

Faults OwnersAreApart(const History& history) {
  Faults faults;
  const auto check = [&](const std::string& owner, const std::string& text) {
    if (Has(text, kSaid) && !Has(text, owner + kSaid)) faults.push_back(owner + " saw " + text);
  };
  for (const auto& [owner, snippet] : history.search_hits) check(owner, snippet);
  for (const auto& [log, entries] : history.replay) {
    for (const v1::Entry& entry : entries) check(log.owner, entry.text());
  }
  for (const Reading& watch : history.watches) {
    for (const v1::Entry& entry : watch.entries) check(watch.log.owner, entry.text());
  }
  return faults;
}

}  // namespace present::fault
