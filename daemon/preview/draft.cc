#include "daemon/preview/draft.h"

#include <algorithm>

namespace present::preview {

void Draft::Add(bool appends, std::string_view path, std::string_view value) {
  if (bytes_ + value.size() > kMaxDraftBytes) return Withdraw();
  std::lock_guard lock(mutex_);
  if (withdrawn_) return;
  const bool continues =
      appends && !changes_.empty() && changes_.back().appends && changes_.back().path == path;
  if (!continues) changes_.push_back({appends, std::string(path), values_.size()});
  values_ += value;
  bytes_.store(values_.size(), std::memory_order_release);
}

template <class Visit>
void Draft::Replay(Position& position, Visit visit) const {
  // The last change that was read may have grown since.
  for (std::size_t i = std::max<std::size_t>(position.changes, 1) - 1; i < changes_.size(); ++i) {
    const std::size_t start = std::max(changes_[i].offset, position.bytes);
    const std::size_t end = i + 1 < changes_.size() ? changes_[i + 1].offset : values_.size();
    if (start < end) visit(changes_[i], std::string_view(values_).substr(start, end - start));
  }
  position = {changes_.size(), values_.size()};
}

void Draft::Read(Position& position, v1::DraftUpdate& update) {
  constexpr std::size_t kFewChanges = 8;
  std::lock_guard lock(mutex_);
  // Each snapshot is of at least twice as much as the one before, so together they stay linear.
  const bool lags =
      changes_.size() - position.changes > kFewChanges && values_.size() > 2 * position.bytes;
  if (position.bytes > 0 && !lags) {
    return Replay(position, [&](const Change& change, std::string_view value) {
      v1::DraftChange& out = *update.add_changes();
      out.set_path(change.path);
      *(change.appends ? out.mutable_append_text() : out.mutable_set_json()) = value;
    });
  }
  if (snapshot_position_.bytes == 0) {
    snapshot_.Set("", kind_ == v1::DRAFT_KIND_TEXT ? R"({"bubbles":[]})"
                                                   : R"({"title":"","summary":"","blocks":[]})");
  }
  Replay(snapshot_position_, [&](const Change& change, std::string_view value) {
    change.appends ? snapshot_.Append(change.path, value) : snapshot_.Set(change.path, value);
  });
  update.add_changes()->set_set_json(snapshot_.Json());
  position = snapshot_position_;
}

void Draft::Withdraw() {
  std::lock_guard lock(mutex_);
  withdrawn_ = true;
  if (writes_ == 0) Close();
}

void Draft::BeginWrite() {
  std::lock_guard lock(mutex_);
  ++writes_;
}

void Draft::EndWrite() {
  std::lock_guard lock(mutex_);
  if (--writes_ == 0 && withdrawn_) Close();
}

void MakeWay(std::vector<std::shared_ptr<Draft>>& drafts, const Draft& newer) {
  std::erase_if(drafts, [&](const std::shared_ptr<Draft>& draft) {
    const bool gives_way = draft->HasNameOf(newer);
    if (gives_way) draft->Withdraw();
    return gives_way || draft->closed();
  });
}

}  // namespace present::preview
