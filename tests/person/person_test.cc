#include "tests/rig/rig.h"

namespace present::rig {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class PersonTest : public testing::Test, protected Rig {
 protected:
  v1::Person Person() { return Do(&Persons::GetPerson, "name: 'persons/p'").person(); }

  const std::string lease_ = Lease("persons/p/episodes/e", "input_text: 'Plan the day'");
  const std::string commit_ = "request_id: 'commit' next { null_value: NULL_VALUE }";
};

TEST_F(PersonTest, OfTwoRacingCommitsExactlyOneWins) {
  for (int round = 0; round < 30; ++round) {
    std::vector<std::future<absl::StatusOr<v1::ProposeResponse>>> racers;
    const std::array leases{Lease(fmt::format("persons/p/episodes/a{}", round)),
                            Lease(fmt::format("persons/p/episodes/b{}", round))};
    for (const int racer : {0, 1}) {
      racers.push_back(std::async(std::launch::async, [&, racer] {
        return Try(&Persons::Propose,
                   "{} {} reply: 'r' state_json: '{}' expected_state_version: {}", leases[racer],
                   commit_, racer, round);
      }));
    }
    const std::array results{racers[0].get(), racers[1].get()};
    const int winner = results[0].ok() ? 0 : 1;
    ASSERT_TRUE(results[winner].ok());
    EXPECT_THAT(results[1 - winner], Fails(kAborted));
    EXPECT_EQ(Person().state_json(), std::to_string(winner));
    EXPECT_EQ(Person().state_version(), round + 1);
    EXPECT_EQ(
        Entries(fmt::format("persons/p/episodes/{}{}", winner == 0 ? "b" : "a", round)).size(), 1);
  }
}

TEST_F(PersonTest, AMissingNextIsNeverACommit) {
  EXPECT_THAT(Try(&Persons::Propose, "{} request_id: 'r'", lease_), Fails(kInvalidArgument));
  EXPECT_THAT(Try(&Persons::Propose, "{} request_id: 'r' next {{}}", lease_),
              Fails(kInvalidArgument));
  EXPECT_THAT(Try(&Persons::Propose, "{} {} state_json: 'not JSON'", lease_, commit_),
              Fails(kInvalidArgument));
  EXPECT_EQ(Do(&Persons::GetEpisode, "name: 'persons/p/episodes/e'").episode().status(),
            v1::RUN_STATUS_OPEN);
}

TEST_F(PersonTest, ARetryIsRecognisedWhateverOrderItsNextIsIn) {
  std::string forwards, backwards;
  for (int i = 0; i < 20; ++i) {
    const std::string field =
        fmt::format("fields {{ key: 'k{}' value {{ bool_value: true }} }}", i);
    forwards += field;
    backwards.insert(0, field);
  }
  const char* request = "{} request_id: 'r' next {{ struct_value {{ {} }} }}";
  Do(&Persons::Propose, request, lease_, forwards);
  EXPECT_TRUE(Do(&Persons::Propose, request, lease_, backwards).duplicate());
}

TEST_F(PersonTest, ALeaseLastsFromASecondToAnHourAndAMinuteByDefault) {
  const v1::Run episode = Do(&Persons::GetEpisode, "name: 'persons/p/episodes/e'").episode();
  EXPECT_EQ(episode.expire_time().seconds() - episode.start_time().seconds(), 60);
  EXPECT_EQ(episode.worker(), "w");
  for (const char* bad :
       {"", "nanos: 999999999", "seconds: -5", "seconds: 3601", "seconds: 9223372036854775807"}) {
    EXPECT_THAT(Try(&Persons::RenewLease, "{} lease_duration {{ {} }}", lease_, bad),
                Fails(kInvalidArgument));
  }
  EXPECT_EQ(Do(&Persons::RenewLease, "{} lease_duration {{ seconds: 3600 }}", lease_)
                .lease_expire_time()
                .seconds(),
            now() / kSecond + 3600);
}

TEST_F(PersonTest, AFreshStartKeepsNewInputAndDoesNotRepeatOld) {
  for (const char* input : {"Plan the day", "", "And the week", "And the week"}) {
    Lease("persons/p/episodes/e", fmt::format("input_text: '{}'", input));
  }
  EXPECT_THAT(Texts("persons/p"), ElementsAre("Plan the day", "And the week"));
}

TEST_F(PersonTest, AnAnswerToNewInputIsShownEvenIfItRepeatsTheLast) {
  const auto present = [&](const std::string& lease, const char* id) {
    Do(&Persons::CallCapability,
       "{} capability: 'PresentResponse' call_id: '{}' arguments_json: {}", lease, id,
       Quote(Answer("Yes.")));
  };
  Do(&Persons::PrepareCapability, "{} capability: 'PresentResponse'", lease_);
  present(lease_, "1");
  present(Lease("persons/p/episodes/e", "input_text: 'Monday?'"), "2");
  Do(&Persons::Propose, "{} {} reply: 'Yes.'",
     Lease("persons/p/episodes/e", "input_text: 'Friday?'"), commit_);
  EXPECT_THAT(Texts("persons/p"), ElementsAre("Plan the day", "Yes.", "Monday?", "Yes.", "Friday?",
                                              "Yes.", "The episode completed."));
}

TEST_F(PersonTest, DiscoveryIsShortAndPreparationGivesTheContract) {
  for (const char* query : {"", "present", "Show some CHARTS", "a table, please", "graph",
                            "present_response", "PresentResponse", "card"}) {
    const auto found = Do(&Persons::SearchCapabilities, "query: '{}'", query);
    ASSERT_EQ(found.capabilities_size(), 1) << query;
    EXPECT_LT(found.capabilities(0).description().size(), 300);
  }
  EXPECT_EQ(Do(&Persons::SearchCapabilities, "query: 'send an email as text'").capabilities_size(),
            0);
  EXPECT_THAT(Try(&Persons::PrepareCapability, "{} capability: 'Email'", lease_), Fails(kNotFound));
  EXPECT_THAT(
      Do(&Persons::PrepareCapability, "{} capability: 'PresentResponse'", lease_).schema_json(),
      HasSubstr("timeline"));
  const auto refused =
      Do(&Persons::CallCapability,
         "{} capability: 'PresentResponse' call_id: 'c' arguments_json: '{{}}'", lease_);
  EXPECT_FALSE(refused.accepted());
  EXPECT_EQ(refused.violations_size(), 2);
}

TEST_F(PersonTest, ASessionAndAPersonOfTheSameIdAreDeletedApart) {
  Exchange("sessions/p/turns/e", "question", "answer");
  Do(&Sessions::DeleteSession, "name: 'sessions/p'");
  EXPECT_THAT(Texts("persons/p"), ElementsAre("Plan the day"));
  Exchange("sessions/p/turns/e", "question", "answer");
  EXPECT_THAT(Try(&Persons::DeletePerson, "name: 'sessions/p'"), Fails(kInvalidArgument));
  Do(&Persons::DeletePerson, "name: 'persons/p'");
  EXPECT_THAT(Try(&Persons::GetPerson, "name: 'persons/p'"), Fails(kNotFound));
  EXPECT_EQ(Texts("sessions/p").size(), 3);
}

TEST_F(PersonTest, RetentionLeavesTheState) {
  Do(&Persons::Propose, "{} {} state_json: '[1]'", lease_, commit_);
  Advance(10 * kSecond);
  Trim(run::kSessions, kSecond);
  EXPECT_EQ(Texts("persons/p").size(), 2);
  Trim(run::kPersons, kSecond);
  EXPECT_EQ(Texts("persons/p").size(), 0);
  EXPECT_EQ(Person().state_json(), "[1]");
  EXPECT_EQ(Do(&Persons::ListPersons).persons(0).state_version(), 1);
}

}  // namespace
}  // namespace present::rig
