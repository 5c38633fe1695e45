// What each kind of entry holds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "daemon/contract/verdict.h"
#include "daemon/run/names.h"
#include "daemon/store/records.h"
#include "present/v1/entry.pb.h"

namespace present::run {

// The JSON of a run's first entry.
struct Start {
  std::string replaces;
  std::int64_t replaces_from = 0;

  static void Fields(auto& self, auto field) {
    field("replaces", self.replaces);
    field("replaces_from", self.replaces_from);
  }
};

// The JSON of a run's last entry.
struct End {
  int outcome = v1::OUTCOME_UNSPECIFIED;
  std::string reason;
  // Set if an error was the last thing in the run.
  std::string error;

  static void Fields(auto& self, auto field) {
    field("outcome", self.outcome);
    field("reason", self.reason);
    field("error", self.error);
  }
};

// These entries have no place in a log yet.
store::Entry StartEntry(std::string text, const Start& start);
store::Entry EndEntry(const Family& family, const End& end);
store::Entry TextEntry(v1::Kind kind, std::string text, std::string draft_id = {});
store::Entry DataEntry(std::string json, std::string text, bool main);
// Takes the verdict's content.
store::Entry ResponseEntry(contract::Verdict& verdict, std::string draft_id, bool hold_images);

// Whether TextEntry makes this kind.
bool IsPlainText(int kind);

// Over everything else in the record.
store::Digest ChecksumOf(const store::Entry& entry);
store::Digest ChecksumOf(const store::Part& part);

// Makes `entry` the next of `run`, and sets its checksum.
void Place(store::Entry& entry, store::Run& run, std::int64_t sequence, store::Micros time);

// "completed", "cancelled", "failed" or "interrupted".
std::string_view OutcomeWord(int outcome);
v1::RunStatus StatusOf(const store::Run& run);
void SetTime(store::Micros time, google::protobuf::Timestamp* out);

}  // namespace present::run
