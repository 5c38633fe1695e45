#include "daemon/replay/entry.h"

#include "daemon/analytics/typed.h"
#include "daemon/replay/position.h"
#include "daemon/run/entries.h"
#include "daemon/run/state.h"
#include "present/v1/replay.pb.h"

namespace present::replay {

template <class Out>
void Locate(const run::Name& log, const store::Entry& entry, Out& out) {
  out.set_run(log.WithRun(entry.run));
  out.set_sequence(entry.sequence);
  out.set_cursor(Position{entry.sequence, entry.checksum}.Cursor());
  out.set_kind(static_cast<v1::Kind>(entry.kind));
  run::SetTime(entry.time, out.mutable_time());
}
template void Locate(const run::Name&, const store::Entry&, v1::Hit&);

void ShowDetails(const run::Name& log, const store::Entry& entry, v1::Entry& out) {
  Locate(log, entry, out);
  out.set_run_sequence(entry.run_first);
  out.set_main(entry.main);
  if (!entry.draft_id.empty()) out.set_draft_id(entry.draft_id);
  out.set_hold_images(entry.hold_images);
  if (entry.kind == v1::KIND_RESPONSE) return;
  if (entry.kind == v1::KIND_DATA || entry.kind == v1::KIND_DETAIL) {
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
    const std::optional<store::Entry> entry = snapshot.FindEntry(log, sequence);
    if (!entry || entry->kind != v1::KIND_QUERY || entry->run_first != out.run_sequence()) continue;
    v1::Entry query;
    query.set_kind(v1::KIND_QUERY);
    analytics::Show(entry->json, query);
    out.mutable_result()->mutable_query()->MergeFrom(query.query());
  }
}

}  // namespace present::replay
