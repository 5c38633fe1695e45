#include "tests/rig/rig.h"

namespace present::rig {
namespace {

using testing::ElementsAre;

class ListingTest : public testing::Test, protected Rig {
 protected:
  absl::StatusOr<v1::ListEntriesResponse> List(const std::string& more) {
    return Try(&Replay::ListEntries, "parent: 'sessions/s' {}", more);
  }
  static std::string After(const v1::Entry& entry) {
    return "after_cursor: '" + entry.cursor() + "'";
  }
};

TEST_F(ListingTest, ViewsRunsAndOrdersSelectTheRightEntries) {
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/a' user_text: 'a'");
  Do(&Sessions::StartTurn, "turn: 'sessions/s/turns/b' user_text: 'b'");
  for (const char* kind : {"THOUGHT", "PARTIAL_ANSWER", "PROGRESS", "USER_TEXT"}) {
    Do(&Sessions::AppendText,
       "turn: 'sessions/s/turns/a' request_id: '{0}' text: '{0}' kind: KIND_{0}", kind);
  }
  Do(&Sessions::Publish, "turn: 'sessions/s/turns/b' call_id: 'c' arguments_json: {}",
     Quote(Answer("so far", "progress")));
  Do(&Sessions::EndTurn, "turn: 'sessions/s/turns/a' outcome: OUTCOME_CANCELLED reason: 'stop'");
  const std::string end = "The turn was cancelled: stop";

  for (const std::string size : {"page_size: 1", "page_size: 3", ""}) {
    EXPECT_THAT(Texts("sessions/s", size),
                ElementsAre("a", "b", "PARTIAL_ANSWER", "USER_TEXT", "so far", end));
    EXPECT_THAT(Texts("sessions/s/turns/a", size + " view: VIEW_FULL after_sequence: 3"),
                ElementsAre("PARTIAL_ANSWER", "PROGRESS", "USER_TEXT", end));
    EXPECT_THAT(Texts("sessions/s", size + " view: VIEW_FULL newest_first: true after_sequence: 4"),
                ElementsAre(end, "so far", "USER_TEXT", "PROGRESS"));
  }
  EXPECT_EQ(Entries("sessions/s/turns/b")[1].response().blocks(0).markdown().text(), "x");
  EXPECT_EQ(Entries("sessions/s/turns/b", "form: FORM_JSON")[1].response_json(),
            R"({"version":1,"title":"","summary":"so far","phase":"progress",)"
            R"("blocks":[{"type":"markdown","text":"x"}]})");
  EXPECT_THAT(Try(&Replay::ListEntries, "parent: 'sessions/s/turns/c'"), Fails(kNotFound));
}

TEST_F(ListingTest, APageIsCutByBytes) {
  for (int i = 0; i < 6; ++i) {
    Exchange(fmt::format("sessions/s/turns/{}", i), "q", std::string(1 << 20, 'x'));
  }
  EXPECT_LT(List("").value().ByteSizeLong(), 2 << 20);
  EXPECT_EQ(Entries("sessions/s").size(), 18);
}

TEST_F(ListingTest, APositionThatWouldSkipSomethingIsOutOfRange) {
  Exchange("sessions/s/turns/old", "q", "a");
  Advance(100 * kSecond);
  Exchange("sessions/s/turns/new", "q", "a");
  const std::vector<v1::Entry> entries = Entries("sessions/s");
  const std::string token = "page_token: '" + List("page_size: 1").value().next_page_token() + "'";
  EXPECT_EQ(List("after_sequence: 6").value().entries_size(), 0);
  EXPECT_THAT(List("after_sequence: 7"), Fails(kOutOfRange));

  Trim(run::kSessions, 50 * kSecond);
  EXPECT_THAT(List(After(entries[1])), Fails(kOutOfRange));
  EXPECT_THAT(List("after_sequence: 2"), Fails(kOutOfRange));
  EXPECT_THAT(List(token), Fails(kOutOfRange));
  EXPECT_EQ(List(After(entries[2])).value().entries(0).sequence(), 4);
  EXPECT_EQ(List("").value().entries(0).sequence(), 4);

  Do(&Sessions::DeleteSession, "name: 'sessions/s'");
  EXPECT_THAT(List(""), Fails(kNotFound));
  EXPECT_THAT(List(After(entries[4])), Fails(kOutOfRange));
  // The same name, with the same content, at another time.
  Exchange("sessions/s/turns/old", "q", "a");
  EXPECT_THAT(List(After(entries[1])), Fails(kOutOfRange));
  EXPECT_THAT(List(token), Fails(kOutOfRange));
}

TEST_F(ListingTest, MalformedRequestsAreInvalid) {
  Exchange("sessions/s/turns/t", "q", "a");
  const std::string token = List("page_size: 1").value().next_page_token();
  for (const std::string& bad : std::vector<std::string>{
           "after_cursor: '2'", "after_cursor: '-'", "after_cursor: '2-xyz'", "after_sequence: -1",
           "page_size: -1", "view: 7", "form: 7", "page_token: 'junk'", "page_token: '....'",
           "newest_first: true page_token: '" + token + "'"}) {
    EXPECT_THAT(List(bad), Fails(kInvalidArgument)) << bad;
  }
}

}  // namespace
}  // namespace present::rig
