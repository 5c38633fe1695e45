// The real daemon, while its wall clock jumps.
#include "daemon/server/cautious_clock.h"
#include "present/v1/admin.pb.h"
#include "present/v1/person.pb.h"
#include "tests/e2e/calls.h"
#include "tests/fault/shifted_clock.h"
#include "tests/harness/require.h"

namespace present::e2e {
namespace {

using harness::Eventually;
using harness::Require;
using std::chrono::years;

constexpr char kEpisode[] = "persons/p/episodes/e";

class Jump : public testing::Test {
 protected:
  // Returns once the daemon goes by that time, which it shows by the time of a new entry.
  void Shift(std::chrono::seconds ahead) {
    clock_.Shift(ahead);
    ASSERT_TRUE(Eventually([&] {
      const std::string session = "sessions/" + client::NewId();
      Require(StartTurn(client_, session + "/turns/t"));
      const std::int64_t time = Entries(client_, session).at(0).time().seconds();
      return std::abs(time - std::time(nullptr) - ahead.count()) < 3600;
    }));
  }

  void Exchange(const std::string& turn) {
    Require(StartTurn(client_, turn));
    v1::EndTurnRequest end;
    end.set_turn(turn);
    end.set_outcome(v1::OUTCOME_COMPLETED);
    Require(client_.Call<v1::EndTurnResponse>(end));
  }

  v1::RenewLeaseRequest Lease() {
    v1::StartEpisodeRequest start;
    start.set_episode(kEpisode);
    start.set_worker("w");
    start.mutable_lease_duration()->set_seconds(3600);
    v1::RenewLeaseRequest renew;
    renew.set_episode(kEpisode);
    renew.set_lease_token(Require(client_.Call<v1::StartEpisodeResponse>(start)).lease_token());
    return renew;
  }

  // A client whose token lasts an hour.
  Client Reader() {
    v1::CreateTokenRequest request;
    request.set_role(v1::ROLE_READER);
    request.set_whole_owner(true);
    request.mutable_ttl()->set_seconds(3600);
    const std::string secret = Require(client_.Call<v1::CreateTokenResponse>(request)).secret();
    return Require(Client::Connect({.address = daemon_.address(), .token = secret}));
  }

  static absl::Status List(const Client& client) {
    return client.CallOnce<v1::ListSessionsResponse>(v1::ListSessionsRequest()).status();
  }

  fault::ShiftedClock clock_;
  Daemon daemon_{{.environment = clock_.environment()}};
  const Client client_ = daemon_.Connect();
};

TEST_F(Jump, ForwardsEndsLeasesForGoodAndTokensWhileItLasts) {
  const v1::RenewLeaseRequest lease = Lease();
  const Client reader = Reader();
  Shift(years(10));
  EXPECT_TRUE(absl::IsUnauthenticated(List(reader)));
  ASSERT_TRUE(Eventually([&] { return Entries(client_, kEpisode).back().has_end(); }));
  Shift({});
  EXPECT_EQ(List(reader), absl::OkStatus());
  EXPECT_EQ(Entries(client_, kEpisode).back().end().outcome(), v1::OUTCOME_INTERRUPTED);
  EXPECT_TRUE(absl::IsFailedPrecondition(client_.Call<v1::RenewLeaseResponse>(lease).status()));
}

TEST_F(Jump, ForwardsDoesNotMakeRetentionTakeEverything) {
  // What was written a year ahead stays for a year, however slowly this test runs.
  Shift(years(1));
  Exchange("sessions/recent/turns/t");
  Shift({});
  daemon_.Restart({"--session-retention", "1s"});
  const auto awaits_trim = [&](const std::string& name) {
    v1::GetSessionRequest request;
    request.set_name(name);
    return Eventually([&] {
      const auto reply = client_.Call<v1::GetSessionResponse>(request);
      return absl::IsNotFound(reply.status()) || reply.value().session().first_sequence() != 1;
    });
  };
  Exchange("sessions/before/turns/t");
  ASSERT_TRUE(awaits_trim("sessions/before"));

  Shift(years(10));
  ASSERT_TRUE(
      Eventually([&] { return daemon_.log().find("clock has jumped") != std::string::npos; }));
  Shift({});
  Exchange("sessions/after/turns/t");
  ASSERT_TRUE(awaits_trim("sessions/after"));
  EXPECT_EQ(Entries(client_, "sessions/recent", v1::VIEW_FULL).size(), 2);
}

TEST_F(Jump, EitherWayKeepsOrderCursorsAndRetries) {
  ASSERT_TRUE(StartTurn(client_).ok());
  std::vector<std::string> ids;
  for (const years ahead : {years(0), years(-10), years(10), years(0)}) {
    Shift(ahead);
    Require(client_.Call<v1::PublishResponse>(Publication(ids.emplace_back(client::NewId()))));
    for (const std::string& id : ids) {
      EXPECT_TRUE(Require(client_.Call<v1::PublishResponse>(Publication(id))).duplicate());
    }
  }
  const std::vector<v1::Entry> entries = Entries(client_);
  ASSERT_EQ(entries.size(), 5);
  for (std::size_t i = 1; i < entries.size(); ++i) {
    EXPECT_EQ(entries[i].text(), ids[i - 1]);
    EXPECT_GE(entries[i].time().seconds(), entries[i - 1].time().seconds());
    v1::WatchRequest watch;
    watch.set_parent("sessions/s");
    watch.set_after_cursor(entries[i - 1].cursor());
    std::string next;
    Require(client_.Watch(watch, {[&](const v1::WatchResponse& message) {
                            if (!message.entries().empty()) next = message.entries(0).cursor();
                            return next.empty();
                          }}));
    EXPECT_EQ(next, entries[i].cursor());
  }
}

TEST_F(Jump, BackEndsNothingAndHoldsUpNoRate) {
  daemon_.Restart({"--owner-rate", "1000"});
  const Client reader = Reader();
  v1::RenewLeaseRequest lease = Lease();
  Shift(-years(10));
  EXPECT_EQ(List(reader), absl::OkStatus());
  // The sweep goes on, and a renewal counts from the new time.
  lease.mutable_lease_duration()->set_seconds(1);
  Require(client_.Call<v1::RenewLeaseResponse>(lease));
  EXPECT_TRUE(Eventually([&] { return Entries(client_, kEpisode).back().has_end(); }));
}

TEST(CautiousClock, BelievesAJumpBackAtOnceAndOneForwardsAfterADay) {
  constexpr store::Micros kHour = 3600 * store::kSecond;
  server::CautiousClock clock;
  const auto believed = [&](int now, int uptime) {
    return clock.Believed(now * kHour, uptime * kHour) / kHour;
  };
  EXPECT_EQ(believed(1000, 0), 1000);
  EXPECT_EQ(believed(9000, 1), 1001);
  EXPECT_EQ(believed(1002, 2), 1002);
  EXPECT_EQ(believed(503, 3), 503);
  EXPECT_EQ(believed(9004, 4), 504);
  EXPECT_EQ(believed(9026, 26), 526);
  EXPECT_TRUE(clock.doubts());
  EXPECT_EQ(believed(9027, 27), 9027);
  EXPECT_FALSE(clock.doubts());
}

}  // namespace
}  // namespace present::e2e
