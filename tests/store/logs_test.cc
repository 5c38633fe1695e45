// What every store does with logs.
#include <fmt/core.h>

#include <latch>
#include <numeric>

#include "tests/store/fixture.h"

namespace present::store {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Numbers = std::vector<std::int64_t>;

// Both ends are included.
Numbers Count(std::int64_t from, std::int64_t to, std::int64_t step = 1) {
  Numbers numbers;
  for (; step > 0 ? from <= to : from >= to; from += step) numbers.push_back(from);
  return numbers;
}

class LogsTest : public StoreTest {
 protected:
  void Look(absl::FunctionRef<void(Snapshot&)> look) {
    ASSERT_EQ(ReadAndWait(*store_,
                          [&](Snapshot& snapshot) {
                            look(snapshot);
                            return absl::OkStatus();
                          }),
              absl::OkStatus());
  }

  LogId Stage(const Batch& batch, const std::string& owner = "owner") {
    LogId log = 0;
    EXPECT_EQ(Wait([&](Store::Done done) { store_->Stage(owner, log, batch, std::move(done)); }),
              absl::OkStatus());
    return log;
  }

  absl::Status Name(const Log& log) {
    return Wait([&](Store::Done done) { store_->Name(log, "a state", std::move(done)); });
  }

  LogId Import(const Key& key, const Batch& batch, Micros time = 1) {
    const Log log{.id = Stage(batch, key.owner),
                  .key = key,
                  .head = std::ssize(batch.entries),
                  .update_time = time,
                  .bytes = BytesOf(batch)};
    EXPECT_EQ(Name(log), absl::OkStatus());
    return log.id;
  }

  // Gives a visitor that notes a number from each record.
  template <class Field>
  auto Note(Field field) {
    seen_.clear();
    return [this, field](const auto&... records) {
      seen_.push_back(std::invoke(field, records...));
      return true;
    };
  }

  std::unique_ptr<Store> store_ = OpenChosen();
  Numbers seen_;
};

TEST_F(LogsTest, AWriteFindsWhatEarlierOnesDidInItsOwnCommitOrBefore) {
  const std::string odd("a\0\xff'\\", 5);
  const auto expect_all = [&](const Loaded& loaded) {
    EXPECT_EQ(loaded.log->head, 2);
    EXPECT_EQ(loaded.log->title, odd);
    EXPECT_EQ(loaded.log->title_sequence, 1);
    EXPECT_EQ(loaded.log->state_version, 1);
    EXPECT_EQ(loaded.log->update_time, 7);
    EXPECT_EQ(loaded.log->bytes, 5 + 3 + 2);
    EXPECT_EQ(loaded.run->state, odd);
    EXPECT_EQ(loaded.receipt->sent, Digest{~0ULL});
    EXPECT_EQ(loaded.other_run->first, 2);
    EXPECT_EQ(loaded.state, odd);
    EXPECT_EQ(loaded.question, odd);
    return Change{};
  };
  const Key key{"owner", "a"};
  const Target all{key, "one", "", "two", true, true};
  std::latch busy(1), resume(1);
  store_->Apply(
      {},
      [&](const Loaded&) {
        busy.count_down();
        resume.wait();
        return Change{};
      },
      [](absl::Status) {});
  busy.wait();
  store_->Apply(
      {key, "one"},
      [&](const Loaded&) {
        return Change{.run = store::Run{.name = "one", .first = 1, .last = 1, .state = odd},
                      .entries = {{.sequence = 1, .run = "one", .run_first = 1, .text = odd}},
                      .parts = {{.sequence = 1, .json = "[1]"}},
                      .receipt = Receipt{.run_first = 1, .sent = Digest{~0ULL}},
                      .title = odd,
                      .state = odd};
      },
      [](absl::Status) {});
  store_->Apply(
      {key, "two", ""},
      [&](const Loaded& loaded) {
        EXPECT_FALSE(loaded.run || loaded.receipt);
        return Change{.run = store::Run{.name = "two", .first = 2, .last = 2},
                      .entries = {{2, "two", 2, 7, 0, true, {}, "", "", "{}"}}};
      },
      [](absl::Status) {});
  for (int commit = 0; commit < 2; ++commit) {
    EXPECT_TRUE(Wait([&](Store::Done done) {
                  store_->Apply(all, expect_all, std::move(done));
                  if (commit == 0) resume.count_down();
                }).ok());
  }
}

TEST_F(LogsTest, WritesAndDeletionsApplyInTheOrderOfTheirCalls) {
  for (int i = 0; i < 700; ++i) Append(*store_, "a", "old", [](absl::Status) {});
  store_->Delete({"owner", "a"}, [](absl::Status) {});
  ASSERT_TRUE(Append(*store_, "a", "new").ok());
  EXPECT_THAT(Texts(*store_, "a"), ElementsAre("new"));
}

TEST_F(LogsTest, ScansOfEntriesGoToTheEndWhateverTheirNumberAndSize) {
  Batch batch;
  for (const std::int64_t n : Count(1, 3000)) {
    batch.entries.push_back({.sequence = n,
                             .run_first = n % 3 + 1,
                             .time = n / 100,
                             .main = n % 2 == 0,
                             .text = std::string(n > 20 && n < 30 ? 700'000 : 3, 't'),
                             .json = "{}"});
  }
  for (const std::int64_t n : Count(10, 990, 10)) {
    batch.parts.push_back({.sequence = 5, .offset = n, .json = std::string(50'000, 'p')});
  }
  const LogId log = Import({"owner", "a"}, batch);
  Import({"other", "a"}, {.entries = {{.sequence = 1}}});
  Look([&](Snapshot& snapshot) {
    const auto sequences = [&](const Range& range) {
      snapshot.ScanEntries(range, Note(&Entry::sequence));
      return seen_;
    };
    EXPECT_EQ(sequences({log}), Count(1, 3000));
    EXPECT_EQ(sequences({log, 10, 2000, 0, true, true}), Count(1998, 12, -2));
    EXPECT_EQ(sequences({.log = log, .run_first = 1, .text_only = true}), Count(3, 3000, 3));
    snapshot.ScanAllText("owner", {},
                         Note([](auto&, auto& entry, auto&) { return entry.sequence; }));
    EXPECT_EQ(seen_, Count(3000, 1, -1));
    snapshot.ScanParts(log, 5, 25, Note(&Part::offset));
    EXPECT_EQ(seen_, Count(20, 990, 10));
    // The first items may be in the entry itself.
    snapshot.ScanParts(log, 5, 0, Note(&Part::offset));
    EXPECT_EQ(seen_, Count(10, 990, 10));
  });
}

TEST_F(LogsTest, ScansOfRunsAndReceiptsGoToTheEnd) {
  Batch batch;
  for (const std::int64_t n : Count(1, 400)) {
    // Later runs were active earlier, and every other one is open.
    batch.runs.push_back({std::to_string(n), n, 1000 - n, n % 2 == 1, n % 2 == 0 ? 5 : 0, 9, 3});
    batch.receipts.push_back({.run_first = 1, .id = fmt::format("{:03}", n), .sequence = n});
  }
  const LogId log = Import({"owner", "a"}, batch);
  Stage(batch);
  Look([&](Snapshot& snapshot) {
    const auto first = [](const Log&, const store::Run& run) { return run.first; };
    snapshot.ScanRunsByStart(log, 3, Note(&store::Run::first));
    EXPECT_EQ(seen_, Count(4, 400));
    snapshot.ScanRunsByActivity(log, 990, false, Note(&store::Run::first));
    EXPECT_EQ(seen_, Count(11, 400));
    snapshot.ScanRunsByActivity(log, kEnd, true, Note(&store::Run::first));
    EXPECT_EQ(seen_, Count(2, 400, 2));
    snapshot.ScanOpenRuns("owner", {}, kEnd, Note(first));
    EXPECT_EQ(seen_, Count(400, 2, -2));
    snapshot.ScanOpenRuns("other", {}, kEnd, Note(first));
    EXPECT_THAT(seen_, IsEmpty());
    snapshot.ScanDueRuns(5, Note(first));
    EXPECT_EQ(seen_, Count(2, 400, 2));
    snapshot.ScanDueRuns(4, Note(first));
    EXPECT_THAT(seen_, IsEmpty());
    snapshot.ScanReceipts(log, 1, "007", Note(&Receipt::sequence));
    EXPECT_EQ(seen_, Count(7, 400));
  });
}

TEST_F(LogsTest, ScansOfLogsAndOwnersGoToTheEnd) {
  Numbers ids;
  for (const std::int64_t n : Count(1, 40)) {
    const Batch batch{.entries = {{.sequence = 1, .text = std::string(n, 'x')}},
                      .runs = {{.name = "r", .first = 1, .start_time = n}}};
    ids.push_back(Import({"owner", std::to_string(n)}, batch, n / 3 * 40 * kSecond));
    Import({fmt::format("a{:02}", n), "log"}, {.entries = batch.entries});
  }
  Look([&](Snapshot& snapshot) {
    snapshot.ScanLogs("owner", {}, Note(&Log::id));
    EXPECT_EQ(seen_, Numbers(ids.rbegin(), ids.rend()));
    snapshot.ScanStaleLogs(40, ids[0], Note(&Log::id));
    EXPECT_EQ(seen_, Numbers(ids.begin() + 1, ids.end() - 1));
    snapshot.ScanOwners("a02", Note(&Usage::bytes));
    Numbers bytes = Count(2, 40);
    bytes.push_back(40 * 41 / 2);
    EXPECT_EQ(seen_, bytes);
  });
}

TEST_F(LogsTest, AStagedLogIsUnseenUntilItIsNamedAndANameIsTakenOnce) {
  const Batch batch{.entries = {{.sequence = 1, .text = "staged"}}};
  const Log first{Stage(batch), {"owner", "a"}}, second{Stage(batch), {"owner", "a"}};
  const auto log_of = [](const Log& log, auto&, auto&) { return log.id; };
  Look([&](Snapshot& snapshot) { snapshot.ScanAllText("owner", {}, Note(log_of)); });
  EXPECT_THAT(seen_, IsEmpty());
  EXPECT_TRUE(Name(first).ok());
  EXPECT_TRUE(absl::IsAlreadyExists(Name(second)));
  Look([&](Snapshot& snapshot) {
    snapshot.ScanAllText("owner", {}, Note(log_of));
    EXPECT_EQ(snapshot.State(first.id), "a state");
  });
  EXPECT_THAT(seen_, ElementsAre(first.id));
}

TEST_F(LogsTest, TrimmingGivesBackTheBytesOfEntriesAndParts) {
  const LogId log = Import(
      {"owner", "a"},
      {.entries =
           {{.sequence = 1, .main = false, .checksum = Digest{9}, .text = "one", .json = "1"},
            {.sequence = 2, .text = "kept"}},
       .parts = {{.sequence = 1, .json = "[1,2]"}, {.sequence = 2, .json = "[]"}}});
  for (int twice = 0; twice < 2; ++twice) {
    ASSERT_TRUE(Wait([&](Store::Done done) { store_->Trim(log, 1, std::move(done)); }).ok());
    Look([&](Snapshot& snapshot) {
      const Log trimmed = snapshot.FindLog({"owner", "a"}).value();
      EXPECT_EQ(trimmed.bytes, 4 + 2);
      EXPECT_EQ(trimmed.trimmed_checksum, Digest{9});
      snapshot.ScanParts(log, 1, 0, Note(&Part::offset));
      EXPECT_THAT(seen_, IsEmpty());
    });
  }
  EXPECT_THAT(Texts(*store_, "a"), ElementsAre("kept"));
}

TEST_F(LogsTest, AReadDoesNotSeeWhatIsWrittenMeanwhile) {
  ASSERT_TRUE(Append(*store_, "a", "before").ok());
  Look([&](Snapshot& snapshot) {
    const LogId log = snapshot.FindLog({"owner", "a"})->id;
    ASSERT_TRUE(Append(*store_, "a", "during").ok());
    snapshot.ScanEntries({log}, Note(&Entry::sequence));
  });
  EXPECT_THAT(seen_, ElementsAre(1));
}

}  // namespace
}  // namespace present::store
