// ArchiveService.Export.
#include <map>

#include "daemon/archive/lines.h"
#include "daemon/archive/service.h"
#include "daemon/json/text.h"

namespace present::archive {
namespace {

using Reply = std::optional<v1::ExportResponse>;

constexpr std::size_t kPieceBytes = 512 << 10;

// Each piece is its own read, so that a slow client holds no snapshot. Entries and ended runs never
// change; the first read keeps the rest.
class Exporter final : public run::Source<v1::ExportResponse>,
                       public std::enable_shared_from_this<Exporter> {
 public:
  Exporter(store::Store& store, run::Name name) : store_(store), name_(std::move(name)) {}

  void Next(run::Done<Reply> done) override {
    if (ended_ || full()) return done(TakePiece());
    store_.Read([this](store::Snapshot& snapshot) { return Fill(snapshot); },
                [self = shared_from_this(), done = std::move(done)](absl::Status status) {
                  status.ok() ? done(self->TakePiece()) : done(std::move(status));
                });
  }

 private:
  bool full() const { return text_.size() >= kPieceBytes; }

  template <class Line>
  void Write(const Line& line) {
    text_.append(run::Encode(line)).push_back('\n');
  }

  Reply TakePiece() {
    if (text_.empty()) return std::nullopt;
    v1::ExportResponse piece;
    piece.set_jsonl(std::string(json::Head(text_, 2 * kPieceBytes)));
    text_.erase(0, piece.jsonl().size());
    piece.set_entries_sent(end_.entries);
    piece.set_entry_count(log_.head - log_.trimmed);
    return piece;
  }

  absl::Status Fill(store::Snapshot& snapshot) {
    const std::optional<store::Log> log = snapshot.FindLog(name_.log);
    if (log_.id == 0) {
      if (!log) return name_.NotFound();
      Begin(snapshot, *log);
    } else if (!log || log->id != log_.id || log->trimmed != log_.trimmed) {
      return absl::AbortedError(name_.ToString() + " was deleted or trimmed during the export");
    }
    snapshot.ScanEntries(
        {.log = log_.id, .after = log_.trimmed + end_.entries, .before = log_.head + 1},
        [&](const store::Entry& entry) {
          Write(EntryLine::Of(entry, RowsOf(snapshot, entry)));
          ++end_.entries;
          return !full();
        });
    if (!full()) FillRuns(snapshot);
    if (!full()) {
      Write(end_);
      ended_ = true;
    }
    return absl::OkStatus();
  }

  std::vector<std::string> RowsOf(store::Snapshot& snapshot, const store::Entry& entry) const {
    std::vector<std::string> rows;
    if (entry.kind != v1::KIND_RESULT) return rows;
    snapshot.ScanParts(log_.id, entry.sequence, 0, [&](const store::Part& part) {
      rows.push_back(part.json);
      return true;
    });
    return rows;
  }

  void Begin(store::Snapshot& snapshot, const store::Log& log) {
    log_ = log;
    Write(LogLine{.format = kFormat,
                  .name = name_.ToString(),
                  .title = log.title,
                  .title_sequence = log.title_sequence,
                  .create_time = absl::FromUnixMicros(log.create_time),
                  .update_time = absl::FromUnixMicros(log.update_time),
                  .trimmed = log.trimmed,
                  .trimmed_checksum = log.trimmed_checksum,
                  .state_version = log.state_version,
                  .state_json = snapshot.State(log.id)});
    snapshot.ScanRunsByActivity(log.id, store::kEnd, true, [&](const store::Run& run) {
      open_runs_[run.first] = run;
      return true;
    });
  }

  void FillRuns(store::Snapshot& snapshot) {
    if (run_first_ != 0) FillReceipts(snapshot);
    snapshot.ScanRunsByStart(log_.id, std::int64_t{run_first_}, [&](const store::Run& run) {
      if (full() || run.first > log_.head) return false;
      const auto open = open_runs_.find(run.first);
      Write(RunLine::Of(open == open_runs_.end() ? run : open->second));
      ++end_.runs;
      run_first_ = run.first;
      next_receipt_.clear();
      FillReceipts(snapshot);
      return true;
    });
  }

  void FillReceipts(store::Snapshot& snapshot) {
    const std::string from = next_receipt_;
    snapshot.ScanReceipts(log_.id, run_first_, from, [&](const store::Receipt& receipt) {
      // Ids are printable, so this is the least that can follow.
      next_receipt_ = receipt.id + " ";
      if (receipt.sequence > log_.head) return true;
      Write(ReceiptLine::Of(receipt));
      ++end_.receipts;
      return !full();
    });
  }

  store::Store& store_;
  const run::Name name_;
  // As they were at the first read.
  store::Log log_;
  std::map<std::int64_t, store::Run> open_runs_;

  EndLine end_;
  std::int64_t run_first_ = 0;
  std::string next_receipt_;
  bool ended_ = false;
  std::string text_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<run::Source<v1::ExportResponse>>> Service::Export(
    const run::Caller& caller, const v1::ExportRequest& request) {
  run::Arguments arguments(caller);
  const run::Name name = arguments.Parent(request.name());
  if (absl::IsInvalidArgument(arguments.status()) || !name.run.empty()) {
    return absl::InvalidArgumentError("name must be sessions/ID or persons/ID");
  }
  if (!arguments.ok()) return arguments.status();
  return std::make_shared<Exporter>(stores_.Of(name), name);
}

}  // namespace present::archive
