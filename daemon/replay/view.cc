#include "daemon/replay/view.h"

#include <vector>

#include "daemon/replay/entry.h"

namespace present::replay {
namespace {

// Clients refuse messages over 4 MiB. A page has this much of entries and this much of the queries
// that they carry, or else a single entry.
constexpr std::size_t kPageBytes = 1 << 20;

}  // namespace

std::optional<Position> View::Show(store::Snapshot& snapshot, store::Range range, int count,
                                   google::protobuf::RepeatedPtrField<v1::Entry>& out) const {
  range.main_only = main_only;
  std::vector<Position> positions;
  bool full = false;
  std::size_t bytes = 0;
  snapshot.ScanEntries(range, [&](const store::Entry& entry) {
    bytes += entry.text.size() + entry.json.size() + entry.block_texts.size();
    full = !out.empty() && (out.size() == count || bytes > kPageBytes);
    if (full) return false;
    ShowEntry(parent, entry, as_json, *out.Add());
    positions.push_back({entry.sequence, entry.checksum});
    return true;
  });
  bytes = 0;
  for (int i = 0; i < out.size(); ++i) {
    AddQuery(snapshot, range.log, out[i]);
    bytes += out[i].result().has_query() ? out[i].result().query().ByteSizeLong() : 0;
    if (i > 0 && bytes > kPageBytes) {
      out.DeleteSubrange(i, out.size() - i);
      return positions[i - 1];
    }
  }
  return full ? std::optional(positions.back()) : std::nullopt;
}

}  // namespace present::replay
