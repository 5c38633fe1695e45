// The order in which a query lists a record's columns, in either database.
#pragma once

#include "daemon/store/records.h"

namespace present::store {

void ReadInto(auto& rows, Log& log) {
  rows.Read(log.id, log.key.owner, log.key.name, log.title, log.title_sequence, log.head,
            log.trimmed, log.trimmed_checksum, log.state_version, log.create_time, log.update_time,
            log.bytes);
}

void ReadInto(auto& rows, Usage& usage) { rows.Read(usage.owner, usage.logs, usage.bytes); }

void ReadInto(auto& rows, Run& run) {
  rows.Read(run.name, run.first, run.last, run.status, run.deadline, run.start_time,
            run.update_time, run.state);
}

// As far as Range::text_only goes.
void ReadText(auto& rows, Entry& entry) {
  rows.Read(entry.sequence, entry.run, entry.run_first, entry.time, entry.kind, entry.main,
            entry.checksum, entry.text, entry.titles);
}

// The rest of an entry.
void ReadContent(auto& rows, Entry& entry) {
  rows.Read(entry.json, entry.block_texts, entry.draft_id, entry.hold_images);
}

void ReadInto(auto& rows, Part& part) {
  rows.Read(part.sequence, part.offset, part.checksum, part.json);
}

void ReadInto(auto& rows, Receipt& receipt) {
  rows.Read(receipt.run_first, receipt.id, receipt.sent, receipt.canonical, receipt.sequence,
            receipt.reply);
}

}  // namespace present::store
