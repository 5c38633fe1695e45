#include "daemon/replay/view.h"

#include <vector>

namespace present::replay {
namespace {

// Clients refuse messages over 4 MiB. A page has this much of entries and this much of the queries
// that they carry, or else a single entry.
constexpr std::size_t kPageBytes = 1 << 20;

}  // namespace

bool View::Show(store::Snapshot& snapshot, store::Range range, std::size_t count,
                Excerpt& out) const {
  range.main_only = main_only;
  // Scans do not nest, and a result's query takes one. So from the first result on, entries wait.
  std::vector<store::Entry> waiting;
  bool full = false;
  std::size_t bytes = 0;
  snapshot.ScanEntries(range, [&](const store::Entry& entry) {
    const std::size_t taken = out.items().size() + waiting.size();
    bytes += entry.text.size() + entry.json.size() + entry.block_texts.size();
    full = taken > 0 && (taken == count || bytes > kPageBytes);
    if (full) return false;
    waiting.empty() && entry.kind != v1::KIND_RESULT ? out.Add(entry) : waiting.push_back(entry);
    return true;
  });
  bytes = 0;
  for (const store::Entry& entry : waiting) {
    bytes += out.AddWithQuery(snapshot, range.log, entry);
    if (out.items().size() > 1 && bytes > kPageBytes) {
      out.RemoveLast();
      return false;
    }
  }
  return !full;
}

}  // namespace present::replay
