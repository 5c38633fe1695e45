#include "daemon/replay/entry.h"

#include "daemon/analytics/typed.h"
#include "daemon/contract/mirror.h"
#include "daemon/replay/view.h"
#include "daemon/run/entries.h"
#include "daemon/run/state.h"

namespace present::replay {
namespace {

void ShowResponse(const store::Entry& entry, bool as_json, v1::Entry& out) {
  auto texts = run::Stored<std::vector<contract::BlockText>>(entry.block_texts);
  if (!as_json) return contract::ToTyped(entry.json, texts, *out.mutable_response());
  out.set_response_json(entry.json);
  for (auto& text : texts) (*out.mutable_block_markdown())[text.index] = std::move(text.markdown);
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

void ShowEntry(const run::Name& log, const store::Entry& entry, bool as_json, v1::Entry& out) {
  Locate(log, entry, out);
  out.set_text(entry.text);
  out.set_run_sequence(entry.run_first);
  out.set_main(entry.main);
  if (!entry.draft_id.empty()) out.set_draft_id(entry.draft_id);
  out.set_hold_images(entry.hold_images);
  if (entry.kind == v1::KIND_RESPONSE) {
    ShowResponse(entry, as_json, out);
  } else if (entry.kind == v1::KIND_DATA || entry.kind == v1::KIND_DETAIL) {
    out.set_data_json(entry.json);
  } else if (entry.kind == v1::KIND_RUN_ENDED) {
    auto end = run::Stored<run::End>(entry.json);
    out.mutable_end()->set_outcome(static_cast<v1::Outcome>(end.outcome));
    out.mutable_end()->set_reason(std::move(end.reason));
    out.mutable_end()->set_error(std::move(end.error));
  } else if (analytics::HasContent(entry.kind)) {
    analytics::Show(entry.json, out);
  } else if (analytics::IsNote(entry.kind) && !entry.titles.empty()) {
    out.mutable_note()->set_summary(entry.titles);
    out.mutable_note()->set_text(std::string(analytics::NoteText(entry.titles, entry.text)));
  } else if (const auto start = run::Stored<run::Start>(entry.json); !start.replaces.empty()) {
    out.mutable_replacement()->set_turn(log.WithRun(start.replaces));
    out.mutable_replacement()->set_from_sequence(start.replaces_from);
  }
}

void AddQuery(store::Snapshot& snapshot, store::LogId log, v1::Entry& out) {
  for (const std::int64_t sequence : out.result().query_sequences()) {
    const auto entry = FindEntry(snapshot, {.log = log, .run_first = out.run_sequence()}, sequence);
    if (!entry || entry->kind != v1::KIND_QUERY) continue;
    v1::Entry query;
    query.set_kind(v1::KIND_QUERY);
    analytics::Show(entry->json, query);
    out.mutable_result()->mutable_query()->MergeFrom(query.query());
  }
}

std::optional<store::Entry> FindEntry(store::Snapshot& snapshot, store::Range range,
                                      std::int64_t sequence) {
  std::optional<store::Entry> found;
  if (sequence <= range.after || sequence >= range.before) return found;
  range.after = sequence - 1;
  range.before = sequence + 1;
  snapshot.ScanEntries(range, [&](const store::Entry& entry) {
    found = entry;
    return false;
  });
  return found;
}

}  // namespace present::replay
