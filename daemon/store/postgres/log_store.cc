#include "daemon/store/pending.h"
#include "daemon/store/postgres/batch.h"
#include "daemon/store/postgres/factories.h"
#include "daemon/store/postgres/snapshot.h"
#include "daemon/store/postgres/tables.h"

namespace present::store::postgres {
namespace {

// Each holds a place in the server's table of locks.
constexpr std::size_t kWritesInBatch = 256;

class LogStore final : public Store {
 public:
  LogStore(std::shared_ptr<Database> database, const char* schema, Clock clock,
           CommitListener on_commit)
      : database_(std::move(database)),
        schema_(schema),
        clock_(std::move(clock)),
        on_commit_(std::move(on_commit)) {
    Purge([](absl::Status) {});
  }

  ~LogStore() override {
    database_->monitor.Listen(schema_, nullptr);
    pending_.Wait();
  }

  // Whatever arrives during one commit shares the next, so there is no timer.
  void Apply(Target target, Rule rule, Done done) override {
    std::lock_guard lock(mutex_);
    if (!open_batch_ || open_batch_->size() == kWritesInBatch) {
      open_batch_ = std::make_shared<std::vector<Write>>();
      writer_.Post([this, batch = open_batch_](Connection& db) {
        {
          std::lock_guard lock(mutex_);
          if (open_batch_ == batch) open_batch_ = nullptr;
        }
        const absl::Status status =
            Commit(db, batch->size(), false, [&] { return ApplyAll(db, clock_, *batch); });
        for (Write& write : *batch) write.done(status);
      });
    }
    open_batch_->push_back({std::move(target), std::move(rule), pending_.Track(std::move(done))});
  }

  void Read(absl::AnyInvocable<absl::Status(Snapshot&)> read, Done done) override {
    database_->readers.Post([this, read = std::move(read),
                             done = pending_.Track(std::move(done))](Connection& db) mutable {
      db.BeginRead(schema_);
      absl::Status status = postgres::Read(db, clock_, std::ref(read));
      read = nullptr;
      if (!db.status().ok()) database_->monitor.WakeAllLater();
      // The reply need not wait for the end of a transaction that has changed nothing.
      done(std::move(status));
      db.Finish().IgnoreError();
    });
  }

  void Delete(Key key, Done done) override {
    AfterWrites([this, key = std::move(key),
                 done = pending_.Track(std::move(done))](Connection& db) mutable {
      const absl::Status status = Commit(db, 1, true, [&] {
        if (tables::Unname(db, key)) return std::vector{key};
        // As with any retry, the deletion that it finds may not have reached the standby.
        db.Send("UPDATE @.format SET version = version");
        return std::vector<Key>();
      });
      // Also when there is no such log: an earlier deletion of it may be unfinished.
      status.ok() ? Purge(std::move(done)) : done(status);
    });
  }

  void Trim(LogId log, std::int64_t through, Done done) override {
    Chore([=](Connection& db) { tables::Trim(db, log, through); }, std::move(done));
  }

  void Stage(std::string owner, LogId& log, Batch batch, Done done) override {
    auto staged = std::make_shared<LogId>(log);
    Chore([staged, owner = std::move(owner), batch = std::move(batch)](
              Connection& db) { *staged = tables::Stage(db, owner, *staged, batch); },
          [&log, staged, done = std::move(done)](absl::Status status) mutable {
            if (status.ok()) log = *staged;
            done(std::move(status));
          });
  }

  void Name(Log log, std::string state, Done done) override {
    AfterWrites([this, log = std::move(log), state = std::move(state),
                 done = pending_.Track(std::move(done))](Connection& db) mutable {
      bool named = false;
      const absl::Status status = Commit(db, 1, false, [&] {
        named = tables::Name(db, log, state);
        return named ? std::vector{log.key} : std::vector<Key>();
      });
      done(status.ok() && !named ? absl::AlreadyExistsError("the name is in use") : status);
    });
  }

  void Discard(LogId log) override {
    Chore([log](Connection& db) { tables::Unstage(db, log); },
          [this](absl::Status) { Purge([](absl::Status) {}); });
  }

  void Listen(Listener listener) override {
    listener_ = listener;
    database_->monitor.Listen(schema_, std::move(listener));
  }

  absl::Status Health() const override { return database_->monitor.Health(); }

 private:
  // Runs `task` on the writer's thread, after every write so far and before any later one.
  void AfterWrites(absl::AnyInvocable<void(Connection&)> task) {
    std::lock_guard lock(mutex_);
    open_batch_ = nullptr;
    writer_.Post(std::move(task));
  }

  // Runs `change` in a transaction, and tells every daemon's watchers of the logs that it gives.
  absl::Status Commit(Connection& db, std::size_t writes, bool deletes,
                      absl::FunctionRef<std::vector<Key>()> change) {
    const auto start = std::chrono::steady_clock::now();
    db.BeginWrite(schema_);
    const std::vector<Key> logs = change();
    db.Commit();
    database_->monitor.Hint(db, schema_, logs);
    absl::Status status = database_->monitor.FinishWrite(db, schema_);
    if (on_commit_) on_commit_({writes, std::chrono::steady_clock::now() - start, status.ok()});
    if (status.ok()) {
      for (const Key& log : logs) listener_(log, deletes);
    } else if (!logs.empty()) {
      database_->monitor.WakeAllLater();
    }
    return status;
  }

  void Chore(absl::AnyInvocable<void(Connection&)> change, Done done) {
    database_->chores.Post([this, change = std::move(change),
                            done = pending_.Track(std::move(done))](Connection& db) mutable {
      db.BeginWrite(schema_);
      change(db);
      done(database_->monitor.FinishWrite(db, schema_));
    });
  }

  // Removes all that is garbage now, in steps between other chores.
  void Purge(Done done) {
    auto garbage = std::make_shared<std::vector<LogId>>();
    Chore([garbage](Connection& db) { *garbage = tables::Garbage(db); },
          PurgeNext(garbage, std::move(done)));
  }

  Done PurgeNext(std::shared_ptr<std::vector<LogId>> garbage, Done done) {
    return
        [this, garbage = std::move(garbage), done = std::move(done)](absl::Status status) mutable {
          if (!status.ok() || garbage->empty()) return done(std::move(status));
          Chore(
              [garbage](Connection& db) {
                if (tables::PurgeSome(db, garbage->back())) garbage->pop_back();
              },
              PurgeNext(garbage, std::move(done)));
        };
  }

  const std::shared_ptr<Database> database_;
  const char* const schema_;
  const Clock clock_;
  const CommitListener on_commit_;
  Listener listener_ = [](const Key&, bool) {};
  Pending pending_;

  std::mutex mutex_;
  // The batch at the end of the writer's queue, while it takes more writes.
  std::shared_ptr<std::vector<Write>> open_batch_;
  Pool writer_{database_->monitor, 1};
};

}  // namespace

std::unique_ptr<Store> NewLogStore(std::shared_ptr<Database> database, const char* schema,
                                   Clock clock, CommitListener on_commit) {
  return std::make_unique<LogStore>(std::move(database), schema, std::move(clock),
                                    std::move(on_commit));
}

}  // namespace present::store::postgres
