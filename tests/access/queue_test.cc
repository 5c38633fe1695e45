// The queue in front of the stores, where a real daemon's timing cannot be controlled.
#include <gtest/gtest.h>

#include <deque>

#include "daemon/server/limits.h"
#include "daemon/server/metrics.h"

namespace present::server {
namespace {

constexpr std::size_t kMiB = 1 << 20;

class Queue : public testing::Test {
 protected:
  struct Call {
    Limits::Place place;
    absl::Status status;
    bool running = false;
  };

  Call& Start(const std::string& owner, const Method& method, std::size_t bytes = 100) {
    Call& call = calls_.emplace_back();
    EXPECT_TRUE(limits_.Enter(call.place, owner, method).ok());
    const auto may_run = limits_.Queue(call.place, bytes, [&call] { call.running = true; });
    call.status = may_run.status();
    call.running = may_run.value_or(false);
    return call;
  }

  std::ptrdiff_t Running() const { return std::ranges::count(calls_, true, &Call::running); }

  const Method read_{.work = Work::kRead, .unary = [](auto&&...) {}};
  const Method write_{.work = Work::kAppend, .unary = [](auto&&...) {}};
  const std::unique_ptr<Metrics> metrics_ = Metrics::Create();
  Limits limits_{{.max_queued_bytes = 64 * kMiB}, *metrics_};
  std::deque<Call> calls_;
};

TEST_F(Queue, AFloodWaitsInItsOwnLineAndOthersGoStraightIn) {
  for (int i = 0; i < 1000; ++i) ASSERT_TRUE(Start("flooder", read_).status.ok());
  EXPECT_EQ(Running(), 8);
  EXPECT_TRUE(Start("flooder", write_).running);
  for (int i = 0; i < 2000; ++i) ASSERT_TRUE(Start("flooder", write_).status.ok());
  EXPECT_LT(Running(), 1024);
  EXPECT_TRUE(Start("other", read_).running);
  EXPECT_TRUE(Start("other", write_).running);
}

TEST_F(Queue, CallsRunInOrderAndOneThatGivesUpFreesItsPlace) {
  Call& first = Start("a", write_, 3 * kMiB);
  Call& large = Start("a", write_, 6 * kMiB);
  Call& impatient = Start("a", write_);
  Call& last = Start("a", write_);
  EXPECT_EQ(Running(), 1);
  limits_.Leave(impatient.place);
  limits_.Tidy();
  limits_.Leave(first.place);
  EXPECT_TRUE(large.running && !last.running);
  limits_.Leave(large.place);
  EXPECT_TRUE(last.running && !impatient.running);
  limits_.Leave(last.place);
  EXPECT_EQ(limits_.levels().queued_bytes, 0);
}

TEST_F(Queue, OneOwnerFillsAQuarterAtMost) {
  for (const char* owner : {"a", "b", "c", "d"}) {
    for (int i = 0; i < 3; ++i) ASSERT_TRUE(Start(owner, write_, 5 * kMiB).status.ok());
    const absl::Status status = Start(owner, write_, 5 * kMiB).status;
    EXPECT_TRUE(absl::IsResourceExhausted(status));
    EXPECT_NE(status.message().find("this owner"), std::string::npos);
  }
  EXPECT_TRUE(Start("e", write_).running);
  const absl::Status status = Start("e", write_, 5 * kMiB).status;
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_NE(status.message().find("the daemon"), std::string::npos);
  for (Call& call : calls_) limits_.Leave(call.place);
  EXPECT_TRUE(Start("a", write_, 100 * kMiB).running) << "what is alone always fits";
}

}  // namespace
}  // namespace present::server
