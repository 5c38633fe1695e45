// What holds when daemons and the database fail.
#include <array>
#include <atomic>
#include <future>
#include <random>

#include "daemon/store/postgres/connection.h"
#include "tests/postgres/fixture.h"

namespace present::e2e {
namespace {

void Set(const Postgres& server, const std::string& setting, const std::string& value) {
  Sql(server.Url(), fmt::format("ALTER SYSTEM SET {} = '{}'", setting, value));
  Sql(server.Url(), "SELECT pg_reload_conf()");
  ASSERT_TRUE(Eventually([&] { return Sql(server.Url(), "SHOW " + setting) == value; }));
}

void LoseStandby(const Postgres& server) {
  Set(server, "synchronous_standby_names", "absent");
  // Commits wait only once the checkpointer has read the setting.
  Sql(server.Url(), "CHECKPOINT");
}

// Three daemons, with writers and watchers that go to any of them.
class Traffic {
 public:
  explicit Traffic(const std::string& url)
      : daemons_{Daemon(On(url)), Daemon(On(url)), Daemon(On(url))} {
    for (const Daemon& daemon : daemons_) clients_.push_back(daemon.Connect());
    for (int i = 0; i < kWriters; ++i) {
      writers_.emplace_back([this, i](std::stop_token stop) { Write(i, stop); });
    }
    for (int i = 0; i < kWatchers; ++i) {
      watchers_.emplace_back([this, i](std::stop_token stop) { Watch(i, stop); });
    }
    GoOn();
  }

  Daemon& daemon(int index) { return daemons_.at(index); }

  // Waits for more writes to be acknowledged.
  void GoOn() {
    const int goal = written_ + 100;
    ASSERT_TRUE(Eventually([&] { return written_ >= goal; }));
  }

  void Check() {
    GoOn();
    writers_.clear();
    EXPECT_GT(failed_tries_, 0);
    for (int session = 0; session < kSessions; ++session) {
      const std::vector<v1::Entry> replay = Entries(clients_[0], Session(session));
      std::map<std::int64_t, std::string> stored;
      for (const v1::Entry& entry : replay) {
        ASSERT_EQ(entry.sequence(), std::ssize(stored) + 1);
        stored[entry.sequence()] = entry.text();
      }
      EXPECT_EQ(stored, acknowledged_[session]);
      std::vector<std::string> expected;
      expected.reserve(replay.size());
      for (const v1::Entry& entry : replay) expected.push_back(entry.SerializeAsString());
      for (int watcher = session; watcher < kWatchers; watcher += kSessions) {
        const auto watched = [&] {
          std::lock_guard lock(mutex_);
          return watched_[watcher];
        };
        EXPECT_TRUE(Eventually([&] { return watched().size() >= expected.size(); }));
        EXPECT_TRUE(watched() == expected) << "watcher " << watcher;
      }
    }
  }

 private:
  static constexpr int kSessions = 3, kWriters = 9, kWatchers = 6;

  static std::string Session(int number) { return fmt::format("sessions/{}", number % kSessions); }

  // Sends the call to one daemon after another until it is acknowledged.
  template <class Reply>
  void Insist(const client::Message& request, int writer, const std::string& text, unsigned from) {
    absl::StatusOr<Reply> reply;
    ASSERT_TRUE(Eventually([&] {
      reply = clients_[from++ % clients_.size()].CallOnce<Reply>(request);
      failed_tries_ += !reply.ok();
      return !absl::IsUnavailable(reply.status()) && !absl::IsDeadlineExceeded(reply.status());
    }));
    ASSERT_EQ(reply.status(), absl::OkStatus());
    std::lock_guard lock(mutex_);
    EXPECT_TRUE(acknowledged_[writer % kSessions].emplace(reply->sequence(), text).second);
    ++written_;
  }

  void Write(int writer, std::stop_token stop) {
    std::mt19937 random(writer);
    v1::StartTurnRequest start;
    start.set_turn(fmt::format("{}/turns/{}", Session(writer), writer));
    start.set_user_text("q");
    Insist<v1::StartTurnResponse>(start, writer, "q", random());
    for (int i = 0; !stop.stop_requested(); ++i) {
      const std::string id = fmt::format("{}-{}", writer, i);
      Insist<v1::PublishResponse>(Publication(id, kMarkdown, start.turn()), writer, id, random());
    }
  }

  // Half of the watchers stay with one daemon, and the others move on at random.
  void Watch(int watcher, std::stop_token stop) {
    std::mt19937 random(watcher);
    v1::WatchRequest request;
    request.set_parent(Session(watcher));
    const auto note = [&](const v1::WatchResponse& message) {
      std::lock_guard lock(mutex_);
      for (const v1::Entry& entry : message.entries()) {
        watched_[watcher].push_back(entry.SerializeAsString());
        request.set_after_cursor(entry.cursor());
      }
      return watcher < kSessions || random() % 10 != 0;
    };
    for (std::size_t at = watcher; !stop.stop_requested(); ++at) {
      ASSERT_EQ(clients_[at % clients_.size()].Watch(request, {note, nullptr, stop}),
                absl::OkStatus());
    }
  }

  std::array<Daemon, 3> daemons_;
  std::vector<Client> clients_;
  std::atomic<int> written_ = 0, failed_tries_ = 0;
  std::mutex mutex_;
  std::array<std::map<std::int64_t, std::string>, kSessions> acknowledged_;
  std::array<std::vector<std::string>, kWatchers> watched_;
  std::vector<std::jthread> writers_, watchers_;
};

TEST(Failure, NothingIsLostOrDoubledWhileDaemonsAreKilledAndTheDatabaseRestarts) {
  Postgres server;
  Traffic traffic(server.Url());
  for (int round = 0; round < 3; ++round) {
    traffic.daemon(round).Kill();
    traffic.GoOn();
    server.Stop(round == 1 ? SIGINT : SIGQUIT);
    server.Start();
    traffic.daemon(round).Restart();
    traffic.GoOn();
  }
  traffic.Check();
}

TEST(Failure, NothingIsLostOrDoubledThroughThePromotionOfASynchronousStandby) {
  Postgres primary;
  Postgres standby(&primary);
  Set(primary, "synchronous_standby_names", "standby");
  ASSERT_TRUE(Eventually(
      [&] { return Sql(primary.Url(), "SELECT sync_state FROM pg_stat_replication") == "sync"; }));
  Traffic traffic(primary.Url() + "," + standby.host());
  traffic.daemon(0).Kill();
  traffic.GoOn();
  traffic.daemon(0).Restart();
  primary.Stop(SIGQUIT);
  ASSERT_EQ(Sql(standby.Url(), "SELECT pg_promote()"), "t");
  traffic.GoOn();
  traffic.daemon(1).Kill();
  traffic.daemon(1).Restart();
  traffic.Check();
}

TEST(Failure, WhileTheDatabaseIsAwayADaemonIsNotReadyAndItsWatchesWait) {
  Postgres server;
  Daemon daemon(On(server.Url())), other(On(server.Url()));
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  OneWatch watch({.data_dir = daemon.data_dir()});

  // The watch is in the middle of a read when the database goes.
  harness::Process locker({{Postgres::Program("psql"), "--no-psqlrc", server.Url(), "--command",
                            "LOCK present_sessions.entries; SELECT pg_sleep(600)"}});
  const auto waits_for = [&](const std::string& event) {
    return Eventually([&] {
      return !Sql(server.Url(), "SELECT 1 FROM pg_stat_activity WHERE wait_event = '" + event + "'")
                  .empty();
    });
  };
  ASSERT_TRUE(waits_for("PgSleep"));
  Sql(server.Url(), "NOTIFY presentd, 'test\npresent_sessions\ndefault\ns'");
  ASSERT_TRUE(waits_for("relation"));
  server.Stop(SIGQUIT);
  ASSERT_TRUE(Eventually([&] { return !IsReady(client); }));
  EXPECT_TRUE(absl::IsUnavailable(client.CallOnce<v1::PublishResponse>(Publication("a")).status()));

  // It is not listening when the other daemon writes.
  daemon.Signal(SIGSTOP);
  server.Start();
  ASSERT_TRUE(other.Connect().Call<v1::PublishResponse>(Publication("b")).ok());
  daemon.Signal(SIGCONT);
  EXPECT_EQ(watch.Next(), "b");
  EXPECT_TRUE(Eventually([&] { return IsReady(client); }));
  EXPECT_THAT(daemon.log(),
              testing::ContainsRegex("does not take writes(.|\n)*takes writes again"));
}

TEST(Failure, AWatchEndsOutOfRangeIfAFailoverLosesWhatItHasSeen) {
  Postgres primary;
  Daemon first(On(primary.Url()));
  ASSERT_TRUE(StartTurn(first.Connect()).ok());
  Postgres standby(&primary);
  ASSERT_EQ(Sql(standby.Url(), "SELECT pg_promote()"), "t");
  Daemon second(On(standby.Url()));
  for (const char* id : {"other", "more"}) {
    ASSERT_TRUE(second.Connect().Call<v1::PublishResponse>(Publication(id)).ok());
  }

  Daemon daemon(On(primary.Url() + "," + standby.host()));
  OneWatch watch({.data_dir = daemon.data_dir()});
  ASSERT_TRUE(first.Connect().Call<v1::PublishResponse>(Publication("lost")).ok());
  ASSERT_EQ(watch.Next(), "lost");
  primary.Stop(SIGQUIT);
  EXPECT_THAT(watch.Next(), HasSubstr("OUT_OF_RANGE"));
}

// A daemon with an open turn, on a server whose synchronous standby has gone.
class AbsentStandby : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(StartTurn(client_).ok());
    LoseStandby(server_);
  }

  std::future<absl::Status> BeginToPublish() {
    return std::async(std::launch::async, [this] {
      return client_.CallOnce<v1::PublishResponse>(Publication("c")).status();
    });
  }

  // Calls a function of PostgreSQL's on each backend that waits for the standby.
  std::string Interrupt(const char* how) {
    return Sql(
        server_.Url(),
        fmt::format("SELECT {}(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'", how));
  }

  Postgres server_;
  Daemon daemon_{On(server_.Url())};
  const Client client_ = daemon_.Connect();
};

TEST_F(AbsentStandby, ACommitIsUnavailableAndSoIsItsRetry) {
  for (const char* how : {"pg_terminate_backend", "pg_cancel_backend"}) {
    auto reply = BeginToPublish();
    while (reply.wait_for(std::chrono::milliseconds(10)) == std::future_status::timeout) {
      Interrupt(how);
    }
    EXPECT_EQ(reply.get().code(), absl::StatusCode::kUnavailable) << how;
  }
  Set(server_, "synchronous_standby_names", "");
  const v1::PublishResponse retry = client_.Call<v1::PublishResponse>(Publication("c")).value();
  EXPECT_TRUE(retry.duplicate());
  EXPECT_EQ(Entries(client_).size(), 2);
}

TEST_F(AbsentStandby, AfterACommitADaemonIsNotReadyUntilItCanWrite) {
  auto reply = BeginToPublish();
  ASSERT_TRUE(Eventually([&] { return Interrupt("pg_cancel_backend") == "t"; }));
  ASSERT_TRUE(absl::IsUnavailable(reply.get()));
  EXPECT_TRUE(Eventually([&] {
    EXPECT_FALSE(IsReady(client_));
    return daemon_.log().find("has not answered for 5 s") != std::string::npos;
  }));
  EXPECT_FALSE(IsReady(client_));
  Set(server_, "synchronous_standby_names", "");
  EXPECT_TRUE(Eventually([&] { return IsReady(client_); }));
}

TEST(Failure, AWriteThatIsGivenUpLeavesNoBackendWaiting) {
  Postgres server;
  Sql(server.Url(), "CREATE TABLE t(n int)");
  LoseStandby(server);
  store::postgres::Connection db(std::chrono::seconds(2));
  ASSERT_TRUE(db.Open(server.Url(), 0));
  db.BeginWrite("public");
  db.Send("INSERT INTO @.t VALUES(1)");
  EXPECT_THAT(db.Finish().ToString(), HasSubstr("has not answered"));
  EXPECT_TRUE(Eventually([&] {
    return Sql(server.Url(), "SELECT 1 FROM pg_stat_activity WHERE application_name = 'presentd'")
        .empty();
  }));
}

TEST(Failure, AWriteWaitsForALockOnlySoLong) {
  const std::string url = SharedServer().NewDatabase();
  store::postgres::Connection holder, waiter(std::chrono::seconds(4));
  for (store::postgres::Connection* db : {&holder, &waiter}) {
    ASSERT_TRUE(db->Open(url, 0));
    db->Send("SELECT pg_advisory_lock(1)");
    db->Await();
  }
  EXPECT_THAT(waiter.Finish().ToString(), HasSubstr("SQLSTATE 55P03"));
}

TEST(Failure, NothingIsAcknowledgedOrStoredWhileSynchronousCommitIsOff) {
  Postgres server;
  Daemon daemon(On(server.Url()));
  const Client client = daemon.Connect();
  ASSERT_TRUE(StartTurn(client).ok());
  Set(server, "synchronous_commit", "off");
  ASSERT_TRUE(Eventually([&] { return !IsReady(client); }));
  const std::string cause = "synchronous_commit is off";
  EXPECT_THAT(client.CallOnce<v1::PublishResponse>(Publication("c")).status().ToString(),
              HasSubstr("UNAVAILABLE: PostgreSQL: " + cause));
  EXPECT_EQ(Entries(client).size(), 1);
  EXPECT_THAT([&] { Daemon second(On(server.Url())); },
              testing::ThrowsMessage<std::exception>(HasSubstr(cause)));
  Set(server, "synchronous_commit", "on");
  EXPECT_FALSE(client.Call<v1::PublishResponse>(Publication("c")).value().duplicate());
}

}  // namespace
}  // namespace present::e2e
