#include "tests/rig/model.h"

namespace present::rig {
namespace {

class TurnModel : public ModelTest {
 protected:
  TurnModel() : ModelTest(run::kSessions) {}

  void Step() {
    const std::string id = Word("s", 2);
    const int choice = Pick(20);
    if (choice >= 17) return Disturb(id, &Sessions::DeleteSession);
    log_ = &logs_[id];
    id_ = Word("t", 5);
    turn_ = Name(id, id_);
    run_ = log_->Touch(id_, Now());
    if (choice < 4) return Start();
    if (choice < 9) return Publish();
    if (choice < 14) return Append();
    if (choice < 15) return Check(rig_.Try(&Sessions::KeepTurnAlive, "turn: '{}'", turn_), Write());
    End();
  }

 private:
  Expected Write() {
    if (auto closed = NotOpen(run_)) return *closed;
    if (run_->keep_for != 0) run_->deadline = Now() + run_->keep_for - kSecond / 2;
    return {};
  }

  Expected Add(const std::string& call, v1::Kind kind, const std::string& text) {
    const std::string content = std::to_string(kind) + text;
    if (auto retry = Retry(run_, call, content)) return *retry;
    Expected expected = Write();
    if (expected.code != kOk || text == "refused") return expected;
    expected.sequence = log_->Append(id_, kind, text);
    run_->receipts[call] = {content, expected.sequence};
    return expected;
  }

  void Start() {
    const std::string text = Word("question", 2);
    const bool expires = text == "question0";
    const auto reply = rig_.Try(&Sessions::StartTurn, "turn: '{}' user_text: '{}' {}", turn_, text,
                                expires ? "abandon_after { seconds: 3 nanos: 500000000 }" : "");
    if (auto retry = Retry(run_, "", text)) return Check(reply, *retry);
    const std::int64_t sequence = log_->Append(id_, v1::KIND_RUN_STARTED, text);
    run_ = &log_->runs[id_];
    run_->receipts[""] = {text, sequence};
    run_->keep_for = expires ? 4 * kSecond : 0;
    Write();
    Check(reply, {kOk, sequence});
  }

  void Publish() {
    const std::string call = Word("c", 4);
    const std::string summary = Pick(4) == 0 ? "refused" : Word("summary", 2);
    // Another way to write the same content is still a retry.
    const std::string arguments =
        summary == "refused" ? "{}" : (Pick(2) ? " " : "") + Answer(summary);
    const auto reply = rig_.Try(&Sessions::Publish, "turn: '{}' call_id: '{}' arguments_json: {}",
                                turn_, call, Quote(arguments));
    Check(reply, Add(call, v1::KIND_RESPONSE, summary));
    EXPECT_TRUE(!reply.ok() || reply->accepted() == (summary != "refused"));
  }

  void Append() {
    const std::string call = Word("c", 4);
    const std::string text = Word("text", 2);
    const v1::Kind kind = Pick(3) == 0 ? v1::KIND_THOUGHT : v1::KIND_ANSWER;
    Check(rig_.Try(&Sessions::AppendText, "turn: '{}' request_id: '{}' kind: {} text: '{}'", turn_,
                   call, static_cast<int>(kind), text),
          Add(call, kind, text));
  }

  void End() {
    const auto outcome = static_cast<v1::Outcome>(1 + Pick(4));
    const auto reply =
        rig_.Try(&Sessions::EndTurn, "turn: '{}' outcome: {}", turn_, static_cast<int>(outcome));
    if (run_ != nullptr && run_->outcome == outcome) return Check(reply, {kOk, run_->last, true});
    if (auto closed = NotOpen(run_)) return Check(reply, *closed);
    Check(reply, {kOk, log_->End(id_, outcome, Now())});
  }

  ModelLog* log_ = nullptr;
  ModelRun* run_ = nullptr;
  std::string id_;
  std::string turn_;
};

TEST_P(TurnModel, RandomCallsAgreeWithTheModel) {
  for (int step = 0; step < 600 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    Step();
    if (step % 10 == 9) CompareLogs();
  }
  for (const char* outcome :
       {"OK", "duplicate", "ALREADY_EXISTS", "NOT_FOUND", "FAILED_PRECONDITION"}) {
    EXPECT_GT(seen_[outcome], 0) << outcome;
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, TurnModel, testing::Range(1, 9));

}  // namespace
}  // namespace present::rig
