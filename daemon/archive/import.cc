// ArchiveService.Import.
#include <fmt/core.h>

#include "daemon/archive/reader.h"
#include "daemon/archive/service.h"
#include "daemon/json/text.h"
#include "daemon/store/wait.h"

namespace present::archive {
namespace {

// The longest line that an export can have is a result of 16 MiB, with its columns.
constexpr std::size_t kMaxLine = 18 << 20;
constexpr std::size_t kKeptLine = 64 << 10;

// Fills a log that has no name, and names it once the whole file has proved good.
class Importer final : public run::Sink<v1::ImportRequest, v1::ImportResponse>,
                       public std::enable_shared_from_this<Importer> {
 public:
  Importer(run::Caller caller, run::Stores stores, Reader reader, store::Workers& workers,
           std::shared_ptr<Room> room)
      : caller_(std::move(caller)),
        stores_(stores),
        workers_(workers),
        room_(std::move(room)),
        reader_(std::move(reader)) {}

  ~Importer() override {
    if (staged_ != 0) store().Discard(staged_);
    room_->Hold(caller_.owner, held_, 0).IgnoreError();
  }

  void Add(v1::ImportRequest request, std::function<void(absl::Status)> done) override {
    if (absl::Status room = Hold(request.jsonl().size()); !room.ok()) return done(room);
    workers_.Post([self = shared_from_this(), request = std::move(request), done](std::size_t) {
      if (self->requested_name_.empty()) self->requested_name_ = request.name();
      const absl::Status status = self->Take(request.jsonl());
      done(status.ok() ? self->Hold(0) : status);
    });
  }

  void Finish(run::Done<v1::ImportResponse> done) override {
    workers_.Post([self = shared_from_this(), done](std::size_t) { done(self->Commit()); });
  }

 private:
  store::Store& store() const { return stores_.Of(*name_); }

  absl::Status Hold(std::size_t request_bytes) {
    const std::size_t bytes = request_bytes + line_.capacity() + reader_.held_bytes();
    return room_->Hold(caller_.owner, held_, static_cast<std::int64_t>(bytes));
  }

  absl::Status AtLine(std::string_view fault) const {
    return absl::InvalidArgumentError(fmt::format("line {}: {}", line_number_, fault));
  }

  absl::Status Take(std::string_view piece) {
    for (;; ++line_number_) {
      const std::size_t end = piece.find('\n');
      line_.append(piece.substr(0, end));
      if (line_.size() > kMaxLine) return AtLine("it is longer than 18 MiB");
      if (end == std::string_view::npos) break;
      // Trimming also takes a carriage return and a byte-order mark.
      if (const std::string_view line = json::Trim(line_); !line.empty()) {
        if (absl::Status status = reader_.Read(line); !status.ok()) {
          return AtLine(std::string(status.message()));
        }
        last_read_ = line_number_;
      }
      line_.clear();
      if (line_.capacity() > kKeptLine) line_.shrink_to_fit();
      piece.remove_prefix(end + 1);
    }
    if (!reader_.name()) return absl::OkStatus();
    if (!name_) {
      if (absl::Status status = ChooseName(); !status.ok()) return status;
    }
    return store::Wait([&](store::Store::Done done) {
      store().Stage(caller_.owner, staged_, reader_.TakeBatch(), std::move(done));
    });
  }

  absl::Status NameInUse() const {
    return absl::AlreadyExistsError(name_->ToString() +
                                    " exists: delete it, or import under another name");
  }

  absl::Status ChooseName() {
    run::Arguments arguments(caller_);
    name_ = arguments.LogName(
        "name", requested_name_.empty() ? reader_.name()->ToString() : requested_name_,
        *reader_.name()->family);
    if (!arguments.ok()) return arguments.status();
    // Naming decides, but a long import should not wait until then to fail.
    return store::ReadAndWait(store(), [&](store::Snapshot& snapshot) {
      return snapshot.FindLog(name_->log) ? NameInUse() : absl::OkStatus();
    });
  }

  absl::StatusOr<v1::ImportResponse> Commit() {
    if (absl::Status status = Take("\n"); !status.ok()) return status;
    if (last_read_ == 0) return absl::InvalidArgumentError("line 1: the file is empty");
    line_number_ = last_read_;
    if (!reader_.complete()) return AtLine("the file ends here, without its end record");
    store::Log log = reader_.log();
    log.id = staged_;
    log.key = name_->log;
    const absl::Status status = store::Wait(
        [&](store::Store::Done done) { store().Name(log, reader_.state(), std::move(done)); });
    if (!status.ok()) return absl::IsAlreadyExists(status) ? NameInUse() : status;
    staged_ = 0;
    v1::ImportResponse reply;
    reply.set_name(name_->ToString());
    reply.set_entry_count(reader_.counts().entries);
    reply.set_run_count(reader_.counts().runs);
    return reply;
  }

  const run::Caller caller_;
  run::Stores stores_;
  store::Workers& workers_;
  const std::shared_ptr<Room> room_;
  std::int64_t held_ = 0;
  Reader reader_;
  std::string requested_name_;
  std::optional<run::Name> name_;
  store::LogId staged_ = 0;
  std::string line_;
  std::int64_t line_number_ = 1;
  std::int64_t last_read_ = 0;
};

}  // namespace

std::shared_ptr<run::Sink<v1::ImportRequest, v1::ImportResponse>> Service::Import(
    const run::Caller& caller) {
  return std::make_shared<Importer>(caller, stores_, Reader(catalog_.Current(), clock_()), workers_,
                                    room_);
}

}  // namespace present::archive
