// The reference model of a log, which both lifecycles' model-based tests extend.
#pragma once

#include <map>
#include <random>

#include "tests/rig/rig.h"

namespace present::rig {

// What a call should give.
struct Expected {
  absl::StatusCode code = kOk;
  std::int64_t sequence = 0;
  bool duplicate = false;
};

struct ModelRun {
  std::int64_t first = 0;
  std::int64_t last = 0;
  int outcome = 0;
  store::Micros ended_at = 0;
  // 0 for none.
  store::Micros keep_for = 0;
  store::Micros deadline = 0;
  // By id: the content, and the first result's sequence.
  std::map<std::string, std::pair<std::string, std::int64_t>> receipts;

  // Of an episode.
  std::string worker;
  std::string token;
  bool prepared = false;
  std::string latest_response;
  std::int64_t latest_response_sequence = 0;
  std::string final_summary;
};

struct ModelLog {
  struct Entry {
    std::string run;
    v1::Kind kind;
    // For an end, its outcome's number.
    std::string text;
  };

  std::int64_t Append(const std::string& run, v1::Kind kind, const std::string& text) {
    entries.push_back({run, kind, text});
    if (kind == v1::KIND_RUN_STARTED) runs[run].first = std::ssize(entries);
    return runs[run].last = std::ssize(entries);
  }

  std::int64_t End(const std::string& run, v1::Outcome outcome, store::Micros now) {
    runs[run].outcome = outcome;
    runs[run].ended_at = now;
    runs[run].deadline = 0;
    return Append(run, v1::KIND_RUN_ENDED, std::to_string(outcome));
  }

  // The run, after it has ended if it was due. Null if there is none.
  ModelRun* Touch(const std::string& id, store::Micros now) {
    if (!runs.contains(id)) return nullptr;
    if (runs[id].deadline != 0 && runs[id].deadline <= now) End(id, v1::OUTCOME_INTERRUPTED, now);
    return &runs[id];
  }

  // The longest start of the log that is whole runs, all ended before `cutoff`.
  void Trim(store::Micros cutoff) {
    for (std::int64_t point = std::ssize(entries); point > trimmed; --point) {
      if (std::ranges::all_of(runs, [&](const auto& pair) {
            const ModelRun& run = pair.second;
            return run.first > point ||
                   (run.outcome != 0 && run.ended_at < cutoff && run.last <= point);
          })) {
        trimmed = point;
      }
    }
    std::erase_if(runs, [&](const auto& pair) { return pair.second.first <= trimmed; });
  }

  std::vector<Entry> entries;
  std::int64_t trimmed = 0;
  std::map<std::string, ModelRun> runs;
  std::string state;
  std::int64_t state_version = 0;
};

// The retry of a stored call, or a clash with it.
inline std::optional<Expected> Retry(const ModelRun* run, const std::string& id,
                                     const std::string& content) {
  if (run == nullptr || !run->receipts.contains(id)) return std::nullopt;
  const auto& [first_content, sequence] = run->receipts.at(id);
  return first_content == content ? Expected{kOk, sequence, true} : Expected{kAlreadyExists};
}

inline std::optional<Expected> NotOpen(const ModelRun* run) {
  if (run == nullptr) return Expected{kNotFound};
  if (run->outcome != 0) return Expected{kFailedPrecondition};
  return std::nullopt;
}

// Seeded random steps over two logs of a few runs.
class ModelTest : public testing::TestWithParam<int> {
 protected:
  explicit ModelTest(const run::Family& family) : family_(family) {}

  int Pick(int count) { return static_cast<int>(random_() % count); }
  std::string Word(const std::string& stem, int count) {
    return stem + std::to_string(Pick(count));
  }
  std::string Name(const std::string& log, const std::string& run = "") const {
    return run::Name{&family_, {.name = log}, run}.ToString();
  }
  // In whole seconds, as the rig's writes each take a microsecond.
  store::Micros Now() const { return rig_.now() / kSecond * kSecond; }

  template <class Reply>
  void Check(const absl::StatusOr<Reply>& reply, const Expected& expected) {
    ++seen_[expected.duplicate ? "duplicate" : absl::StatusCodeToString(expected.code)];
    ASSERT_EQ(reply.status().code(), expected.code) << reply.status();
    if constexpr (requires { reply->duplicate(); }) {
      if (!reply.ok()) return;
      EXPECT_EQ(reply->sequence(), expected.sequence);
      EXPECT_EQ(reply->duplicate(), expected.duplicate);
    }
  }

  // One step of time, retention, deletion or restart.
  template <class Delete>
  void Disturb(const std::string& log, Delete method) {
    const int choice = Pick(12);
    if (choice < 7) {
      rig_.Advance((1 + Pick(2)) * kSecond);
      if (choice < 4) Sweep();
    } else if (choice < 9) {
      rig_.Trim(family_, 5 * kSecond / 2);
      for (auto& [id, model] : logs_) model.Trim(Now() - 5 * kSecond / 2);
    } else if (choice < 11) {
      rig_.Restart();
    } else {
      rig_.Do(method, "name: '{}'", Name(log));
      logs_.erase(log);
    }
  }

  void CompareLogs() {
    for (const auto& [id, model] : logs_) {
      if (model.entries.empty()) {
        EXPECT_THAT(rig_.Try(&Replay::ListEntries, "parent: '{}'", Name(id)), Fails(kNotFound));
        continue;
      }
      const std::vector<v1::Entry> entries = rig_.Entries(Name(id), "view: VIEW_FULL page_size: 7");
      ASSERT_EQ(entries.size(), model.entries.size() - model.trimmed);
      std::int64_t sequence = model.trimmed;
      for (const v1::Entry& entry : entries) {
        const ModelLog::Entry& expected = model.entries[sequence];
        EXPECT_EQ(entry.sequence(), ++sequence);
        EXPECT_EQ(entry.run(), Name(id, expected.run));
        EXPECT_EQ(entry.kind(), expected.kind);
        EXPECT_EQ(entry.has_end() ? std::to_string(entry.end().outcome()) : entry.text(),
                  expected.text);
      }
    }
  }

  const run::Family& family_;
  Rig rig_;
  std::map<std::string, ModelLog> logs_;
  // How often each outcome came up.
  std::map<std::string, int> seen_;

 private:
  // Runs lapse in the order of their exact deadlines, which the model does not keep. So it takes
  // the order from the log, and then requires that none is left.
  void Sweep() {
    rig_.EndLapsedRuns();
    for (auto& [id, model] : logs_) {
      if (model.entries.empty()) continue;
      for (const v1::Entry& entry : rig_.Entries(
               Name(id), fmt::format("view: VIEW_FULL after_sequence: {}", model.entries.size()))) {
        model.Touch(run::Name::Parse(entry.run())->run, Now());
      }
      for (const auto& [name, run] : model.runs)
        EXPECT_TRUE(run.deadline == 0 || run.deadline > Now());
    }
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

}  // namespace present::rig
