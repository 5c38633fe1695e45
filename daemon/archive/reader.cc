#include "daemon/archive/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "daemon/analytics/typed.h"
#include "daemon/archive/rows.h"
#include "daemon/run/arguments.h"
#include "daemon/run/entries.h"
#include "daemon/run/work.h"

namespace present::archive {
namespace {

constexpr char kInTheFuture[] = "is more than a day ahead of this machine's clock";
// Besides a result's rows. The most that an export can have is a chart: 3 MiB of `0,`.
constexpr std::size_t kMaxValues = 1'600'000;
// What a map or a set spends on an item, and the allocator on its strings.
constexpr std::size_t kNodeBytes = 96;

template <class... Argument>
absl::Status Fault(fmt::format_string<Argument...> format, Argument&&... arguments) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Argument>(arguments)...));
}

std::string Take(std::string& field) { return std::exchange(field, {}); }

}  // namespace

absl::Status Reader::Read(std::string_view line) {
  CutLine cut = CutRows(line);
  more_rows_ = std::move(cut.rows);
  // A chart's spec is the deepest thing in a line.
  absl::StatusOr<json::Document> document = json::Document::Parse(
      more_rows_.empty() ? line : cut.rest, analytics::kMaxDepth + 2, kMaxValues);
  if (absl::IsResourceExhausted(document.status()))
    return Fault("{}", std::string(document.status().message()));
  // The caller gives the line's number in the file.
  if (!document.ok())
    return Fault("{}; each line must be one JSON object",
                 absl::StrReplaceAll(document.status().message(), {{"line 1, ", ""}}));
  if (complete_) return Fault("there is more after the end record");
  const json::Value& object = document->root();
  const std::string_view record = object.TextAt("record");
  if (!name_) {
    if (record != LogLine::kRecord) return Fault("an export starts with its log record");
    // Before its other fields, which a newer format may have changed.
    const json::Value* format = object.Find("format");
    if (format == nullptr || format->Integer() != kFormat) {
      return Fault("format must be the number {}, which is the only one that this presentd reads",
                   kFormat);
    }
    return Decoded<LogLine>(*std::move(document));
  }
  if (record == EntryLine::kRecord) return Decoded<EntryLine>(*std::move(document));
  if (record == RunLine::kRecord) return Decoded<RunLine>(*std::move(document));
  if (record == ReceiptLine::kRecord) return Decoded<ReceiptLine>(*std::move(document));
  if (record == EndLine::kRecord) return Decoded<EndLine>(*std::move(document));
  return Fault("record must be entry, run, receipt or end");
}

template <class Line>
absl::Status Reader::Decoded(json::Document document) {
  Line line;
  // The tree goes before the line's content is parsed again.
  absl::Status status = run::Decode(json::Document(std::move(document)).root(), line);
  if (status.ok()) status = Add(line);
  if (status.ok() && !more_rows_.empty()) return Fault("only a result has rows");
  return status;
}

absl::Status Reader::Add(LogLine& line) {
  const std::optional<run::Name> name = run::Name::Parse(line.name);
  if (!name || !name->run.empty()) return Fault("name must be sessions/ID or persons/ID");
  const bool is_person = name->family == &run::kPersons;
  run::Arguments arguments;
  arguments.Text("title", line.title, run::kMaxTitle);
  arguments.Require(!is_person || line.title.empty(), "title", "is only for a Session");
  arguments.Require(is_person || line.state_json.empty(), "state_json", "is only for a Person");
  arguments.Require(line.state_json.empty() == (line.state_version == 0), "state_version",
                    "and state_json go together");
  arguments.Require(line.create_time != absl::UnixEpoch(), "create_time", "is required");
  arguments.Require(line.create_time <= horizon_, "create_time", kInTheFuture);
  arguments.Require(line.update_time <= horizon_, "update_time", kInTheFuture);
  if (!line.state_json.empty()) arguments.Json("state_json", line.state_json);
  name_ = name;
  log_ = {.title = std::move(line.title),
          .title_sequence = line.title_sequence,
          .head = line.trimmed,
          .trimmed = line.trimmed,
          .trimmed_checksum = line.trimmed_checksum,
          .state_version = line.state_version,
          .create_time = absl::ToUnixMicros(line.create_time),
          .update_time = absl::ToUnixMicros(line.update_time)};
  state_ = std::move(line.state_json);
  return arguments.status();
}

absl::Status Reader::Add(EntryLine& line) {
  if (current_ != nullptr) return Fault("entries come before the run records");
  if (line.sequence != log_.head + 1) {
    return Fault("sequence is {}, and should be {}: a line is missing, repeated or moved",
                 line.sequence, log_.head + 1);
  }
  const store::Micros time = absl::ToUnixMicros(line.time);
  if (time == 0 || time < latest_time_) {
    return Fault("time is required, and must not be before that of the previous entry");
  }
  if (line.time > horizon_) return Fault("time {}", kInTheFuture);
  if (!run::IsId(line.run)) return Fault("run must be {}", run::kIdRule);
  if (!line.draft_id.empty() && !run::IsCallId(line.draft_id)) {
    return Fault("draft_id must be at most 256 printable ASCII characters");
  }
  const auto [at, is_new] = runs_.try_emplace(line.run, Run{{.name = line.run}});
  Run& run = at->second;
  if (is_new) run_bytes_ += kNodeBytes + sizeof(Run) + 2 * line.run.size();
  run_bytes_ += line.replaces.size() + line.reason.size() + line.error.size();
  const int kind = KindNamed(line.kind);
  if (kind == v1::KIND_UNSPECIFIED) return Fault("kind is missing or unknown");
  if (is_new != (kind == v1::KIND_RUN_STARTED)) {
    return Fault("the run {} has {}", line.run, is_new ? "not started" : "already started");
  }
  if (run.stored.status != store::Run::kOpen) return Fault("the run {} has ended", line.run);
  absl::StatusOr<store::Entry> entry = Content(line, run);
  if (!entry.ok()) return entry.status();
  // Content takes what the kind has, so anything left would be lost.
  if (!line.text.empty() || !line.replaces.empty() || !line.outcome.empty() ||
      !line.reason.empty() || !line.response.text.empty() || !line.block_markdown.empty() ||
      !line.data_json.empty() || !line.summary.empty() || !line.error.empty() ||
      !line.work.text.empty() || (line.full_view_only && entry->main) ||
      line.draft_id != entry->draft_id || line.hold_images != entry->hold_images) {
    return Fault("it has a field that an entry of the kind {} does not", line.kind);
  }
  run::Place(*entry, run.stored, ++log_.head, time);
  latest_time_ = time;
  log_.update_time = std::max(log_.update_time, time);
  batch_.entries.push_back(*std::move(entry));
  ++counts_.entries;
  return absl::OkStatus();
}

absl::StatusOr<store::Entry> Reader::Content(EntryLine& line, Run& run) {
  const auto kind = static_cast<v1::Kind>(KindNamed(line.kind));
  if (kind == v1::KIND_RESPONSE) return Response(line);
  if (kind >= v1::KIND_QUERY || !line.summary.empty()) return Work(line, run);
  run::Arguments arguments;
  arguments.Text("text", line.text);
  store::Entry entry;
  if (kind == v1::KIND_RUN_STARTED) {
    const auto replaced = runs_.find(line.replaces);
    const bool is_kept = replaced != runs_.end() && replaced->second.stored.first != 0 &&
                         replaced->second.stored.first == line.replaces_from;
    const bool is_trimmed =
        run::IsId(line.replaces) && line.replaces_from > 0 && line.replaces_from <= log_.trimmed;
    arguments.Require(is_kept || is_trimmed || (line.replaces.empty() && line.replaces_from == 0),
                      "replaces", "and replaces_from must give an earlier run and its start");
    run.start = {Take(line.replaces), line.replaces_from};
    entry = run::StartEntry(Take(line.text), run.start);
  } else if (kind == v1::KIND_RUN_ENDED) {
    run.stored.status = OutcomeNamed(Take(line.outcome));
    arguments.Require(run.stored.status != store::Run::kOpen, "outcome",
                      "must be completed, cancelled, failed or interrupted");
    run.reason = arguments.Text("reason", line.reason, run::kMaxReason);
    run.error = arguments.Text("error", line.error, run::kMaxReason);
    entry = run::EndEntry(*name_->family, {run.stored.status, Take(line.reason), Take(line.error)});
  } else if (kind == v1::KIND_DATA) {
    arguments.RequiredText("text", line.text);
    arguments.Json("data_json", line.data_json);
    entry = run::DataEntry(Take(line.data_json), Take(line.text), !line.full_view_only);
  } else {
    arguments.RequiredText("text", line.text);
    entry = run::TextEntry(kind, Take(line.text), line.draft_id);
  }
  if (!arguments.ok()) return arguments.status();
  return entry;
}

absl::StatusOr<store::Entry> Reader::Work(EntryLine& line, const Run& run) {
  const auto kind = static_cast<v1::Kind>(KindNamed(line.kind));
  std::vector<std::int64_t> queries;
  absl::StatusOr<analytics::Item> item = Fault("only a thought or a progress note has a summary");
  if (analytics::HasContent(kind)) {
    if (line.work.text.empty()) return Fault("work is required");
    item = analytics::Restore(kind, Take(line.work.text), queries, more_rows_);
    if (kind == v1::KIND_RESULT) more_rows_.clear();
  } else if (analytics::IsNote(kind)) {
    item = analytics::NoteItem(kind, Take(line.summary), Take(line.text));
  } else if (kind == v1::KIND_ERROR) {
    item = analytics::TextItem(kind, Take(line.text));
  } else if (kind == v1::KIND_DETAIL) {
    if (!json::Document::Parse(line.data_json, analytics::kMaxDepth).ok()) {
      return Fault("data_json is not JSON");
    }
    item = analytics::DetailItem(Take(line.text), Take(line.data_json));
  }
  if (!item.ok()) return item.status();
  if (item->text.empty()) return Fault("the entry is blank");
  const auto is_earlier = [&](std::int64_t query) {
    return query > run.stored.first && query < line.sequence;
  };
  if (queries.size() > 3 || !std::ranges::all_of(queries, is_earlier)) {
    return Fault("queries must be at most three earlier sequences of the run");
  }
  std::ranges::move(run::PartsOf(*item, line.sequence), std::back_inserter(batch_.parts));
  return run::WorkEntry(*item, queries);
}

absl::StatusOr<store::Entry> Reader::Response(EntryLine& line) {
  if (line.response.text.empty()) return Fault("response is required");
  absl::StatusOr<contract::Verdict> verdict =
      contract_->ValidateArchived(Take(line.response.text), std::exchange(line.block_markdown, {}));
  if (!verdict.ok()) return verdict.status();
  if (verdict->accepted()) return run::ResponseEntry(*verdict, line.draft_id, line.hold_images);
  const contract::Finding& first = verdict->violations.front();
  return Fault("the response is refused at \"{}\": {}", first.path, first.message);
}

absl::Status Reader::Add(RunLine& line) {
  const auto at = runs_.find(line.run);
  if (at == runs_.end()) return Fault("no entry has this run");
  Run& run = at->second;
  if (std::exchange(run.has_line, true)) return Fault("the run {} is repeated", line.run);
  const bool is_open = run.stored.status == store::Run::kOpen;
  run.stored.deadline = is_open ? absl::ToUnixMicros(line.expire_time) : 0;
  if (is_open && name_->family == &run::kPersons && run.stored.deadline == 0) {
    return Fault("the episode {} is open, so it needs an expire_time", line.run);
  }
  const store::Micros longest = name_->family->longest_life;
  if (line.state.keep_for > longest || line.expire_time > horizon_ + absl::Microseconds(longest)) {
    return Fault("keep_for_micros and expire_time may reach at most {} s ahead",
                 longest / store::kSecond);
  }
  if (!line.state.worker.empty() && !run::IsCallId(line.state.worker)) {
    return Fault("worker must be 1-256 printable ASCII characters");
  }
  if (line.state.latest_response_sequence > run.stored.last) {
    return Fault("latest_response_sequence is not in the run {}", line.run);
  }
  if (line.state.error.size() > run::kMaxReason ||
      line.state.queries.size() > run::kMaxOpenQueries) {
    return Fault("error or queries is longer than a run keeps");
  }
  line.state.reason = std::move(run.reason);
  if (run.stored.status != store::Run::kOpen) line.state.error = std::move(run.error);
  line.state.replaces = std::move(run.start.replaces);
  line.state.replaces_from = run.start.replaces_from;
  batch_.runs.emplace_back(run.stored).state = run::Encode(line.state);
  current_ = &run.stored;
  receipt_ids_.clear();
  receipt_bytes_ = 0;
  ++counts_.runs;
  return absl::OkStatus();
}

absl::Status Reader::Add(ReceiptLine& line) {
  if (current_ == nullptr) return Fault("a receipt follows the record of its run");
  if (!line.id.empty() && !run::IsCallId(line.id)) {
    return Fault("id must be at most 256 printable ASCII characters");
  }
  if (!receipt_ids_.insert(line.id).second) return Fault("the receipt is repeated");
  receipt_bytes_ += kNodeBytes + line.id.size();
  if (line.result.sequence < current_->first || line.result.sequence > current_->last) {
    return Fault("sequence is not in the run {}", current_->name);
  }
  batch_.receipts.push_back({current_->first, std::move(line.id), line.sent, line.canonical,
                             line.result.sequence, run::Encode(line.result)});
  ++counts_.receipts;
  return absl::OkStatus();
}

absl::Status Reader::Add(EndLine& line) {
  for (const auto& [id, run] : runs_) {
    if (!run.has_line) return Fault("the run {} has no run record", id);
  }
  if (log_.head == 0) return Fault("there is no entry");
  if (line.entries != counts_.entries || line.runs != counts_.runs ||
      line.receipts != counts_.receipts) {
    return Fault(
        "the end record counts {} entries, {} runs and {} receipts, but there are {}, {} "
        "and {}",
        line.entries, line.runs, line.receipts, counts_.entries, counts_.runs, counts_.receipts);
  }
  complete_ = true;
  return absl::OkStatus();
}

}  // namespace present::archive
