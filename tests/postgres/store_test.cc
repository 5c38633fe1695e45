// What is particular to the stores on PostgreSQL.
#include <latch>

#include "daemon/store/postgres/schema.h"
#include "tests/postgres/fixture.h"
#include "tests/store/fixture.h"

namespace present::store {
namespace {

using e2e::Eventually;
using e2e::Sql;
using testing::ElementsAre;
using testing::HasSubstr;

class SharedStore : public StoreTest {
 protected:
  std::unique_ptr<Store> Open() const { return postgres::Open({url_}).value().sessions; }

  // Runs of one entry each, with a part and a receipt.
  static Batch Runs(int count) {
    Batch batch;
    for (int n = 1; n <= count; ++n) {
      const std::string name = std::to_string(n);
      batch.entries.push_back({.sequence = n, .run = name, .run_first = n, .time = n, .text = "t"});
      batch.parts.push_back({.sequence = n});
      batch.runs.push_back({.name = name, .first = n, .last = n, .status = 1, .start_time = n});
      batch.receipts.push_back({.run_first = n, .id = "c"});
    }
    return batch;
  }

  static absl::Status Stage(Store& store, LogId& log, Batch batch) {
    return Wait(
        [&](Store::Done done) { store.Stage("owner", log, std::move(batch), std::move(done)); });
  }

  static absl::Status Name(Store& store, LogId log, int head = 1) {
    return Wait([&](Store::Done done) {
      store.Name({.id = log, .key = {"owner", "a"}, .head = head}, "state", std::move(done));
    });
  }

  std::string CountRows() const {
    return Sql(
        url_,
        "SET search_path = present_sessions; SELECT count(*) FROM (SELECT FROM logs UNION ALL"
        " SELECT FROM states UNION ALL SELECT FROM runs UNION ALL SELECT FROM entries UNION"
        " ALL SELECT FROM parts UNION ALL SELECT FROM receipts) everything");
  }

  const std::string url_ = e2e::SharedServer().NewDatabase();
};

TEST_F(SharedStore, ADeletionIsDoneOnceEveryRowHasGone) {
  const auto store = Open();
  LogId log = 0;
  ASSERT_TRUE(Stage(*store, log, Runs(4500)).ok() && Name(*store, log).ok());
  ASSERT_EQ(CountRows(), "18002");
  ASSERT_TRUE(Wait([&](Store::Done done) { store->Delete({"owner", "a"}, std::move(done)); }).ok());
  EXPECT_EQ(CountRows(), "0");
}

TEST_F(SharedStore, AStartLeavesAnotherDaemonsImportUntilItHasBeenIdleForAnHour) {
  const auto store = Open();
  LogId busy = 0, idle = 0;
  ASSERT_TRUE(Stage(*store, busy, Runs(1)).ok() && Stage(*store, idle, Runs(1)).ok());
  Sql(url_, fmt::format("UPDATE present_sessions.logs SET staged_until = staged_until - {}"
                        " WHERE id = {}",
                        3600 * kSecond, idle));
  Open();
  EXPECT_EQ(CountRows(), "5");
  EXPECT_TRUE(absl::IsAborted(Stage(*store, idle, Runs(1))));
  EXPECT_TRUE(absl::IsAborted(Name(*store, idle)));
  ASSERT_TRUE(Name(*store, busy).ok());
  // As an import does if the answer to its last commit is lost.
  store->Discard(busy);
  Open();
  EXPECT_THAT(Texts(*store, "a"), ElementsAre("t"));
}

TEST_F(SharedStore, ADaemonThatStallsWithALockLosesIt) {
  const auto stalled = Open(), other = Open();
  std::latch locked(1), resume(1);
  const auto stall = [&](const Loaded&) {
    locked.count_down();
    resume.wait();
    return Change{.run = store::Run{"run", 1, 1}, .entries = {{.sequence = 1, .text = "late"}}};
  };
  EXPECT_TRUE(absl::IsUnavailable(Wait([&](Store::Done done) {
    stalled->Apply({{"owner", "a"}, "run"}, stall, std::move(done));
    locked.wait();
    EXPECT_TRUE(Append(*other, "a", "other").ok());
    resume.count_down();
  })));
  EXPECT_TRUE(Append(*stalled, "a", "again").ok());
  EXPECT_THAT(Texts(*other, "a"), ElementsAre("other", "again"));
}

TEST_F(SharedStore, HintsNameEveryLogOfALargeCommitAndOnlyInItsOwnSchema) {
  std::atomic<int> sessions = 0, persons = 0;
  const Stores other = postgres::Open({url_}).value();
  other.sessions->Listen([&](const Key& key, bool) { sessions += key.name.size() == 128; });
  other.persons->Listen([&](const Key& key, bool) { persons += !key.name.empty(); });
  const auto store = Open();
  for (int i = 0; i < 600; ++i) Append(*store, fmt::format("{:128}", i), "t", [](absl::Status) {});
  EXPECT_TRUE(Eventually([&] { return sessions == 600; }));
  EXPECT_EQ(persons, 0);
}

TEST_F(SharedStore, MigrationTakesTheMissingStepsOnceAndRefusesANewerFormat) {
  constexpr const char* kSteps[] = {"CREATE TABLE @.t(n int);", "INSERT INTO @.t VALUES(7);"};
  const auto migrate = [&](std::size_t steps) {
    postgres::Connection db;
    db.Open(url_, 0);
    return postgres::Migrate(db, "s", {kSteps, steps});
  };
  for (const std::size_t steps : {1, 2}) {
    std::array<std::jthread, 6> together;
    for (auto& thread : together) {
      thread = std::jthread([&] { EXPECT_EQ(migrate(steps), absl::OkStatus()); });
    }
  }
  EXPECT_THAT(migrate(1).ToString(), HasSubstr("the schema s has store format 2"));
  EXPECT_EQ(Sql(url_, "TABLE s.t"), "7");
}

TEST_F(SharedStore, ARoleNeedsOnlyToOwnTheSchemas) {
  Sql(url_,
      "CREATE ROLE modest LOGIN; CREATE SCHEMA present_sessions AUTHORIZATION modest;"
      "CREATE SCHEMA present_persons AUTHORIZATION modest;"
      "CREATE SCHEMA present_tokens AUTHORIZATION modest");
  EXPECT_TRUE(Append(*postgres::Open({url_ + "&user=modest"}).value().sessions, "a", "t").ok());
}

// Statistics from before the tables grew are the worst case for the planner.
TEST_F(SharedStore, NoCallReadsMoreThanItsShareOfALargeStore) {
  constexpr int kSize = 5000;
  LogId log = 0;
  auto store = Open();
  ASSERT_TRUE(Append(*store, "first", "t").ok());
  for (const char* table : {"logs", "runs", "entries", "parts", "receipts"}) {
    Sql(url_, fmt::format("ALTER TABLE present_sessions.{0} SET (autovacuum_enabled = off);"
                          "ANALYZE present_sessions.{0}",
                          table));
  }
  ASSERT_TRUE(Stage(*store, log, Runs(kSize)).ok() && Name(*store, log, kSize).ok());
  const auto rows_read = [&] {
    // A connection reports its counts as it ends.
    store = nullptr;
    EXPECT_TRUE(Eventually([&] {
      return Sql(url_,
                 "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                 " AND application_name = 'presentd'") == "0";
    }));
    return std::stoi(Sql(url_,
                         "SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) +"
                         " (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)"));
  };
  Sql(url_, fmt::format(
                "INSERT INTO present_sessions.logs(id, owner, name, update_time) SELECT n, 'owner',"
                " n::text::bytea, n * 1e8 FROM generate_series(1000, 1000 + {}) n",
                kSize));
  for (const char* statistics : {"SELECT", "ANALYZE"}) {
    Sql(url_, statistics);
    const int before = rows_read();
    store = Open();
    ASSERT_TRUE(Append(*store, "first", "t").ok());
    ASSERT_TRUE(Wait([&](Store::Done done) {
                  store->Apply(
                      {{"owner", "a"}, "4000", "c", "3000", true, true},
                      [](const Loaded&) { return Change{.title = "t"}; }, std::move(done));
                }).ok());
    ASSERT_TRUE(Wait([&](Store::Done done) { store->Trim(log, 3, std::move(done)); }).ok());
    const auto first_only = [](const auto&...) { return false; };
    ASSERT_TRUE(ReadAndWait(*store, [&](Snapshot& snapshot) {
                  EXPECT_TRUE(snapshot.FindLog({"owner", "4000"}) && snapshot.FindRun(log, "4000"));
                  snapshot.ScanLogs("owner", {}, first_only);
                  snapshot.ScanRunsByActivity(log, 4000, false, first_only);
                  snapshot.ScanRunsByActivity(log, kEnd, true, first_only);
                  snapshot.ScanRunsByStart(log, 4000, first_only);
                  snapshot.ScanOpenRuns("owner", {}, kEnd, first_only);
                  snapshot.ScanDueRuns(kEnd, first_only);
                  snapshot.ScanEntries({.log = log, .after = 2000}, first_only);
                  snapshot.ScanEntries({.log = log, .newest_first = true}, first_only);
                  snapshot.ScanAllText("owner", {}, first_only);
                  snapshot.ScanParts(log, 4000, 0, first_only);
                  snapshot.ScanReceipts(log, 4000, "", first_only);
                  return absl::OkStatus();
                }).ok());
    EXPECT_LT(rows_read() - before, kSize / 5)
        << statistics << "\n"
        << Sql(url_, "SELECT indexrelname, idx_tup_read FROM pg_stat_user_indexes");
  }
}

}  // namespace
}  // namespace present::store
