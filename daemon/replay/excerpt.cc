#include "daemon/replay/excerpt.h"

#include <algorithm>

#include "daemon/contract/mirror.h"
#include "daemon/replay/entry.h"
#include "daemon/run/state.h"
#include "present/v1/replay.pb.h"

namespace present::replay {
namespace {

constexpr int kEntriesField = v1::ListEntriesResponse::kEntriesFieldNumber;
static_assert(kEntriesField == v1::WatchResponse::kEntriesFieldNumber);

// Many entries are likely to fill a page, which then need not be copied as it grows.
constexpr std::size_t kManyEntries = 32;
constexpr std::size_t kFullPage = 1200 << 10;

}  // namespace

void Excerpt::Add(const store::Entry& entry) {
  ShowDetails(log_, entry, details_);
  Write(entry);
}

std::size_t Excerpt::AddWithQuery(store::Snapshot& snapshot, store::LogId log,
                                  const store::Entry& entry) {
  ShowDetails(log_, entry, details_);
  AddQuery(snapshot, log, details_);
  const std::size_t query_bytes = details_.result().query().ByteSizeLong();
  Write(entry);
  return query_bytes;
}

// The text and the response are most of the bytes, and are written with no objects between.
void Excerpt::Write(const store::Entry& entry) {
  items_.push_back({{entry.sequence, entry.checksum},
                    entry.run,
                    entry.draft_id,
                    entry.kind == v1::KIND_RUN_ENDED,
                    out_.size()});
  const std::size_t start = out_.Open(kEntriesField);
  out_.Text(v1::Entry::kTextFieldNumber, entry.text);
  if (entry.kind == v1::KIND_RESPONSE) {
    auto texts = run::Stored<std::vector<contract::BlockText>>(entry.block_texts);
    if (as_json_) {
      out_.Bytes(v1::Entry::kResponseJsonFieldNumber, entry.json);
      for (auto& text : texts)
        (*details_.mutable_block_markdown())[text.index] = std::move(text.markdown);
    } else {
      out_.Bytes(v1::Entry::kResponseFieldNumber, contract::ToTyped(entry.json, texts));
    }
  }
  out_.FieldsOf(details_);
  out_.Close(start);
  details_.Clear();
  if (items_.size() == kManyEntries) out_.Reserve(std::min(kFullPage, 16 * out_.size()));
}

void Excerpt::RemoveLast() {
  out_.Truncate(items_.back().offset);
  items_.pop_back();
}

run::SharedBytes Excerpt::Finish(const google::protobuf::MessageLite& rest) {
  out_.FieldsOf(rest);
  return run::Share(std::move(out_).Finish());
}

}  // namespace present::replay
