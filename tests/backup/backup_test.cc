// presentctl backup, presentd --check and presentd --restore.
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "absl/strings/str_replace.h"
#include "daemon/run/entries.h"
#include "daemon/store/sqlite_connection.h"
#include "daemon/store/sqlite_store.h"
#include "daemon/store/wait.h"
#include "present/v1/admin.pb.h"
#include "present/v1/person.pb.h"
#include "tests/e2e/calls.h"

namespace present::e2e {
namespace {

namespace fs = std::filesystem;
using harness::Exit;
using testing::AllOf;
using testing::ElementsAre;

MATCHER_P2(Ends, status, text, "") {
  *result_listener << "status " << arg.status << ", output: " << arg.out << arg.err;
  return arg.status == status && (arg.out + arg.err).find(text) != std::string::npos;
}

Exit Tool(std::vector<std::string> argv) {
  argv[0] = harness::BuildPath("bin") / argv[0];
  return harness::Run(
      {std::move(argv),
       {{"PRESENTD_LISTEN", "127.0.0.1:0"}, {"PRESENTD_HTTP_LISTEN", "127.0.0.1:0"}}});
}

Exit Check(const fs::path& folder) { return Tool({"presentd", "--check", folder}); }

std::vector<std::string> Names(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& file : fs::directory_iterator(folder)) names.push_back(file.path().filename());
  std::ranges::sort(names);
  return names;
}

std::map<std::string, std::size_t> Fingerprints(const fs::path& folder) {
  std::map<std::string, std::size_t> files;
  for (const std::string& name : Names(folder)) {
    const fs::path path = folder / name;
    files[name] = fs::is_regular_file(path) ? std::hash<std::string>()(harness::ReadFile(path)) : 0;
  }
  return files;
}

class BackupTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(StartTurn(client_).ok());
    ASSERT_EQ(Publish("before"), 2);
  }

  std::int64_t Publish(const std::string& id) const {
    return client_.Call<v1::PublishResponse>(Publication(id)).value().sequence();
  }
  Exit BackUp() const { return Tool({"presentctl", "--data-dir", dir_, "backup", backup_}); }
  Exit Restore(const fs::path& dir) const {
    return Tool({"presentd", "--restore", backup_, "--data-dir", dir});
  }

  harness::TempDir temp_;
  // These characters mean something in a URI.
  const fs::path backup_ = temp_.path() / "back up?%41#", fresh_ = temp_.path() / "fresh";
  const fs::path dir_ = temp_.path() / "data?%41#";
  Daemon daemon_{{.data_dir = dir_}};
  const Client client_ = daemon_.Connect();
};

TEST_F(BackupTest, ABackupUnderLoadRestoresEveryEntryAcknowledgedBeforeItBegan) {
  constexpr int kWriters = 6;
  const auto turn = [](int writer) { return fmt::format("sessions/{}/turns/t", writer); };
  const auto episode = [](int number) { return fmt::format("persons/p/episodes/{}", number); };
  const auto publication = [&](int writer, int number) {
    return Publication(std::to_string(number),
                       fmt::format(R"({{"type":"markdown","text":"{:x<6000}"}})", number),
                       turn(writer));
  };
  std::array<std::atomic<int>, kWriters> published{};
  std::atomic<int> episodes = 0;
  std::vector<std::jthread> load;
  load.reserve(kWriters + 1);
  for (int writer = 0; writer < kWriters; ++writer) {
    load.emplace_back([&, writer](const std::stop_token& stop) {
      ASSERT_TRUE(StartTurn(client_, turn(writer)).ok());
      for (std::atomic<int>& count = published[writer]; !stop.stop_requested(); ++count) {
        ASSERT_TRUE(client_.Call<v1::PublishResponse>(publication(writer, count))->accepted());
      }
    });
  }
  load.emplace_back([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++episodes) {
      v1::StartEpisodeRequest start;
      start.set_episode(episode(episodes));
      start.set_worker("w");
      ASSERT_TRUE(client_.Call<v1::StartEpisodeResponse>(start).ok());
      v1::CancelEpisodeRequest cancel;
      cancel.set_episode(start.episode());
      ASSERT_TRUE(client_.Call<v1::CancelEpisodeResponse>(cancel).ok());
    }
  });
  ASSERT_TRUE(harness::Eventually([&] {
    return episodes > 5 && std::ranges::all_of(published, [](int count) { return count > 100; });
  }));

  const std::vector<int> acknowledged(published.begin(), published.end());
  const int acknowledged_episodes = episodes;
  ASSERT_THAT(Tool({"presentctl", "--address", daemon_.address(), "--token-file",
                    dir_ / "admin.token", "backup", backup_}),
              Ends(0, "Backed up"));
  EXPECT_THAT(Check(dir_), Ends(0, "sessions.db: ok, 7 logs"));
  ASSERT_TRUE(harness::Eventually([&] { return published[0] > acknowledged[0] + 10; }));
  load.clear();

  ASSERT_THAT(Restore(fresh_), Ends(0, "later deletions are undone"));
  const Daemon restored({.data_dir = fresh_});
  const Client client = restored.Connect();
  const auto expect_prefix = [&](const std::string& name, int at_least) {
    const std::vector<v1::Entry> kept = Entries(client, name), all = Entries(client_, name);
    ASSERT_GE(kept.size(), at_least) << name;
    for (std::size_t i = 0; i < kept.size(); ++i) {
      ASSERT_EQ(kept[i].SerializeAsString(), all.at(i).SerializeAsString()) << name << i;
    }
  };
  for (int writer = 0; writer < kWriters; ++writer) {
    expect_prefix(turn(writer), 1 + acknowledged[writer]);
    EXPECT_TRUE(client.Call<v1::PublishResponse>(publication(writer, acknowledged[writer] - 1))
                    ->duplicate());
  }
  expect_prefix("persons/p", 2 * acknowledged_episodes);
}

TEST_F(BackupTest, ABackupIsPrivateHoldsNoSecretAndOverwritesNothing) {
  const std::vector<std::string> before = Names(dir_);
  ASSERT_THAT(BackUp(), Ends(0, "Backed up"));
  EXPECT_EQ(Names(dir_), before);
  EXPECT_THAT(Names(backup_), ElementsAre("SHA256SUMS", "persons.db", "sessions.db", "tokens.db"));
  EXPECT_EQ(fs::status(backup_).permissions(), fs::perms::owner_all);
  for (const std::string& name : Names(backup_)) {
    EXPECT_THAT(harness::ReadFile(backup_ / name), Not(HasSubstr(daemon_.token())));
  }
  EXPECT_THAT(harness::Run({{"env", "-C", backup_, "sha256sum", "--strict", "-c", "SHA256SUMS"}}),
              Ends(0, "sessions.db: OK"));

  const auto first = Fingerprints(backup_);
  Publish("after");
  EXPECT_THAT(BackUp(), Ends(1, "exists; give a new or empty folder"));
  EXPECT_THAT(Tool({"presentd", "--data-dir", backup_}), Ends(1, "is a backup"));
  EXPECT_THAT(Restore(backup_), Ends(1, "is a backup"));
  EXPECT_EQ(Fingerprints(backup_), first);
}

TEST_F(BackupTest, ARefusedBackupLeavesNoFolder) {
  EXPECT_THAT(Tool({"presentctl", "--address", daemon_.address(), "backup", backup_}),
              Ends(1, "token"));
  EXPECT_FALSE(fs::exists(backup_));
}

TEST_F(BackupTest, ARestoreDropsTheTokensUnlessAskedToKeepThem) {
  v1::CreateTokenRequest create;
  create.set_role(v1::ROLE_READER);
  create.set_whole_owner(true);
  const std::string secret = client_.Call<v1::CreateTokenResponse>(create).value().secret();
  const std::string admin = daemon_.token();
  const auto status_of_secret = [&] {
    daemon_.Restart();
    return Client::Connect({.address = daemon_.address(), .token = secret})
        ->Call<v1::GetCallerResponse>(v1::GetCallerRequest())
        .status()
        .code();
  };
  ASSERT_THAT(BackUp(), Ends(0, "Backed up"));
  daemon_.Stop();
  ASSERT_THAT(Restore(dir_), Ends(0, "tokens were dropped"));
  EXPECT_THAT(Check(dir_), Ends(0, "sessions.db: ok"));
  EXPECT_EQ(status_of_secret(), absl::StatusCode::kUnauthenticated);
  daemon_.Stop();
  ASSERT_THAT(Tool({"presentd", "--restore", backup_, "--data-dir", dir_, "--keep-tokens"}),
              Ends(0, "revoke those again"));
  EXPECT_EQ(status_of_secret(), absl::StatusCode::kOk);
  EXPECT_EQ(daemon_.token(), admin);
}

TEST_F(BackupTest, ARestoreKeepsWhatItReplacesAndRefusesLaterCursors) {
  ASSERT_THAT(BackUp(), Ends(0, "Backed up"));
  ASSERT_EQ(Publish("after"), 3);
  v1::ListEntriesRequest resume;
  resume.set_parent("sessions/s");
  resume.set_after_cursor(Entries(client_).back().cursor());
  EXPECT_THAT(Restore(dir_), Ends(1, "already running"));
  // The last entry is now only in the WAL.
  daemon_.Kill();
  const Exit restored = Restore(dir_);
  const std::vector<std::string> names = Names(dir_);
  const auto aside =
      std::ranges::find_if(names, [](const auto& name) { return name.starts_with("replaced-"); });
  ASSERT_NE(aside, names.end());
  EXPECT_THAT(restored, Ends(0, (dir_ / *aside).string()));
  EXPECT_EQ(Entries(Daemon({.data_dir = dir_ / *aside}).Connect()).size(), 3);

  daemon_.Restart();
  EXPECT_EQ(Publish("another"), 3);
  EXPECT_TRUE(absl::IsOutOfRange(client_.Call<v1::ListEntriesResponse>(resume).status()));
}

TEST_F(BackupTest, ADamagedBackupFailsTheCheckAndRestoresNothing) {
  ASSERT_THAT(BackUp(), Ends(0, "Backed up"));
  daemon_.Stop();
  const auto untouched = Fingerprints(dir_);
  const auto damaged = [&](const char* name, auto damage, const char* message) {
    const std::string whole = harness::ReadFile(backup_ / name);
    const std::optional<std::string> text = damage(whole);
    text ? harness::WriteFile(backup_ / name, *text) : void(fs::remove(backup_ / name));
    EXPECT_THAT(Check(backup_), Ends(1, message)) << name;
    EXPECT_THAT(Restore(dir_), Ends(1, message)) << name;
    EXPECT_EQ(Fingerprints(dir_), untouched);
    harness::WriteFile(backup_ / name, whole);
  };
  const auto halve = [](const std::string& text) { return text.substr(0, text.size() / 2); };
  const auto remove = [](const std::string&) { return std::nullopt; };
  const auto flip = [](std::string text) {
    text.back() ^= 1;
    return text;
  };
  damaged("sessions.db", halve, "sessions.db: it does not match SHA256SUMS");
  damaged("tokens.db", flip, "tokens.db: it does not match SHA256SUMS");
  damaged("persons.db", remove, "No such file");
  damaged("SHA256SUMS", halve, "SHA256SUMS is damaged");
  damaged("SHA256SUMS", remove, "a whole backup");

  const std::string sums = harness::ReadFile(backup_ / "SHA256SUMS");
  harness::WriteFile(backup_ / "SHA256SUMS",
                     "\xEF\xBB\xBF" + absl::StrReplaceAll(sums, {{"\n", "\r\n"}}));
  EXPECT_THAT(Check(backup_), Ends(0, "sessions.db: ok, 1 log, 2 entries"));
}

TEST_F(BackupTest, AHalfRestoredFolderIsNotServedUntilTheRestoreIsRunAgain) {
  ASSERT_THAT(BackUp(), Ends(0, "Backed up"));
  daemon_.Stop();
  harness::WriteFile(dir_ / "restore.unfinished", "");
  harness::WriteFile(dir_ / "restore.tmp/sessions.db", "left over");
  fs::remove(dir_ / "sessions.db");
  EXPECT_THAT(Tool({"presentd", "--data-dir", dir_}), Ends(1, "cut short; run it again"));
  ASSERT_THAT(Restore(dir_), Ends(0, "Restored"));
  daemon_.Restart();
  EXPECT_EQ(Entries(client_).size(), 2);
}

TEST_F(BackupTest, RootRestoresAsTheOwnerOfTheFolder) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  constexpr uid_t kNobody = 65534;
  ASSERT_THAT(BackUp(), Ends(0, "Backed up"));
  fs::permissions(temp_.path(), fs::perms::others_exec, fs::perm_options::add);
  fs::create_directory(fresh_);
  ASSERT_EQ(chown(fresh_.c_str(), kNobody, kNobody), 0);
  ASSERT_THAT(Restore(fresh_), Ends(0, "Restored"));
  EXPECT_THAT(Names(fresh_), ElementsAre("persons.db", "presentd.lock", "sessions.db"));
  for (const std::string& name : Names(fresh_)) {
    struct stat about = {};
    ASSERT_EQ(stat((fresh_ / name).c_str(), &about), 0);
    EXPECT_EQ(about.st_uid, kNobody) << name;
    EXPECT_EQ(about.st_mode & 0777, 0600) << name;
  }
}

TEST_F(BackupTest, TheCheckSeesTheWalAndChangesNothing) {
  const auto expect_unchanged = [](const fs::path& folder) {
    const auto before = Fingerprints(folder);
    EXPECT_THAT(Check(folder), Ends(0, "sessions.db: ok, 1 log, 2 entries"));
    EXPECT_EQ(Fingerprints(folder), before);
  };
  ASSERT_THAT(BackUp(), Ends(0, "Backed up"));
  expect_unchanged(backup_);
  daemon_.Kill();
  ASSERT_GT(fs::file_size(dir_ / "sessions.db-wal"), 0);
  expect_unchanged(dir_);
  daemon_.Restart();
  daemon_.Stop();
  expect_unchanged(dir_);
  EXPECT_THAT(Check(temp_.path()), Ends(1, "is neither"));
  EXPECT_THAT(Check(fresh_), Ends(1, "No such file"));
}

TEST_F(BackupTest, TheCheckPassesImportedAndTrimmedLogs) {
  v1::EndTurnRequest end;
  end.set_turn(kTurn);
  end.set_outcome(v1::OUTCOME_COMPLETED);
  ASSERT_TRUE(client_.Call<v1::EndTurnResponse>(end).ok());
  ASSERT_TRUE(StartTurn(client_, "sessions/s/turns/open").ok());
  daemon_.Restart({"--session-retention", "1ms"});
  ASSERT_TRUE(harness::Eventually([&] { return Entries(client_).size() == 1; }));
  ASSERT_THAT(Tool({"presentctl", "--data-dir", dir_, "export", "sessions/s", fresh_}),
              Ends(0, ""));
  ASSERT_THAT(Tool({"presentctl", "--data-dir", dir_, "import", fresh_, "--as", "sessions/copy"}),
              Ends(0, ""));
  EXPECT_THAT(Check(dir_), Ends(0, "sessions.db: ok, 2 logs, 2 entries"));
}

// Adds sessions/rows, whose second entry has two parts.
void AddParts(const fs::path& file) {
  const auto logs = store::OpenSqlite(file, [] { return store::Micros{1}; }).value();
  const auto rule = [](const store::Loaded&) {
    store::Change change{.run = store::Run{.name = "t"},
                         .entries = {run::StartEntry("", {}), run::DataEntry("{}", "rows", true)},
                         .parts = {{2, 0, {}, "[1]"}, {2, 1, {}, "[2]"}}};
    for (int i = 0; i < 2; ++i) {
      run::Place(change.entries[i], *change.run, i + 1, 1);
      change.parts[i].checksum = run::ChecksumOf(change.parts[i]);
    }
    return change;
  };
  ASSERT_TRUE(store::Wait([&](store::Store::Done done) {
                logs->Apply({.log = {"acme", "rows"}, .run = "t"}, rule, std::move(done));
              }).ok());
}

TEST_F(BackupTest, TheCheckNamesEachKindOfDamageAndQuotesNoContent) {
  for (int i = 0; i < 30; ++i) Publish(fmt::format("secret{}", i));
  daemon_.Stop();
  const fs::path file = dir_ / "sessions.db";
  AddParts(file);
  ASSERT_THAT(Check(dir_), Ends(0, "sessions.db: ok, 2 logs, 34 entries"));
  const std::string whole = harness::ReadFile(file);

  for (const auto& [sql, message] : std::vector<std::pair<std::string, std::string>>{
           {"UPDATE entries SET json = upper(json) WHERE sequence = 3",
            "sessions/s of owner default: entry 3 does not match its checksum"},
           {"UPDATE entries SET time = time + 1", "and 14 more"},
           {"DELETE FROM keys WHERE space < 2 AND number = 4", "entry 4 is missing"},
           {"DELETE FROM keys WHERE space < 2 AND number > 29", "entries 30 to 32 are missing"},
           {"UPDATE heads SET head = 31 WHERE head = 32", "entry 32 is out of place"},
           {"DELETE FROM entries WHERE sequence = 5", "malformed"},
           {"DELETE FROM runs", "the run of entry 1 is missing"},
           {"DELETE FROM heads", "its head is missing"},
           {"UPDATE parts SET json = '[3]' WHERE first = 1", "the rows of entry 2 from 1 on"},
           {"DELETE FROM parts WHERE first = 1", "sessions/rows of owner acme: it has"},
           {"PRAGMA writable_schema = ON;"
            "UPDATE sqlite_schema SET sql = replace(sql, 'time)', 'kind)')"
            " WHERE name = 'entries_by_time'",
            "SQLite: row 1 missing from index"},
           {"PRAGMA user_version = 99", "store format 99"},
           {"PRAGMA application_id = 1", "not a presentd store"}}) {
    {
      const store::Files files(nullptr);
      store::Connection db(file, files.name(), store::Connection::Access::kReadWrite);
      db.Script(sql);
      ASSERT_TRUE(db.Finish().ok()) << sql;
    }
    const Exit exit = Check(dir_);
    EXPECT_THAT(exit, Ends(1, message)) << sql;
    EXPECT_THAT(exit.out, AllOf(HasSubstr("persons.db: ok"), Not(HasSubstr("secret"))));
    harness::WriteFile(file, whole);
  }
  for (const std::string& text : {whole.substr(0, whole.size() / 2), std::string("x"), {}}) {
    harness::WriteFile(file, text);
    EXPECT_THAT(Check(dir_), Ends(1, "did not pass"));
  }
}

}  // namespace
}  // namespace present::e2e
