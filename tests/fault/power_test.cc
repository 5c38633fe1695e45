// Power is cut before every sync of a workload, and what is left must keep the promises.
#include <sqlite3.h>

#include <latch>
#include <mutex>
#include <random>

#include "daemon/preview/board.h"
#include "daemon/replay/excerpt.h"
#include "daemon/store/sqlite_store.h"
#include "daemon/store/wait.h"
#include "present/v1/replay.pb.h"
#include "tests/fault/history.h"
#include "tests/rig/rig.h"

namespace present::fault {
namespace {

namespace fs = std::filesystem;
using Random = std::mt19937;

constexpr char kFile[] = "sessions.db";

store::Micros Now() { return 1; }

// Calls `on_sync` in place of each sync. The real disk is never waited for.
store::FileWrapper Intercepting(std::function<void(const fs::path&)> on_sync) {
  struct File final : store::File {
    int Write(std::string_view bytes, std::int64_t offset) override {
      return real->Write(bytes, offset);
    }
    int Sync(int) override {
      on_sync();
      return SQLITE_OK;
    }
    std::unique_ptr<store::File> real;
    std::function<void()> on_sync;
  };
  return [on_sync](const std::string& path, std::unique_ptr<store::File> real) {
    auto file = std::make_unique<File>();
    file->real = std::move(real);
    file->on_sync = [on_sync, path] { on_sync(path); };
    return file;
  };
}

// What a disk may hold of a file that was `synced` and has been `written` since. Of the sectors
// that differ, `kept` in a hundred are new and the others old, or noise if the file has grown over
// them.
std::string AfterPowerLoss(const std::string& synced, const std::string& written, unsigned kept,
                           Random& random) {
  constexpr std::size_t kSector = 512;
  const auto keeps = [&] { return random() % 100 < kept; };
  std::string left = synced;
  left.resize(keeps() ? written.size() : synced.size(), static_cast<char>(random()));
  for (std::size_t at = 0; at < std::min(left.size(), written.size()); at += kSector) {
    const std::size_t size = std::min({kSector, left.size() - at, written.size() - at});
    if (keeps()) left.replace(at, size, written, at, size);
  }
  return left;
}

std::string IntegrityOf(const fs::path& file) {
  std::string verdict;
  sqlite3* db = nullptr;
  const store::Files files(nullptr);
  sqlite3_open_v2(file.c_str(), &db, SQLITE_OPEN_READONLY, files.name());
  const auto add = [](void* out, int, char** row, char**) {
    *static_cast<std::string*>(out) += row[0];
    return 0;
  };
  sqlite3_exec(db, "PRAGMA integrity_check", add, &verdict, nullptr);
  sqlite3_close(db);
  return verdict;
}

class PowerTrial {
 public:
  PowerTrial(unsigned seed, bool syncs) : random_(seed), disk_random_(seed), syncs_(syncs) {}

  // Bursts of writes that share commits, with deletions, which checkpoint, and restarts.
  void Run() {
    for (int life = 0; life < 2; ++life) {
      const auto store =
          store::OpenSqlite(dir_.path() / kFile, Now, Intercepting([this](auto& p) { OnSync(p); }))
              .value();
      const auto drafts = std::make_shared<preview::Board>(run::Stores{*store, *store});
      session::Service sessions(*store, *catalog_, *drafts);
      for (int burst = 0; burst < 10; ++burst) {
        Burst(sessions);
        if (random_() % 4 == 0) Delete(sessions);
      }
    }
  }

  int losses() const { return losses_; }
  const Faults& faults() const { return faults_; }

 private:
  template <class Reply>
  run::Done<Reply> Recording(Write write, std::latch& answered) {
    const std::lock_guard lock(mutex_);
    history_.writes.push_back(std::move(write));
    return [this, &answered, index = history_.writes.size() - 1](absl::StatusOr<Reply> reply) {
      EXPECT_TRUE(reply.ok()) << reply.status();
      const std::lock_guard guard(mutex_);
      if (reply.ok()) history_.writes[index].attempts.push_back({.sequence = reply->sequence()});
      answered.count_down();
    };
  }

  std::string NewText() { return std::to_string(++count_) + std::string(random_() % 6000, 'x'); }

  void Burst(session::Service& sessions) {
    const int turns = static_cast<int>(1 + random_() % 3);
    std::latch answered(2 * turns);
    for (int i = 0; i < turns; ++i) {
      const Log log{caller_.owner, fmt::format("sessions/{}", oldest_ + random_() % 3)};
      v1::StartTurnRequest start;
      start.set_turn(fmt::format("{}/turns/{}", log.name, count_));
      start.set_user_text(NewText());
      sessions.StartTurn(
          caller_, start,
          Recording<v1::StartTurnResponse>({log, start.turn(), {start.user_text()}}, answered));
      v1::AppendWorkRequest work;
      work.set_turn(start.turn());
      work.set_request_id("work");
      Write write{log, start.turn()};
      for (int step = 0; step < 3; ++step) {
        work.add_steps()->set_error(write.texts.emplace_back(NewText()));
      }
      sessions.AppendWork(caller_, work, Recording<v1::AppendWorkResponse>(write, answered));
    }
    answered.wait();
  }

  void Delete(session::Service& sessions) {
    const Log log{caller_.owner, fmt::format("sessions/{}", oldest_++)};
    v1::DeleteSessionRequest request;
    request.set_name(log.name);
    {
      // Until it is acknowledged, the log may be there or not.
      const std::lock_guard lock(mutex_);
      std::erase_if(history_.writes, [&](const Write& write) { return write.log == log; });
    }
    rig::Await<v1::DeleteSessionResponse>([&](auto done) {
      sessions.DeleteSession(caller_, request, done);
    }).value();
    const std::lock_guard lock(mutex_);
    history_.deleted.insert(log);
  }

  void OnSync(const fs::path& path) {
    for (const unsigned kept : {0, 50, 97}) LosePower(kept);
    if (syncs_) synced_[path.filename()] = harness::ReadFile(path);
  }

  void LosePower(unsigned kept) {
    ++losses_;
    const harness::TempDir rebooted;
    for (const auto& file : fs::directory_iterator(dir_.path())) {
      const fs::path name = file.path().filename();
      if (name.string().ends_with("-shm")) continue;
      // A new database has one for a moment. SQLite syncs it first, but not through our layer.
      if (name.string().ends_with("-journal")) synced_[name] = harness::ReadFile(file);
      const std::string left =
          AfterPowerLoss(synced_[name], harness::ReadFile(file), kept, disk_random_);
      harness::WriteFile(rebooted.path() / name, left);
    }
    History history = [this] {
      const std::lock_guard lock(mutex_);
      return history_;
    }();
    const absl::Status status = ReadEverything(rebooted.path() / kFile, history);
    if (!status.ok())
      return faults_.push_back(fmt::format("loss {}: {}", losses_, status.ToString()));
    for (const auto check : std::span(kChecks).first(3)) {
      std::ranges::move(check(history), std::back_inserter(faults_));
    }
    const std::string integrity = IntegrityOf(rebooted.path() / kFile);
    if (integrity != "ok") faults_.push_back("damaged: " + integrity);
  }

  absl::Status ReadEverything(const fs::path& file, History& history) const {
    const auto store = store::OpenSqlite(file, Now, Intercepting([](const fs::path&) {}));
    if (!store.ok()) return store.status();
    return store::ReadAndWait(**store, [&](store::Snapshot& snapshot) {
      snapshot.ScanLogs(caller_.owner, {}, [&](const store::Log& log) {
        const run::Name name{&run::kSessions, log.key};
        replay::Excerpt excerpt(name, true);
        snapshot.ScanEntries({.log = log.id}, [&](const store::Entry& entry) {
          excerpt.Add(entry);
          return true;
        });
        v1::ListEntriesResponse all;
        EXPECT_TRUE(all.ParseFromString(*excerpt.Finish(all)));
        history.replay[{caller_.owner, name.ToString()}].assign(all.entries().begin(),
                                                                all.entries().end());
        return true;
      });
      return absl::OkStatus();
    });
  }

  const run::Caller caller_;
  const std::unique_ptr<contract::Catalog> catalog_ =
      contract::Catalog::Load({.folders = {harness::BuildPath("lib/presentd/plugins")}}).value();
  harness::TempDir dir_;
  Random random_;
  int count_ = 0;
  unsigned oldest_ = 0;

  std::mutex mutex_;
  History history_;

  // Only the thread that syncs uses these.
  Random disk_random_;
  const bool syncs_;
  std::map<fs::path, std::string> synced_;
  int losses_ = 0;
  Faults faults_;
};

TEST(PowerLoss, NothingAcknowledgedIsLostOrDoubledAtAnySync) {
  int losses = 0;
  for (unsigned seed = 1; losses < (IsSoak() ? 3000 : 200); ++seed) {
    PowerTrial trial(seed, true);
    trial.Run();
    ASSERT_THAT(trial.faults(), testing::IsEmpty()) << "seed " << seed;
    losses += trial.losses();
  }
  fmt::print("{} power losses\n", losses);
}

TEST(PowerLoss, TheSameTrialLosesWritesWhenSyncsDoNothing) {
  PowerTrial trial(1, false);
  trial.Run();
  EXPECT_THAT(trial.faults(), testing::Contains(testing::StartsWith("lost")));
}

}  // namespace
}  // namespace present::fault
