#include "daemon/preview/service.h"

#include <mutex>
#include <optional>
#include <utility>

#include "daemon/preview/board.h"
#include "daemon/preview/declarations.h"
#include "daemon/preview/model_call.h"

namespace present::preview {
namespace {

// Of one stream. One more withdraws the oldest.
constexpr std::size_t kMaxLiveDrafts = 32;

// One engine's model calls. It takes the next request only when it has dealt with the last, which
// may need the store, a plugin, or the engine to read.
class EngineStream final : public run::Duplex<v1::StreamRequest, v1::StreamResponse>,
                           public std::enable_shared_from_this<EngineStream> {
 public:
  using Reply = std::optional<v1::StreamResponse>;

  EngineStream(std::shared_ptr<Board> board, const contract::Catalog& catalog, run::Caller caller)
      : board_(std::move(board)), catalog_(catalog), caller_(std::move(caller)) {}

  ~EngineStream() override { WithdrawAll(); }

  void Add(v1::StreamRequest request, std::function<void(absl::Status)> done) override {
    std::unique_lock lock(mutex_);
    added_ = std::move(done);
    fault_ = Take(request);
    Advance(lock);
  }

  void EndRequests() override {
    std::unique_lock lock(mutex_);
    WithdrawAll();
    over_ = true;
    Advance(lock);
  }

  void Next(run::Done<Reply> done) override {
    std::unique_lock lock(mutex_);
    reply_to_ = std::move(done);
    Advance(lock);
  }

 private:
  // Gives a callback that does `work` and advances, if the stream is still there.
  template <class Work>
  auto Later(Work work) {
    return [weak = weak_from_this(), work](const auto&... result) {
      const std::shared_ptr<EngineStream> self = weak.lock();
      if (self == nullptr) return;
      std::unique_lock lock(self->mutex_);
      work(result...);
      self->Advance(lock);
    };
  }

  absl::Status Take(const v1::StreamRequest& request) {
    if (request.has_start()) return Start(request.start());
    if (request.event_case() == v1::StreamRequest::EVENT_NOT_SET) {
      return absl::InvalidArgumentError("a request needs one of start, text, tool and end");
    }
    if (!call_) return absl::FailedPreconditionError("no model call is under way: send start");
    if (request.has_end()) {
      End(request.end().failed());
      ending_ = true;
      return absl::OkStatus();
    }
    if (!request.has_tool()) {
      call_->AddText(request.text());
    } else if (const std::string& id = request.tool().call_id(); id.empty() || run::IsCallId(id)) {
      call_->AddTool(request.tool());
    } else {
      return absl::InvalidArgumentError("call_id must be 1-256 printable ASCII characters");
    }
    Announce();
    return absl::OkStatus();
  }

  absl::Status Start(const v1::CallStart& start) {
    End(true);
    run::Arguments arguments(caller_);
    arguments.Require(!start.stage_id().empty(), "stage_id", "is required");
    const std::string text_id = start.text_draft_id().empty() ? "text" : start.text_draft_id();
    arguments.CallId("text_draft_id", text_id);
    run::Name run;
    if (!start.run().empty()) {
      const bool is_episode = start.run().starts_with(run::kPersons.logs);
      run = arguments.RunName("run", start.run(), is_episode ? run::kPersons : run::kSessions);
    }
    if (!arguments.ok()) return arguments.status();
    absl::StatusOr<std::vector<Rule>> rules = RulesOfStage(start.rules_json(), start.stage_id());
    if (!rules.ok()) return rules.status();

    call_.emplace(ModelCall::Setup{.rules = *std::move(rules),
                                   .contract = catalog_.Current(),
                                   .run = start.run(),
                                   .text_id = text_id,
                                   .on_draft = [this](const auto& draft) { Adopt(draft); },
                                   .resume = Later([this] {
                                     if (call_) call_->Update();
                                     Announce();
                                   })});
    if (start.run().empty()) return absl::OkStatus();
    admitting_ = true;
    posting_ =
        board_->Open(std::move(run), start.lease_token(), Later([this](const absl::Status& status) {
                       admitting_ = false;
                       fault_ = status;
                     }),
                     Later([this] { Prune(); }));
    return absl::OkStatus();
  }

  void Adopt(const std::shared_ptr<Draft>& draft) {
    MakeWay(drafts_, *draft);
    if (drafts_.size() == kMaxLiveDrafts) {
      drafts_.front()->Withdraw();
      drafts_.erase(drafts_.begin());
      for (const auto& posting : ended_) board_->Announce(*posting);
    }
    drafts_.push_back(draft);
    reader_.Follow(draft);
    if (posting_ != nullptr) board_->Post(*posting_, draft);
  }

  void Announce() const {
    if (posting_ != nullptr) board_->Announce(*posting_);
  }

  void End(bool failed) {
    if (call_) call_->End(failed);
    call_.reset();
    Announce();
    if (posting_ != nullptr) ended_.push_back(std::exchange(posting_, nullptr));
    Prune();
  }

  // A posting makes each write to its log cost a read, so it stays no longer than its drafts.
  void Prune() {
    std::erase_if(ended_, [this](const auto& posting) {
      if (board_->HasLiveDraft(*posting)) return false;
      board_->Remove(*posting);
      return true;
    });
  }

  void WithdrawAll() {
    End(true);
    for (const std::shared_ptr<Draft>& draft : drafts_) draft->Withdraw();
    for (const auto& posting : std::exchange(ended_, {})) board_->Remove(*posting);
  }

  // Answers whichever of Next and Add it now can, outside the lock.
  void Advance(std::unique_lock<std::mutex>& lock) {
    Reply reply;
    run::Done<Reply> reply_to;
    if (reply_to_) {
      v1::StreamResponse& news = reply.emplace();
      reader_.NoteClosed();
      reader_.TellClosed(*news.mutable_drafts());
      if (reader_.TellChanges(*news.mutable_drafts())) {
        news.set_call_ended(std::exchange(ending_, false));
      }
      if (news.drafts().empty() && !news.call_ended()) reply.reset();
      if (reply || over_) reply_to.swap(reply_to_);
    }
    std::function<void(absl::Status)> added;
    if (added_ && !admitting_ && !ending_ && !(call_ && call_->waiting())) added.swap(added_);
    const absl::Status fault = fault_;
    lock.unlock();
    if (reply_to) reply_to(std::move(reply));
    if (added) added(fault);
  }

  const std::shared_ptr<Board> board_;
  const contract::Catalog& catalog_;
  const run::Caller caller_;

  std::mutex mutex_;
  std::optional<ModelCall> call_;
  // Of the model call under way, if it names a run, and of earlier ones whose drafts await entries.
  std::shared_ptr<Board::Posting> posting_;
  std::vector<std::shared_ptr<Board::Posting>> ended_;
  std::vector<std::shared_ptr<Draft>> drafts_;
  Reader reader_;

  // The transport's callbacks, while they wait.
  std::function<void(absl::Status)> added_;
  run::Done<Reply> reply_to_;
  absl::Status fault_;
  bool admitting_ = false;
  // Until `call_ended` has been sent.
  bool ending_ = false;
  bool over_ = false;
};

}  // namespace

void Service::CompileRules(const v1::CompileRulesRequest& request,
                           run::Done<v1::CompileRulesResponse> done) {
  absl::StatusOr<std::string> rules =
      preview::CompileRules(request.declarations_json(), *catalog_.Current());
  if (!rules.ok()) return done(rules.status());
  v1::CompileRulesResponse reply;
  reply.set_rules_json(*std::move(rules));
  done(std::move(reply));
}

std::shared_ptr<run::Duplex<v1::StreamRequest, v1::StreamResponse>> Service::Stream(
    const run::Caller& caller) {
  return std::make_shared<EngineStream>(board_, catalog_, caller);
}

}  // namespace present::preview
