#include "client/cli/transcript.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "client/cli/blocks.h"
#include "client/cli/text.h"
#include "client/cli/work.h"

namespace present::cli {

std::string LocalTime(const google::protobuf::Timestamp& time) {
  const std::time_t seconds = time.seconds();
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %R", &local)};
}

std::string KindName(v1::Kind kind) { return Words(v1::Kind_Name(kind), "KIND_"); }

std::string StatusName(v1::RunStatus status) {
  return Words(v1::RunStatus_Name(status), "RUN_STATUS_");
}

void Transcript::DrawByRun(std::vector<v1::Entry> entries) {
  std::stable_sort(entries.begin(), entries.end(), [](const v1::Entry& a, const v1::Entry& b) {
    return a.run_sequence() < b.run_sequence();
  });
  for (const v1::Entry& entry : entries) Draw(entry);
}

void Transcript::Draw(const v1::Entry& entry) {
  if (entry.run() != run_) Open(entry);
  switch (entry.kind()) {
    case v1::KIND_RUN_ENDED: {
      const v1::RunEnd& end = entry.end();
      if (!end.error().empty()) page_.Text(end.error(), Style::kBad, "(error) ");
      const bool completed = end.outcome() == v1::OUTCOME_COMPLETED;
      return Footer((completed ? "✓ " : "✗ ") + Words(v1::Outcome_Name(end.outcome()), "OUTCOME_") +
                        (end.reason().empty() ? "" : ": " + end.reason()),
                    completed ? Style::kGood : Style::kBad);
    }
    case v1::KIND_RUN_STARTED:
      if (entry.has_replacement()) {
        page_.Text("Replaces " + entry.replacement().turn() + " and what followed it",
                   Style::kNotice);
      }
      if (entry.text().empty()) return;
      [[fallthrough]];
    case v1::KIND_USER_TEXT:
      page_.Text(entry.text(), Style::kStrong, "> ");
      break;
    case v1::KIND_RESPONSE:
      DrawResponse(entry.response(), page_);
      break;
    case v1::KIND_ANSWER:
      page_.Text(entry.text());
      break;
    case v1::KIND_QUERY:
      queries_.insert(entry.sequence());
      DrawQuery(entry.query(), true, page_);
      break;
    case v1::KIND_RESULT: {
      const auto& sequences = entry.result().query_sequences();
      if (!sequences.empty() && !queries_.contains(sequences[0])) {
        DrawQuery(entry.result().query(), false, page_);
        page_.Blank();
      }
      DrawResult(entry, page_);
      break;
    }
    case v1::KIND_CHART:
      DrawChart(entry.chart(), page_);
      break;
    case v1::KIND_FOLLOW_UPS:
      for (const std::string& question : entry.follow_ups().questions()) {
        page_.Text(question, Style::kPlain, "? ");
      }
      break;
    default:
      page_.Text(entry.text(), entry.main() ? Style::kPlain : Style::kFaint,
                 "(" + KindName(entry.kind()) + ") ");
  }
  page_.Blank();
}

void Transcript::DrawStatus(const v1::PassingStatus& status) {
  if (status.summary().empty()) return;
  page_.Text(status.run() == run_ ? status.summary() : status.run() + ": " + status.summary(),
             Style::kFaint, "… ");
}

void Transcript::Close() {
  if (!run_.empty()) Footer("… not ended yet", Style::kNotice);
}

void Transcript::Open(const v1::Entry& entry) {
  Close();
  if (std::exchange(drawn_, true)) page_.Blank();
  run_ = entry.run();
  page_.Text(run_ + " · " + LocalTime(entry.time()) +
                 (entry.kind() == v1::KIND_RUN_STARTED ? "" : " · continued"),
             Style::kPlain, "┌ ");
  page_.set_gutter("│ ");
}

void Transcript::Footer(std::string_view text, Style style) {
  page_.set_gutter("");
  page_.Text(text, style, "└ ");
  run_.clear();
}

}  // namespace present::cli
