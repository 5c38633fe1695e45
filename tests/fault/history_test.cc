// The nine promises, under kills and over a long run.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/fault/trial.h"

namespace present::fault {
namespace {

using testing::IsEmpty;

void ExpectEveryPromiseHolds(const History& history) {
  for (std::size_t i = 0; i < kChecks.size(); ++i) {
    EXPECT_THAT(kChecks[i](history), IsEmpty()) << "promise " << i + 1;
  }
}

std::ptrdiff_t CountWrites(const History& history, bool (*is_such)(const Write&)) {
  return std::ranges::count_if(history.writes, is_such);
}

const History& HistoryOfKills() {
  static const History kHistory = [] {
    const int kills = IsSoak() ? 1000 : 15;
    std::mt19937 random(1);
    Trial trial(1);
    for (int i = 0; i < kills; ++i) {
      trial.AwaitAnswers(static_cast<int>(1 + random() % 60));
      trial.KillAndRestart();
      // Few backups would finish between kills so close together.
      if (i % 10 == 4) trial.AwaitBackup();
    }
    trial.AwaitAnswers(400);
    // The workers' drafts are brief, and a watcher that is behind never hears of them.
    for (int i = 0; i < 200 && trial.drafts() == 0; ++i) trial.AwaitAnswers(100);
    History history = trial.Finish();
    const auto cut = CountWrites(history, [](const Write& write) {
      return write.attempts[0].code == absl::StatusCode::kUnavailable;
    });
    const auto stored = CountWrites(history, [](const Write& write) {
      return write.attempts[0].code == absl::StatusCode::kUnavailable &&
             write.attempts[1].duplicate;
    });
    fmt::print("{} kills, {} writes, {} cut off, {} of those stored; {} imports\n", kills,
               history.writes.size(), cut, stored, history.listings.size());
    fmt::print("{} backups restored, {} cut off\n", trial.backups(), trial.cut_backups());
    EXPECT_GT(cut, 0);
    EXPECT_GT(trial.drafts(), 0);
    return history;
  }();
  return kHistory;
}

TEST(Kills, EveryPromiseHolds) { ExpectEveryPromiseHolds(HistoryOfKills()); }

const Log kShared{"ann", kSharedSession};

v1::Entry& EntryWith(History& history, std::string_view part) {
  for (auto& [log, entries] : history.replay) {
    for (v1::Entry& entry : entries) {
      if (entry.ShortDebugString().find(part) != std::string::npos) return entry;
    }
  }
  throw std::runtime_error("no entry has " + std::string(part));
}

Write& WriteThat(History& history, bool (*is_such)(const Write&)) {
  const auto found = std::ranges::find_if(
      history.writes, [&](const Write& write) { return write.log == kShared && is_such(write); });
  if (found == history.writes.end()) throw std::runtime_error("there is no such write");
  return *found;
}

struct Plant {
  std::size_t promise;
  const char* fault;
  void (*plant)(History&);
};

constexpr auto kPlants = std::to_array<Plant>({
    {1, "lost", [](History& h) { h.replay[kShared].resize(3); }},
    {1, "torn",
     [](History& h) {
       Write& write = WriteThat(h, [](const Write& w) { return w.texts.size() == 2; });
       write.attempts = {{absl::StatusCode::kUnavailable}};
       write.texts[1] += "?";
     }},
    {1, "came back", [](History& h) { h.deleted.insert(kShared); }},
    {2, "doubled", [](History& h) { h.replay[kShared].push_back(h.replay[kShared][0]); }},
    {2, "another result",
     [](History& h) {
       h.writes[0].attempts.push_back({.sequence = h.writes[0].attempts.back().sequence});
     }},
    {2, "other content",
     [](History& h) { WriteThat(h, [](const Write& w) { return w.reuses_id; }).attempts = {{}}; }},
    {2, "state's version", [](History& h) { --h.state_drifts.at(0); }},
    {3, "gap", [](History& h) { h.replay[kShared].erase(h.replay[kShared].begin()); }},
    {3, "changed", [](History& h) { h.replay[h.listings.at(0).log].back().set_text("?"); }},
    {4, "differs",
     [](History& h) { h.watches[0].entries.erase(h.watches[0].entries.begin() + 1); }},
    {4, "differs", [](History& h) { h.watches[2].entries.push_back(h.watches[2].entries.back()); }},
    {4, "stale", [](History& h) { h.stale_resumes.at(0) = absl::StatusCode::kOk; }},
    {5, "nobody asked",
     [](History& h) {
       EntryWith(h, "OUTCOME_CANCELLED").mutable_end()->set_outcome(v1::OUTCOME_COMPLETED);
     }},
    {5, "after its end",
     [](History& h) {
       h.replay[kShared][0].mutable_end();
       h.replay[kShared].push_back(h.replay[kShared][0]);
     }},
    {6, "unreadable", [](History& h) { EntryWith(h, "checklist").clear_block_markdown(); }},
    {7, "in the store", [](History& h) { h.stored_bytes += kDraftOnly; }},
    {8, "URL", [](History& h) { h.connections = 1; }},
    {8, "content", [](History& h) { h.daemon_log += h.writes[0].texts.at(0); }},
    {8, "token", [](History& h) { h.daemon_log += h.tokens.at(0); }},
    {9, "saw", [](History& h) { h.search_hits.emplace("bob", h.replay[kShared][0].text()); }},
});

TEST(Kills, EachCheckFindsItsFaultWhenItIsPlanted) {
  if (IsSoak()) GTEST_SKIP() << "the short history is enough";
  for (const auto& [promise, fault, plant] : kPlants) {
    History history = HistoryOfKills();
    plant(history);
    EXPECT_THAT(kChecks.at(promise - 1)(history), testing::Contains(testing::HasSubstr(fault)));
  }
}

struct Footprint {
  double megabytes = 0;
  std::ptrdiff_t descriptors = 0;
  double wal_megabytes = 0;

  void Cover(const harness::Daemon& daemon) {
    megabytes = std::max(megabytes, daemon.Megabytes());
    descriptors = std::max(descriptors, daemon.Descriptors());
    std::uintmax_t wal = 0;
    for (const auto& file : std::filesystem::directory_iterator(daemon.data_dir())) {
      if (file.path().string().ends_with("-wal")) wal += file.file_size();
    }
    wal_megabytes = std::max(wal_megabytes, static_cast<double>(wal) / (1 << 20));
  }
};

TEST(LongRun, MemoryDescriptorsAndTheWalStayFlat) {
  using namespace std::chrono_literals;
  if (!IsSoak()) GTEST_SKIP() << "./run soak runs it";
  Trial trial(2, 20ms);
  std::array<Footprint, 4> quarters;
  for (Footprint& peak : quarters) {
    for (const auto end = std::chrono::steady_clock::now() + 5min;
         std::chrono::steady_clock::now() < end;) {
      trial.AwaitAnswers(100);
      peak.Cover(trial.daemon());
    }
    fmt::print(
        "{} calls so far; peaks of 5 minutes: {:.0f} MiB, {} descriptors, {:.1f} MiB of WAL\n",
        trial.answers(), peak.megabytes, peak.descriptors, peak.wal_megabytes);
    std::fflush(stdout);
  }
  // The first quarter fills the caches.
  EXPECT_LT(quarters[3].megabytes, quarters[1].megabytes * 1.15);
  EXPECT_LT(quarters[3].descriptors, quarters[1].descriptors + 10);
  EXPECT_LT(quarters[3].wal_megabytes, quarters[1].wal_megabytes + 8);
  ExpectEveryPromiseHolds(trial.Finish());
}

}  // namespace
}  // namespace present::fault
