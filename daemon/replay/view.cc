#include "daemon/replay/view.h"

#include "daemon/contract/mirror.h"
#include "daemon/run/entries.h"
#include "daemon/run/state.h"

namespace present::replay {
namespace {

// Clients refuse messages over 4 MiB. A page exceeds this only as a single entry, which is at most
// 1 MiB of text and 1 MiB of JSON.
constexpr std::size_t kPageBytes = 1 << 20;

void ShowResponse(const store::Entry& entry, bool as_json, v1::Entry& out) {
  auto texts = run::Stored<std::vector<contract::BlockText>>(entry.block_texts);
  if (!as_json) return contract::ToTyped(entry.json, texts, *out.mutable_response());
  out.set_response_json(entry.json);
  for (auto& text : texts) (*out.mutable_block_markdown())[text.index] = std::move(text.markdown);
}

void ShowEntry(const View& view, const store::Entry& entry, v1::Entry& out) {
  Locate(view.parent, entry, out);
  out.set_text(entry.text);
  out.set_run_sequence(entry.run_first);
  out.set_main(entry.main);
  if (!entry.draft_id.empty()) out.set_draft_id(entry.draft_id);
  out.set_hold_images(entry.hold_images);
  if (entry.kind == v1::KIND_RESPONSE) {
    ShowResponse(entry, view.as_json, out);
  } else if (entry.kind == v1::KIND_DATA) {
    out.set_data_json(entry.json);
  } else if (entry.kind == v1::KIND_RUN_ENDED) {
    auto end = run::Stored<run::End>(entry.json);
    out.mutable_end()->set_outcome(static_cast<v1::Outcome>(end.outcome));
    out.mutable_end()->set_reason(std::move(end.reason));
  } else if (const auto start = run::Stored<run::Start>(entry.json); !start.replaces.empty()) {
    out.mutable_replacement()->set_turn(view.parent.WithRun(start.replaces));
    out.mutable_replacement()->set_from_sequence(start.replaces_from);
  }
}

}  // namespace

template <class Out>
void Locate(const run::Name& log, const store::Entry& entry, Out& out) {
  out.set_run(log.WithRun(entry.run));
  out.set_sequence(entry.sequence);
  out.set_cursor(Position{entry.sequence, entry.checksum}.Cursor());
  out.set_kind(static_cast<v1::Kind>(entry.kind));
  run::SetTime(entry.time, out.mutable_time());
}
template void Locate(const run::Name&, const store::Entry&, v1::Hit&);

std::optional<Position> View::Show(store::Snapshot& snapshot, store::Range range, int count,
                                   google::protobuf::RepeatedPtrField<v1::Entry>& out) const {
  range.main_only = main_only;
  Position last;
  bool full = false;
  std::size_t bytes = 0;
  snapshot.ScanEntries(range, [&](const store::Entry& entry) {
    bytes += entry.text.size() + entry.json.size() + entry.block_texts.size();
    full = !out.empty() && (out.size() == count || bytes > kPageBytes);
    if (full) return false;
    ShowEntry(*this, entry, *out.Add());
    last = {entry.sequence, entry.checksum};
    return true;
  });
  return full ? std::optional(last) : std::nullopt;
}

}  // namespace present::replay
