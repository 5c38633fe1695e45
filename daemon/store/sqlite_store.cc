#include "daemon/store/sqlite_store.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <deque>

#include "daemon/store/pending.h"
#include "daemon/store/sqlite_schema.h"
#include "daemon/store/sqlite_snapshot.h"
#include "daemon/store/sqlite_tables.h"
#include "daemon/store/sqlite_writer.h"
#include "daemon/store/workers.h"

namespace present::store {
namespace {

constexpr std::size_t kReaders = 3;

class SqliteStore final : public Store {
 public:
  SqliteStore(const std::filesystem::path& file, Clock clock, FileWrapper wrap)
      : file_(file),
        clock_(std::move(clock)),
        files_(std::move(wrap)),
        db_(file, files_.name(), Connection::Access::kReadWrite) {}

  ~SqliteStore() override { pending_.Wait(); }

  absl::Status Open(CommitListener on_commit) {
    if (absl::Status status = PrepareForWriting(db_, kLogFormat); !status.ok()) return status;
    garbage_ = tables::UnnamedLogs(db_);
    if (absl::Status status = db_.Finish(); !status.ok()) return status;
    for (std::size_t i = 0; i < kReaders; ++i) {
      Connection& db = read_dbs_.emplace_back(file_, files_.name(), Connection::Access::kReadOnly);
      db.Script("PRAGMA busy_timeout = 1000; PRAGMA temp_store = MEMORY");
      // Opens the WAL now: later, clients may hold every descriptor.
      db.Script("SELECT 1 FROM logs LIMIT 1");
      if (absl::Status status = db.Finish(); !status.ok()) return status;
    }
    writer_.emplace(db_, std::move(on_commit));
    if (!garbage_.empty()) Purge([](absl::Status) {});
    return absl::OkStatus();
  }

  void Apply(Target target, Rule rule, Done done) override {
    struct State {
      Target target;
      Rule rule;
      bool grew = false;
    };
    auto state = std::make_unique<State>(State{std::move(target), std::move(rule)});
    auto write = [this, &state = *state](Connection& db) {
      const Loaded loaded = SqliteSnapshot(db, clock_).Load(state.target);
      if (db.error_code() != 0) return;
      const Change change = state.rule(loaded);
      tables::Save(db, state.target, loaded, change);
      state.grew = !change.entries.empty();
    };
    Write(write, [this, state = std::move(state), done = std::move(done)](absl::Status s) mutable {
      if (s.ok() && state->grew) listener_(state->target.log, false);
      done(std::move(s));
    });
  }

  void Read(absl::AnyInvocable<absl::Status(Snapshot&)> read, Done done) override {
    readers_.Post([this, read = std::move(read),
                   done = pending_.Track(std::move(done))](std::size_t index) mutable {
      Connection& db = read_dbs_[index];
      db.Run("BEGIN");
      SqliteSnapshot snapshot(db, clock_);
      absl::Status result = read(snapshot);
      absl::Status status = db.Finish();
      done(status.ok() ? std::move(result) : std::move(status));
    });
  }

  void Delete(Key key, Done done) override {
    auto log = std::make_shared<LogId>();
    Write([key, log](Connection& db) { *log = tables::Unname(db, key); },
          [this, key, log, done = std::move(done)](absl::Status status) mutable {
            if (!status.ok()) return done(std::move(status));
            if (*log != 0) {
              listener_(key, true);
              garbage_.push_back(*log);
            }
            // Also when there is no such log: an earlier deletion of it may be unfinished.
            Purge(std::move(done));
          });
  }

  void Trim(LogId log, std::int64_t through, Done done) override {
    Write([=](Connection& db) { tables::Trim(db, log, through); }, std::move(done));
  }

  void Stage(std::string owner, LogId& log, Batch batch, Done done) override {
    auto staged = std::make_shared<LogId>(log);
    Write([staged, owner, batch = std::move(batch)](
              Connection& db) { *staged = tables::Stage(db, owner, *staged, batch); },
          [&log, staged, done = std::move(done)](absl::Status status) mutable {
            // The id of a log that was rolled back will be given to another.
            if (status.ok()) log = *staged;
            done(std::move(status));
          });
  }

  void Name(Log log, std::string state, Done done) override {
    auto named = std::make_shared<bool>();
    Write([named, log,
           state = std::move(state)](Connection& db) { *named = tables::Name(db, log, state); },
          [this, named, key = log.key, done = std::move(done)](absl::Status status) mutable {
            if (!status.ok()) return done(std::move(status));
            if (!*named) return done(absl::AlreadyExistsError("the name is in use"));
            listener_(key, false);
            done(absl::OkStatus());
          });
  }

  void Discard(LogId log) override {
    Write([this, log](Connection&) { garbage_.push_back(log); },
          [this](absl::Status) { Purge([](absl::Status) {}); });
  }

  void Listen(Listener listener) override { listener_ = std::move(listener); }

  absl::Status Health() const override { return writer_->Health(); }

 private:
  void Write(absl::AnyInvocable<void(Connection&)> write, Done done, bool empties_wal = false) {
    writer_->Post({std::move(write), pending_.Track(std::move(done)), empties_wal});
  }

  // Removes the garbage in steps, so that other writes go on, and then erases it from the files.
  void Purge(Done done) {
    auto gone = std::make_shared<LogId>();
    Write(
        [this, gone](Connection& db) {
          if (!garbage_.empty() && tables::PurgeSome(db, garbage_.back())) *gone = garbage_.back();
        },
        [this, gone, done = std::move(done)](absl::Status status) mutable {
          if (!status.ok()) return done(std::move(status));
          std::erase(garbage_, *gone);
          garbage_.empty() ? EmptyWal(std::move(done), 20) : Purge(std::move(done));
        });
  }

  void EmptyWal(Done done, int tries) {
    Write([](Connection&) {},
          [this, tries, done = std::move(done)](absl::Status status) mutable {
            if (!absl::IsAborted(status)) return done(std::move(status));
            if (tries > 1) return EmptyWal(std::move(done), tries - 1);
            done(absl::UnavailableError(
                fmt::format("deleted, but not yet erased from the files, as {}; delete again",
                            std::string(status.message()))));
          },
          true);
  }

  const std::filesystem::path file_;
  const Clock clock_;
  Listener listener_ = [](const Key&, bool) {};
  // Unnamed logs that await their purge. Only the writer's thread uses it.
  std::vector<LogId> garbage_;

  Pending pending_;

  Files files_;
  Connection db_;
  std::deque<Connection> read_dbs_;
  std::optional<Writer> writer_;
  Workers readers_{kReaders};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqlite(const std::filesystem::path& file, Clock clock,
                                                  FileWrapper wrap, CommitListener on_commit) {
  // Its memory statistics put one lock around every allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  auto store = std::make_unique<SqliteStore>(file, std::move(clock), std::move(wrap));
  if (absl::Status status = store->Open(std::move(on_commit)); !status.ok()) {
    return absl::Status(status.code(), fmt::format("cannot open {}: {}", file.string(),
                                                   std::string(status.message())));
  }
  return store;
}

}  // namespace present::store
