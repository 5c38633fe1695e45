#include "daemon/replay/statuses.h"

#include <algorithm>
#include <vector>

#include "daemon/analytics/item.h"
#include "daemon/json/text.h"

namespace present::replay {
namespace {

// Statuses are passing, so a watch that is further behind than this skips the older ones.
constexpr std::int64_t kWindow = 64;
constexpr std::size_t kMaxSummary = 1 << 10;

// A thought's own text is not for readers of the main view.
std::string_view SummaryOf(const store::Entry& note) {
  if (!note.titles.empty() || note.kind == v1::KIND_THOUGHT) return note.titles;
  const std::string_view text = json::Trim(note.text);
  return json::Trim(text.substr(0, text.find('\n')));
}

}  // namespace

std::int64_t AddStatuses(store::Snapshot& snapshot, const run::Name& parent, store::Range range,
                         bool live, Excerpt& entries, v1::WatchResponse& reply) {
  if (std::ssize(entries.items()) >= range.before - range.after - 1) return 0;
  range.after = std::max(range.after, range.before - 1 - kWindow);
  range.text_only = true;
  std::vector<v1::PassingStatus> statuses;
  std::int64_t cut = 0;
  snapshot.ScanEntries(range, [&](const store::Entry& entry) {
    if (live && entry.main && !statuses.empty()) {
      cut = entry.sequence;
      return false;
    }
    const bool is_note = analytics::IsNote(entry.kind);
    if (!is_note && !entry.main) return true;
    std::string run = parent.WithRun(entry.run);
    if (!live) std::erase_if(statuses, [&](const auto& status) { return status.run() == run; });
    if (is_note) {
      v1::PassingStatus& status = statuses.emplace_back();
      status.set_run(std::move(run));
      status.set_kind(static_cast<v1::Kind>(entry.kind));
      status.set_summary(std::string(json::Head(SummaryOf(entry), kMaxSummary)));
    }
    return true;
  });
  for (v1::PassingStatus& status : statuses) *reply.add_statuses() = std::move(status);
  while (cut != 0 && !entries.items().empty() && entries.items().back().position.sequence >= cut) {
    entries.RemoveLast();
  }
  return cut;
}

}  // namespace present::replay
