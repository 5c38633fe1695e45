#include "tests/rig/model.h"

namespace present::rig {
namespace {

class EpisodeModel : public ModelTest {
 protected:
  EpisodeModel() : ModelTest(run::kPersons) {}

  void Step() {
    const std::string id = Word("p", 2);
    const int choice = Pick(40);
    if (choice >= 36) return Disturb(id, &Persons::DeletePerson);
    log_ = &logs_[id];
    id_ = Word("e", 4);
    run_ = log_->Touch(id_, Now());
    episode_ = fmt::format("episode: '{}'", Name(id, id_));
    token_ = run_ != nullptr && Pick(8) != 0 ? run_->token : old_token_;
    lease_ = fmt::format("{} lease_token: '{}'", episode_, token_);
    if (choice < 8) return Start();
    if (choice < 11) return Renew();
    if (choice < 15) return Prepare();
    if (choice < 23) return Present();
    if (choice < 26) return Think();
    if (choice < 34) return Propose(id);
    End(choice == 34 ? v1::OUTCOME_CANCELLED : v1::OUTCOME_FAILED);
  }

 private:
  std::optional<Expected> Fenced() {
    if (auto closed = NotOpen(run_)) return closed;
    if (token_ != run_->token) return Expected{kFailedPrecondition};
    return std::nullopt;
  }

  Expected Remember(const std::string& call, const std::string& content, std::int64_t sequence) {
    run_->receipts[call] = {content, sequence};
    return {kOk, sequence};
  }

  void Extend() { run_->deadline = Now() + 9 * kSecond / 2; }

  void Start() {
    const std::string worker = Pick(5) == 0 ? "other" : "worker";
    const std::string call = Pick(2) == 0 ? "" : Word("start", 2);
    const auto reply = rig_.Try(
        &Persons::StartEpisode,
        "{} worker: '{}' request_id: '{}' lease_duration {{ seconds: 4 nanos: 500000000 }}",
        episode_, worker, call);
    if (reply.ok()) {
      EXPECT_EQ(reply->state_json(), log_->state);
      EXPECT_EQ(reply->state_version(), log_->state_version);
    }
    if (run_ != nullptr && run_->worker == worker && run_->receipts.contains(call)) {
      Check(reply, {kOk, run_->first, true});
      EXPECT_EQ(reply.value().lease_token(), run_->receipts[call].first);
      return;
    }
    if (run_ != nullptr && (run_->outcome != 0 || run_->worker != worker)) {
      return Check(reply, {kFailedPrecondition});
    }
    if (run_ == nullptr) log_->Append(id_, v1::KIND_RUN_STARTED, "");
    run_ = &log_->runs[id_];
    Check(reply, {kOk, run_->first});
    EXPECT_NE(reply.value().lease_token(), run_->token);
    old_token_ = std::exchange(run_->token, reply->lease_token());
    run_->worker = worker;
    Extend();
    if (!call.empty()) Remember(call, run_->token, run_->first);
  }

  void Renew() {
    const std::optional<Expected> fenced = Fenced();
    Check(rig_.Try(&Persons::RenewLease, "{}", lease_), fenced.value_or(Expected{}));
    if (!fenced) Extend();
  }

  void Prepare() {
    const std::optional<Expected> fenced = Fenced();
    Check(rig_.Try(&Persons::PrepareCapability, "{} capability: 'PresentResponse'", lease_),
          fenced.value_or(Expected{}));
    if (!fenced) run_->prepared = true;
  }

  void Present() {
    const std::string call = Word("c", 8);
    const std::string summary = Word("words", 2);
    const bool is_final = Pick(4) != 0;
    const std::string content = Answer(summary, is_final ? "final" : "progress");
    const auto reply = rig_.Try(&Persons::CallCapability,
                                "{} capability: 'PresentResponse' call_id: '{}' arguments_json: {}",
                                lease_, call, Quote(content));
    if (auto retry = Retry(run_, call, content)) return Check(reply, *retry);
    if (auto fenced = Fenced()) return Check(reply, *fenced);
    if (!run_->prepared) return Check(reply, {kFailedPrecondition});
    const bool repeated = std::exchange(run_->latest_response, content) == content;
    if (!repeated) {
      run_->latest_response_sequence = log_->Append(id_, v1::KIND_RESPONSE, summary);
      run_->final_summary = is_final ? summary : "";
    }
    Check(reply, {kOk, Remember(call, content, run_->latest_response_sequence).sequence, repeated});
  }

  void Think() {
    const std::string call = Word("c", 8);
    const auto reply = rig_.Try(&Persons::AppendText,
                                "{} request_id: '{}' kind: KIND_THOUGHT text: 'hm'", lease_, call);
    if (auto retry = Retry(run_, call, "hm")) return Check(reply, *retry);
    if (auto fenced = Fenced()) return Check(reply, *fenced);
    Check(reply, Remember(call, "hm", log_->Append(id_, v1::KIND_THOUGHT, "hm")));
  }

  void Propose(const std::string& person) {
    const std::string call = Word("c", 8);
    const bool commits = Pick(2) == 0;
    const std::string words = Pick(3) == 0 ? "" : Word("words", 2);
    const std::string state = Pick(4) == 0 ? "" : Word("", 100);
    const std::int64_t version = log_->state_version + (Pick(3) == 0 ? 1 : 0);
    const std::string content =
        fmt::format("reply: '{}' state_json: '{}' expected_state_version: {} next {{ {} }}", words,
                    state, version, commits ? "null_value: NULL_VALUE" : "bool_value: false");
    const std::string request = fmt::format("{} request_id: '{}' {}", lease_, call, content);
    const auto reply = rig_.Try(&Persons::Propose, "{}", request);
    if (auto retry = Retry(run_, call, content)) return Check(reply, *retry);
    if (auto fenced = Fenced()) return Check(reply, *fenced);
    if (commits && !state.empty()) {
      if (version != log_->state_version) return Check(reply, {kAborted});
      log_->state = state;
      ++log_->state_version;
    }
    if (!words.empty() && words != run_->final_summary) {
      log_->Append(id_, commits ? v1::KIND_ANSWER : v1::KIND_PARTIAL_ANSWER, words);
      run_->final_summary = "";
    }
    if (commits) log_->End(id_, v1::OUTCOME_COMPLETED, Now());
    Check(reply, Remember(call, content, run_->last));
    const auto again = rig_.Try(&Persons::Propose, "{}", request);
    Check(again, {kOk, run_->last, true});
    EXPECT_EQ(again.value().state_version(), log_->state_version);
    EXPECT_EQ(rig_.Do(&Persons::GetPerson, "name: '{}'", Name(person)).person().state_json(),
              log_->state);
  }

  void End(v1::Outcome outcome) {
    const bool cancels = outcome == v1::OUTCOME_CANCELLED;
    std::optional<Expected> expected = cancels ? NotOpen(run_) : Fenced();
    if (run_ != nullptr && run_->outcome == outcome && (cancels || token_ == run_->token)) {
      expected = Expected{kOk, run_->last, true};
    }
    if (!expected) expected = Expected{kOk, log_->End(id_, outcome, Now())};
    cancels ? Check(rig_.Try(&Persons::CancelEpisode, "{}", episode_), *expected)
            : Check(rig_.Try(&Persons::FailEpisode, "{}", lease_), *expected);
  }

  ModelLog* log_ = nullptr;
  ModelRun* run_ = nullptr;
  std::string id_;
  std::string episode_;
  std::string token_;
  std::string old_token_;
  std::string lease_;
};

TEST_P(EpisodeModel, RandomCallsAgreeWithTheModel) {
  for (int step = 0; step < 1500 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    Step();
    if (step % 10 == 9) CompareLogs();
  }
  for (const char* outcome :
       {"OK", "duplicate", "ABORTED", "ALREADY_EXISTS", "NOT_FOUND", "FAILED_PRECONDITION"}) {
    EXPECT_GT(seen_[outcome], 0) << outcome;
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, EpisodeModel, testing::Range(1, 7));

}  // namespace
}  // namespace present::rig
