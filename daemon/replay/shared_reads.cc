#include "daemon/replay/shared_reads.h"

#include <utility>

namespace present::replay {
namespace {

absl::Status Gather(store::Snapshot& snapshot, News& news) {
  Excerpt entries = news.follower.view().NewExcerpt();
  v1::WatchResponse rest;
  if (absl::Status status = news.follower.Read(snapshot, entries, rest); !status.ok())
    return status;
  for (const Excerpt::Item& item : entries.items()) {
    if (item.ends_run || !item.draft_id.empty()) {
      news.gone_drafts.push_back({news.follower.parent().WithRun(item.run), item.draft_id});
    }
  }
  news.message = entries.Finish(rest);
  return absl::OkStatus();
}

}  // namespace

void SharedReads::Ask(const Follower& follower, std::weak_ptr<Listener> listener) {
  std::lock_guard lock(mutex_);
  const auto [group, is_new] = groups_.try_emplace(follower);
  group->second.push_back(std::move(listener));
  if (is_new) ready_.push_back(group);
}

void SharedReads::Start() {
  std::vector<std::pair<Groups::iterator, Listeners>> starting;
  {
    std::lock_guard lock(mutex_);
    for (const auto group : ready_) starting.emplace_back(group, std::exchange(group->second, {}));
    ready_.clear();
  }
  for (auto& [group, listeners] : starting) Read(group, std::move(listeners));
}

void SharedReads::Read(Groups::iterator group, Listeners listeners) {
  auto news = std::make_shared<News>(News{group->first});
  stores_.Of(group->first.parent())
      .Read([news](store::Snapshot& snapshot) { return Gather(snapshot, *news); },
            [self = shared_from_this(), group, news,
             listeners = std::move(listeners)](const absl::Status& status) {
              for (const std::weak_ptr<Listener>& weak : listeners) {
                if (const auto listener = weak.lock()) listener->Hear(status, *news);
              }
              self->Conclude(group);
              self->Start();
            });
}

void SharedReads::Conclude(Groups::iterator group) {
  std::lock_guard lock(mutex_);
  if (group->second.empty()) {
    groups_.erase(group);
  } else {
    ready_.push_back(group);
  }
}

}  // namespace present::replay
