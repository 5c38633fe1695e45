// The lines of an archive. docs/archive.md describes them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "daemon/run/state.h"

namespace present::archive {

inline constexpr int kFormat = 1;

// The first line. On every line, `record` says which kind it is.
struct LogLine {
  static constexpr char kRecord[] = "log";

  std::string record = kRecord;
  int format = 0;
  std::string name;
  std::string title;
  std::int64_t title_sequence = 0;
  absl::Time create_time;
  absl::Time update_time;
  std::int64_t trimmed = 0;
  store::Digest trimmed_checksum{};
  std::int64_t state_version = 0;
  std::string state_json;

  static void Fields(auto& self, auto field) {
    field("record", self.record);
    field("format", self.format);
    field("name", self.name);
    field("title", self.title);
    field("title_sequence", self.title_sequence);
    field("create_time", self.create_time);
    field("update_time", self.update_time);
    field("trimmed", self.trimmed);
    field("trimmed_checksum", self.trimmed_checksum);
    field("state_version", self.state_version);
    field("state_json", self.state_json);
  }
};

// It has only what cannot be derived: no text for a response, an end or `work`, and no checksum.
struct EntryLine {
  static constexpr char kRecord[] = "entry";

  // `rows` is the JSON of its parts.
  static EntryLine Of(const store::Entry& entry, std::span<const std::string> rows);

  std::string record = kRecord;
  std::int64_t sequence = 0;
  std::string run;
  absl::Time time;
  std::string kind;
  std::string summary;
  std::string text;
  std::string replaces;
  std::int64_t replaces_from = 0;
  std::string outcome;
  std::string reason;
  std::string error;
  run::RawJson response;
  run::RawJson work;
  std::vector<contract::BlockText> block_markdown;
  std::string data_json;
  bool full_view_only = false;
  std::string draft_id;
  bool hold_images = false;

  static void Fields(auto& self, auto field) {
    field("record", self.record);
    field("sequence", self.sequence);
    field("run", self.run);
    field("time", self.time);
    field("kind", self.kind);
    field("summary", self.summary);
    field("text", self.text);
    field("replaces", self.replaces);
    field("replaces_from", self.replaces_from);
    field("outcome", self.outcome);
    field("reason", self.reason);
    field("error", self.error);
    field("response", self.response);
    field("work", self.work);
    field("block_markdown", self.block_markdown);
    field("data_json", self.data_json);
    field("full_view_only", self.full_view_only);
    field("draft_id", self.draft_id);
    field("hold_images", self.hold_images);
  }
};

// What a run's entries do not say about it.
struct RunLine {
  static constexpr char kRecord[] = "run";

  static RunLine Of(const store::Run& run);

  std::string record = kRecord;
  std::string run;
  absl::Time expire_time;
  run::State state;

  static void Fields(auto& self, auto field) {
    field("record", self.record);
    field("run", self.run);
    field("expire_time", self.expire_time);
    run::State::LifecycleFields(self.state, field);
  }
};

// A receipt of the run on the latest run line.
struct ReceiptLine {
  static constexpr char kRecord[] = "receipt";

  static ReceiptLine Of(const store::Receipt& receipt);

  std::string record = kRecord;
  std::string id;
  store::Digest sent{};
  store::Digest canonical{};
  run::Result result;

  static void Fields(auto& self, auto field) {
    field("record", self.record);
    field("id", self.id);
    field("sent", self.sent);
    field("canonical", self.canonical);
    field("sequence", self.result.sequence);
    run::Result::Fields(self.result, field);
  }
};

// The last line, so that a file that was cut short is never taken for a whole one.
struct EndLine {
  static constexpr char kRecord[] = "end";

  std::string record = kRecord;
  std::int64_t entries = 0;
  std::int64_t runs = 0;
  std::int64_t receipts = 0;

  static void Fields(auto& self, auto field) {
    field("record", self.record);
    field("entries", self.entries);
    field("runs", self.runs);
    field("receipts", self.receipts);
  }
};

// The Kind or Outcome that an entry line names, or 0.
int KindNamed(std::string_view word);
int OutcomeNamed(std::string_view word);

}  // namespace present::archive
