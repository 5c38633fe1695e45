#include "daemon/run/entries.h"

#include <fmt/core.h>

#include <array>

#include "daemon/analytics/item.h"
#include "daemon/run/digest.h"
#include "daemon/run/state.h"

namespace present::run {

store::Entry StartEntry(std::string text, const Start& start) {
  return {.kind = v1::KIND_RUN_STARTED, .text = std::move(text), .json = Encode(start)};
}

store::Entry EndEntry(const Family& family, const End& end) {
  const bool passive =
      end.outcome == v1::OUTCOME_CANCELLED || end.outcome == v1::OUTCOME_INTERRUPTED;
  return {.kind = v1::KIND_RUN_ENDED,
          .text = fmt::format("The {} {}{}{}{}{}{}", family.run_noun, passive ? "was " : "",
                              OutcomeWord(end.outcome), end.reason.empty() ? "." : ": ", end.reason,
                              end.error.empty() ? "" : analytics::kLastError, end.error),
          .titles = end.error.empty() ? end.reason : end.reason + "\n" + end.error,
          .json = Encode(end)};
}

store::Entry TextEntry(v1::Kind kind, std::string text, std::string draft_id) {
  return {.kind = kind,
          .main = !analytics::IsNote(kind),
          .text = std::move(text),
          .draft_id = std::move(draft_id)};
}

store::Entry DataEntry(std::string json, std::string text, bool main) {
  return {.kind = v1::KIND_DATA, .main = main, .text = std::move(text), .json = std::move(json)};
}

store::Entry ResponseEntry(contract::Verdict& verdict, std::string draft_id, bool hold_images) {
  return {.kind = v1::KIND_RESPONSE,
          .text = std::move(verdict.summary),
          .titles = std::move(verdict.titles),
          .json = std::move(verdict.canonical),
          .block_texts = Write(verdict.block_texts),
          .draft_id = std::move(draft_id),
          .hold_images = hold_images};
}

bool IsPlainText(int kind) {
  return kind == v1::KIND_ANSWER || kind == v1::KIND_PARTIAL_ANSWER || kind == v1::KIND_THOUGHT ||
         kind == v1::KIND_PROGRESS || kind == v1::KIND_USER_TEXT;
}

void Place(store::Entry& entry, store::Run& run, std::int64_t sequence, store::Micros time) {
  if (entry.kind == v1::KIND_RUN_STARTED) {
    run.first = sequence;
    run.start_time = time;
  }
  run.last = sequence;
  run.update_time = time;
  entry.sequence = sequence;
  entry.time = time;
  entry.run = run.name;
  entry.run_first = run.first;
  entry.checksum = ChecksumOf(entry);
}

store::Digest ChecksumOf(const store::Entry& entry) {
  return DigestOf({fmt::format("{} {} {} {} {:d}{:d}", entry.sequence, entry.run_first, entry.time,
                               entry.kind, entry.main, entry.hold_images),
                   entry.run, entry.text, entry.titles, entry.json, entry.block_texts,
                   entry.draft_id});
}

store::Digest ChecksumOf(const store::Part& part) {
  return DigestOf({fmt::format("{} {}", part.sequence, part.offset), part.json});
}

std::string_view OutcomeWord(int outcome) {
  constexpr std::array kWords{"", "completed", "cancelled", "failed", "interrupted"};
  return v1::Outcome_IsValid(outcome) ? kWords.at(outcome) : "";
}

v1::RunStatus StatusOf(const store::Run& run) {
  // An ended run's status is its outcome, and the two enums agree on those numbers.
  return run.status == store::Run::kOpen ? v1::RUN_STATUS_OPEN
                                         : static_cast<v1::RunStatus>(run.status);
}

void SetTime(store::Micros time, google::protobuf::Timestamp* out) {
  out->set_seconds(time / store::kSecond);
  out->set_nanos(static_cast<int>(time % store::kSecond) * 1000);
}

}  // namespace present::run
