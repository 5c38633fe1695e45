// Turns an archive's lines into what a store holds, and refuses what no daemon could have written.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "daemon/archive/lines.h"
#include "daemon/contract/contract.h"
#include "daemon/run/entries.h"
#include "daemon/run/names.h"
#include "daemon/store/store.h"

namespace present::archive {

// An error is INVALID_ARGUMENT and ends the reading.
class Reader {
 public:
  Reader(std::shared_ptr<const contract::Contract> contract, store::Micros now)
      : contract_(std::move(contract)), horizon_(absl::FromUnixMicros(now) + absl::Hours(24)) {}

  // Takes a line that is not blank.
  absl::Status Read(std::string_view line);

  // Set by the first line.
  const std::optional<run::Name>& name() const { return name_; }
  // Whether the end line has been read, and agrees with the rest.
  bool complete() const { return complete_; }

  // What has been read since the last call.
  store::Batch TakeBatch() {
    log_.bytes += store::BytesOf(batch_);
    return std::exchange(batch_, {});
  }
  const store::Log& log() const { return log_; }
  const std::string& state() const { return state_; }
  const EndLine& counts() const { return counts_; }
  // About how much memory it keeps of the lines so far.
  std::size_t held_bytes() const { return run_bytes_ + receipt_bytes_; }

 private:
  struct Run {
    store::Run stored;
    // The part of its state that its entries give.
    run::Start start;
    std::string reason;
    std::string error;
    bool has_line = false;
  };

  template <class Line>
  absl::Status Decoded(json::Document document);
  absl::Status Add(LogLine& line);
  absl::Status Add(EntryLine& line);
  absl::Status Add(RunLine& line);
  absl::Status Add(ReceiptLine& line);
  absl::Status Add(EndLine& line);
  absl::StatusOr<store::Entry> Content(EntryLine& line, Run& run);
  absl::StatusOr<store::Entry> Response(EntryLine& line);
  // Also adds its parts to the batch.
  absl::StatusOr<store::Entry> Work(EntryLine& line, const Run& run);

  std::shared_ptr<const contract::Contract> contract_;
  // Later entries would take on a time past this, and retention would never reach them.
  absl::Time horizon_;
  std::optional<run::Name> name_;
  store::Log log_;
  std::string state_;
  store::Micros latest_time_ = 0;
  std::map<std::string, Run> runs_;
  // The run of the latest run line, and the ids of its receipts.
  const store::Run* current_ = nullptr;
  std::set<std::string> receipt_ids_;
  std::size_t run_bytes_ = 0;
  std::size_t receipt_bytes_ = 0;
  // What was cut from the line that is being read.
  std::vector<std::string_view> more_rows_;
  EndLine counts_;
  bool complete_ = false;
  store::Batch batch_;
};

}  // namespace present::archive
