#include "daemon/preview/board.h"

#include <algorithm>
#include <set>
#include <utility>

#include "daemon/run/lease.h"

namespace present::preview {

struct Board::Posting {
  const run::Name run;
  const std::string lease_token;
  const std::function<void()> on_close;
  // Empty once the first check is over.
  std::function<void(absl::Status)> admitted;

  store::LogId log = 0;
  // The log's head at the first check and at the latest. An entry between them that names a draft
  // has replaced it.
  std::int64_t opened_at = store::kEnd;
  std::int64_t checked_to = 0;
  std::set<std::string> replaced;
  bool checking = false;
  bool stale = false;
  // Its run has ended, or its engine has gone.
  bool over = false;
  std::vector<std::shared_ptr<Draft>> drafts;
};

// What the store says of a posting's run.
struct Board::Findings {
  // `log` and `head` start as they were at the last check, or 0.
  void Read(store::Snapshot& snapshot, const Posting& posting) {
    store::Loaded loaded{.now = snapshot.Now(), .log = snapshot.FindLog(posting.run.log)};
    if (loaded.log && (log == 0 || log == loaded.log->id)) {
      loaded.run = snapshot.FindRun(loaded.log->id, posting.run.run);
    }
    run::Step step(posting.run, loaded);
    standing = posting.run.family == &run::kPersons ? run::RequireLease(step, posting.lease_token)
                                                    : step.RequireOpen();
    if (!standing.ok() || !loaded.log) return;
    if (log != 0 && step.run().last > head) {
      snapshot.ScanEntries({.log = log, .after = head, .run_first = step.run().first},
                           [&](const store::Entry& entry) {
                             if (!entry.draft_id.empty()) replaced.insert(entry.draft_id);
                             return true;
                           });
    }
    log = loaded.log->id;
    head = loaded.log->head;
  }

  store::LogId log = 0;
  std::int64_t head = 0;
  // Why it may have no drafts.
  absl::Status standing;
  std::set<std::string> replaced;
};

template <class Visit>
void Board::ForEach(const run::Name& parent, Visit visit) {
  ByLog& all = Of(*parent.family);
  auto [at, end] =
      parent.log.name.empty() ? std::pair(all.begin(), all.end()) : all.equal_range(parent.log);
  for (; at != end; ++at) {
    if (parent.run.empty() || parent.run == at->second->run.run) visit(at->second);
  }
}

std::shared_ptr<Board::Posting> Board::Open(run::Name run, std::string lease_token,
                                            std::function<void(absl::Status)> admitted,
                                            std::function<void()> on_close) {
  auto posting = std::make_shared<Posting>(
      Posting{std::move(run), std::move(lease_token), std::move(on_close), std::move(admitted)});
  std::lock_guard lock(mutex_);
  Of(*posting->run.family).emplace(posting->run.log, posting);
  Check(posting);
  return posting;
}

void Board::Check(const std::shared_ptr<Posting>& posting) {
  if (posting->over) return;
  posting->stale = std::exchange(posting->checking, true);
  if (posting->stale) return;
  auto findings = std::make_shared<Findings>(Findings{posting->log, posting->checked_to});
  stores_.Of(posting->run)
      .Read(
          [posting, findings](store::Snapshot& snapshot) {
            findings->Read(snapshot, *posting);
            return absl::OkStatus();
          },
          [self = shared_from_this(), posting, findings](const absl::Status& read) {
            self->Conclude(posting, *findings, read);
          });
}

void Board::Conclude(const std::shared_ptr<Posting>& posting, const Findings& findings,
                     const absl::Status& read) {
  std::unique_lock lock(mutex_);
  const auto admitted = std::exchange(posting->admitted, nullptr);
  // A read that failed says nothing, and the next write brings another.
  if (read.ok()) {
    posting->log = findings.log;
    posting->opened_at = std::min(posting->opened_at, findings.head);
    posting->checked_to = findings.head;
    posting->replaced.insert(findings.replaced.begin(), findings.replaced.end());
    posting->over |= !findings.standing.ok();
    for (const std::shared_ptr<Draft>& draft : posting->drafts) {
      if (!findings.standing.ok() || findings.replaced.contains(draft->id())) draft->Close();
    }
  }
  posting->checking = false;
  if (posting->stale) Check(posting);
  lock.unlock();
  Announce(*posting);
  admitted ? admitted(read.ok() ? findings.standing : read) : posting->on_close();
}

void Board::Post(Posting& posting, const std::shared_ptr<Draft>& draft) {
  std::lock_guard lock(mutex_);
  if (posting.over || posting.replaced.contains(draft->id())) return draft->Close();
  ForEach(posting.run, [&](const auto& other) { MakeWay(other->drafts, *draft); });
  posting.drafts.push_back(draft);
}

void Board::Announce(const Posting& posting) const {
  listener_(*posting.run.family, posting.run.log);
}

bool Board::HasLiveDraft(const Posting& posting) {
  std::lock_guard lock(mutex_);
  return !std::ranges::all_of(posting.drafts, &Draft::closed);
}

void Board::Remove(Posting& posting) {
  {
    std::lock_guard lock(mutex_);
    posting.over = true;
    for (const std::shared_ptr<Draft>& draft : posting.drafts) draft->Withdraw();
    ByLog& all = Of(*posting.run.family);
    const auto [first, end] = all.equal_range(posting.run.log);
    all.erase(std::find_if(first, end, [&](auto& one) { return one.second.get() == &posting; }));
  }
  Announce(posting);
}

void Board::Offer(const run::Name& parent, std::int64_t sequence, Reader& reader) {
  std::lock_guard lock(mutex_);
  ForEach(parent, [&](const auto& posting) {
    // A watcher that is behind has entries to show first. One that is ahead may have shown the
    // draft's entry already; the check that is due tells it to look again.
    if (sequence < posting->opened_at || sequence > posting->checked_to) return;
    for (const std::shared_ptr<Draft>& draft : posting->drafts) {
      if (!draft->closed()) reader.Follow(draft);
    }
  });
}

void Board::Notify(const run::Family& family, const store::Key& log) {
  std::lock_guard lock(mutex_);
  if (Of(family).empty()) return;
  ForEach({&family, log}, [this](const auto& posting) { Check(posting); });
}

std::function<void(bool)> Board::BeginWrite(const run::Name& run, const std::string& id) {
  std::function<void(bool)> end_write;
  std::lock_guard lock(mutex_);
  ForEach(run, [&](const auto& posting) {
    const auto found = std::ranges::find(posting->drafts, id, &Draft::id);
    if (found == posting->drafts.end()) return;
    (*found)->BeginWrite();
    end_write = [self = shared_from_this(), posting, draft = *found](bool answered) {
      if (answered) draft->Withdraw();
      draft->EndWrite();
      self->Announce(*posting);
      posting->on_close();
    };
  });
  return end_write;
}

}  // namespace present::preview
