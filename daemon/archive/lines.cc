#include "daemon/archive/lines.h"

#include <algorithm>
#include <array>

#include "daemon/analytics/result.h"
#include "daemon/analytics/typed.h"
#include "daemon/run/entries.h"

namespace present::archive {
namespace {

// By Kind.
constexpr std::array<std::string_view, v1::Kind_ARRAYSIZE> kKinds{
    "",        "run_started", "run_ended",  "response", "answer", "partial_answer",
    "thought", "progress",    "user_text",  "data",     "query",  "result",
    "chart",   "error",       "follow_ups", "detail"};

}  // namespace

EntryLine EntryLine::Of(const store::Entry& entry, std::span<const std::string> rows) {
  EntryLine line{.sequence = entry.sequence,
                 .run = entry.run,
                 .time = absl::FromUnixMicros(entry.time),
                 .kind = std::string(kKinds.at(entry.kind)),
                 .draft_id = entry.draft_id,
                 .hold_images = entry.hold_images};
  if (entry.kind == v1::KIND_RESPONSE) {
    line.response.text = entry.json;
    line.block_markdown = run::Stored<std::vector<contract::BlockText>>(entry.block_texts);
  } else if (entry.kind == v1::KIND_RUN_ENDED) {
    auto end = run::Stored<run::End>(entry.json);
    line.outcome = run::OutcomeWord(end.outcome);
    line.reason = std::move(end.reason);
    line.error = std::move(end.error);
  } else if (analytics::HasContent(entry.kind)) {
    line.work.text = rows.empty() ? entry.json : analytics::WithRows(entry.json, rows);
  } else if (analytics::IsNote(entry.kind)) {
    line.summary = entry.titles;
    line.text = analytics::NoteText(entry.titles, entry.text);
  } else if (entry.kind == v1::KIND_DATA || entry.kind == v1::KIND_DETAIL) {
    line.text = entry.text;
    line.data_json = entry.json;
    line.full_view_only = !entry.main;
  } else {
    auto start = run::Stored<run::Start>(entry.json);
    line.text = entry.text;
    line.replaces = std::move(start.replaces);
    line.replaces_from = start.replaces_from;
  }
  return line;
}

RunLine RunLine::Of(const store::Run& run) {
  RunLine line{.run = run.name,
               .expire_time = absl::FromUnixMicros(run.deadline),
               .state = run::Stored<run::State>(run.state)};
  // Its end's line has it.
  if (run.status != store::Run::kOpen) line.state.error.clear();
  return line;
}

ReceiptLine ReceiptLine::Of(const store::Receipt& receipt) {
  ReceiptLine line{.id = receipt.id,
                   .sent = receipt.sent,
                   .canonical = receipt.canonical,
                   .result = run::Stored<run::Result>(receipt.reply)};
  line.result.sequence = receipt.sequence;
  return line;
}

int KindNamed(std::string_view word) {
  return static_cast<int>((std::ranges::find(kKinds, word) - kKinds.begin()) % std::ssize(kKinds));
}

int OutcomeNamed(std::string_view word) {
  int outcome = v1::Outcome_MAX;
  while (outcome > 0 && run::OutcomeWord(outcome) != word) --outcome;
  return outcome;
}

}  // namespace present::archive
