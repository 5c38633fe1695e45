#include <sqlite3.h>

#include <atomic>
#include <latch>

#include "tests/store/fixture.h"

namespace present::store {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A disk that can fail, and that keeps in another folder what a power cut would leave.
struct Disk {
  class DiskFile final : public File {
   public:
    DiskFile(Disk& disk, std::filesystem::path path, std::unique_ptr<File> real)
        : disk_(disk), path_(std::move(path)), real_(std::move(real)) {}

    int Write(std::string_view bytes, std::int64_t offset) override {
      const int fault = disk_.write_fault;
      return fault != 0 ? fault : real_->Write(bytes, offset);
    }

    int Sync(int flags) override {
      ++disk_.syncs;
      if (disk_.on_sync) disk_.on_sync();
      if (disk_.sync_fails) return SQLITE_IOERR_FSYNC;
      if (disk_.lies) return SQLITE_OK;
      harness::WriteFile(disk_.platter.path() / path_.filename(), harness::ReadFile(path_));
      return real_->Sync(flags);
    }

   private:
    Disk& disk_;
    std::filesystem::path path_;
    std::unique_ptr<File> real_;
  };

  FileWrapper Wrapper() {
    return [this](const std::string& path, std::unique_ptr<File> real) {
      return std::make_unique<DiskFile>(*this, path, std::move(real));
    };
  }

  // Copies what has been synced so far.
  std::filesystem::path AfterPowerCut(const harness::TempDir& into) const {
    std::filesystem::copy(platter.path(), into.path());
    return into.path() / "logs.db";
  }

  harness::TempDir platter;
  std::atomic<int> write_fault = 0;
  std::atomic<bool> sync_fails = false;
  std::atomic<bool> lies = false;
  std::atomic<int> syncs = 0;
  std::function<void()> on_sync;
};

TEST_F(StoreTest, EveryAcknowledgedWriteSurvivesAPowerCut) {
  Disk disk;
  const auto store = Open(File(), disk.Wrapper());
  std::vector<std::string> acknowledged;
  for (int i = 0; i < 12; ++i) {
    acknowledged.push_back(std::string(i * 3000, 'x') + std::to_string(i));
    ASSERT_TRUE(Append(*store, "a", acknowledged.back()).ok());
    const harness::TempDir rebooted;
    EXPECT_EQ(Texts(*Open(disk.AfterPowerCut(rebooted)), "a"), acknowledged);
  }
}

// Shows that the test above can fail.
TEST_F(StoreTest, APowerCutLosesWhatADiskOnlyClaimedToSync) {
  Disk disk;
  const auto store = Open(File(), disk.Wrapper());
  ASSERT_TRUE(Append(*store, "a", "synced").ok());
  disk.lies = true;
  ASSERT_TRUE(Append(*store, "a", "lost").ok());
  const harness::TempDir rebooted;
  EXPECT_THAT(Texts(*Open(disk.AfterPowerCut(rebooted)), "a"), ElementsAre("synced"));
}

TEST_F(StoreTest, OpeningSyncsWhatAKilledDaemonLeftUnsynced) {
  Disk first;
  const auto killed = Open(File(), first.Wrapper());
  first.lies = true;
  ASSERT_TRUE(Append(*killed, "a", "in the page cache").ok());
  const harness::TempDir restarted;
  std::filesystem::copy(dir_.path(), restarted.path());

  Disk second;
  const auto store = Open(restarted.path() / "logs.db", second.Wrapper());
  const harness::TempDir rebooted;
  EXPECT_THAT(Texts(*Open(second.AfterPowerCut(rebooted)), "a"), ElementsAre("in the page cache"));
}

TEST_F(StoreTest, WritesThatArriveDuringASyncStayUnseenAndShareTheNext) {
  Disk disk;
  const auto store = Open(File(), disk.Wrapper());
  ASSERT_TRUE(Append(*store, "other", "starts the WAL").ok());
  std::atomic<int> notified = 0;
  store->Listen([&](const Key&, bool) { ++notified; });
  std::latch syncing(1), resume(1), written(101);
  disk.syncs = 0;
  disk.on_sync = [&] {
    if (disk.syncs == 1) syncing.count_down();
    resume.wait();
  };
  const auto count = [&](absl::Status status) {
    EXPECT_TRUE(status.ok());
    written.count_down();
  };
  Append(*store, "a", "first", count);
  syncing.wait();
  for (int i = 0; i < 100; ++i) Append(*store, "a", "more", count);
  EXPECT_THAT(Texts(*store, "a"), IsEmpty());
  EXPECT_EQ(notified, 0);
  resume.count_down();
  written.wait();
  EXPECT_EQ(disk.syncs, 2);
  EXPECT_EQ(Texts(*store, "a").size(), 101);
  disk.on_sync = nullptr;
}

TEST_F(StoreTest, AFailedWriteIsAnErrorAndLeavesNoGap) {
  Disk disk;
  const auto store = Open(File(), disk.Wrapper());
  ASSERT_TRUE(Append(*store, "a", "before").ok());
  disk.write_fault = SQLITE_FULL;
  EXPECT_TRUE(absl::IsResourceExhausted(Append(*store, "a", "disk full")));
  disk.write_fault = SQLITE_IOERR_WRITE;
  EXPECT_TRUE(absl::IsUnavailable(Append(*store, "a", "bad sector")));
  disk.write_fault = SQLITE_READONLY;
  EXPECT_TRUE(absl::IsUnavailable(Append(*store, "a", "read-only")));
  EXPECT_THAT(Texts(*store, "a"), ElementsAre("before"));
  disk.write_fault = 0;
  EXPECT_TRUE(store->Health().ok());
  ASSERT_TRUE(Append(*store, "a", "after").ok());
  EXPECT_THAT(Texts(*store, "a"), ElementsAre("before", "after"));
  const harness::TempDir rebooted;
  EXPECT_THAT(Texts(*Open(disk.AfterPowerCut(rebooted)), "a"), ElementsAre("before", "after"));
}

TEST_F(StoreTest, AFailedSyncStopsWritesButNotReads) {
  Disk disk;
  const auto store = Open(File(), disk.Wrapper());
  ASSERT_TRUE(Append(*store, "a", "before").ok());
  disk.sync_fails = true;
  EXPECT_TRUE(absl::IsUnavailable(Append(*store, "a", "not synced")));
  disk.sync_fails = false;
  EXPECT_THAT(Append(*store, "a", "later").ToString(), HasSubstr("a sync failed"));
  EXPECT_FALSE(store->Health().ok());
  EXPECT_THAT(Texts(*store, "a"), ElementsAre("before"));
}

TEST_F(StoreTest, DamageToAnyPageIsReportedAndNeverServed) {
  std::vector<std::string> texts;
  {
    const auto store = Open(File());
    for (int i = 0; i < 8; ++i) {
      ASSERT_TRUE(Append(*store, "a", texts.emplace_back(i * 4000 + 1, 'x')).ok());
    }
  }
  const std::string whole = harness::ReadFile(File());
  std::vector<std::string> damaged{whole.substr(0, whole.size() - 100),
                                   whole.substr(0, whole.size() / 2)};
  for (std::size_t page = 0; page < whole.size(); page += kPageSize) {
    damaged.emplace_back(whole)[page + kPageSize - 20] ^= 1;
    damaged.emplace_back(whole).replace(page, kPageSize, kPageSize, '\0');
  }
  std::size_t reported = 0;
  for (const std::string& bytes : damaged) {
    const harness::TempDir copy;
    harness::WriteFile(copy.path() / "logs.db", bytes);
    const auto store = OpenSqlite(copy.path() / "logs.db", nullptr);
    std::vector<std::string> read;
    const auto read_all = [&](Snapshot& snapshot) {
      const Log log = snapshot.FindLog({"owner", "a"}).value_or(Log());
      snapshot.ScanEntries({.log = log.id}, [&](const Entry& entry) {
        read.push_back(entry.text);
        return true;
      });
      return absl::OkStatus();
    };
    const absl::Status status = store.ok() ? ReadAndWait(**store, read_all) : store.status();
    EXPECT_TRUE(status.ok() ? read == texts : absl::IsDataLoss(status)) << status;
    reported += status.ok() ? 0 : 1;
    EXPECT_TRUE(harness::ReadFile(copy.path() / "logs.db") == bytes);
  }
  EXPECT_GT(reported, damaged.size() / 2);
}

void Alter(const std::filesystem::path& file, const char* sql) {
  sqlite3* db = nullptr;
  const Files files(nullptr);
  sqlite3_open_v2(file.c_str(), &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, files.name());
  EXPECT_EQ(sqlite3_exec(db, sql, nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(db);
}

TEST_F(StoreTest, ANewerFormatIsRefusedAndLeftAsItIs) {
  ASSERT_TRUE(Append(*Open(File()), "a", "text").ok());
  Alter(File(), "PRAGMA user_version = 2");
  const std::string before = harness::ReadFile(File());
  const std::string error = OpenSqlite(File(), nullptr).status().ToString();
  EXPECT_THAT(error, HasSubstr(File().string()));
  EXPECT_THAT(error, HasSubstr("store format 2"));
  EXPECT_EQ(harness::ReadFile(File()), before);
}

TEST_F(StoreTest, AFileOfAnotherProgramIsRefused) {
  Alter(File(), "CREATE TABLE theirs(x)");
  EXPECT_THAT(OpenSqlite(File(), nullptr).status().ToString(), HasSubstr("not a presentd store"));
  harness::WriteFile(File(), std::string(5000, 'x'));
  EXPECT_THAT(OpenSqlite(File(), nullptr).status().ToString(), HasSubstr("not a database"));
}

}  // namespace
}  // namespace present::store
