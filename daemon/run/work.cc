#include "daemon/run/work.h"

#include <algorithm>

#include "daemon/analytics/result.h"
#include "daemon/json/text.h"
#include "daemon/run/digest.h"

namespace present::run {
namespace {

using analytics::Item;

Digest NameOf(const Item& item) { return item.name.empty() ? Digest{} : DigestOf({item.name}); }

void Ask(std::vector<OpenQuery>& open, const Item& query, std::int64_t sequence) {
  if (query.adds != Item::Adds::kNothing && !open.empty()) {
    (query.adds == Item::Adds::kSql ? open.back().sql : open.back().details) = sequence;
    return;
  }
  if (open.size() == kMaxOpenQueries) open.erase(open.begin());
  open.push_back({NameOf(query), sequence});
}

// Gives the sequences of the entries of the query that `result` answers.
std::vector<std::int64_t> Answer(std::vector<OpenQuery>& open, const Item& result) {
  for (const Digest name : {NameOf(result), Digest{}}) {
    const auto query = std::ranges::find(open.rbegin(), open.rend(), name, &OpenQuery::name);
    if (query == open.rend()) continue;
    std::vector<std::int64_t> sequences{query->sequence, query->sql, query->details};
    std::erase(sequences, 0);
    std::ranges::sort(sequences);
    open.erase(std::next(query).base());
    return sequences;
  }
  return {};
}

bool IsEcho(Step& step, const Item& item) {
  if (item.kind != v1::KIND_USER_TEXT) return false;
  const std::string_view words = json::Trim(item.text);
  return words == json::Trim(step.loaded().question) || DigestOf({words}) == step.state().input;
}

}  // namespace

Work::Work(Arguments& arguments, const std::string& request_id, std::string_view field,
           absl::StatusOr<analytics::Items> read)
    : call{arguments.CallId("request_id", request_id), DigestOf({"work"})} {
  if (!read.ok()) {
    arguments.Require(false, field, "is refused: " + std::string(read.status().message()));
    return;
  }
  items = *std::move(read);
  // Over what is stored, so that a retry may be written another way.
  for (const Item& item : items) {
    call.sent = DigestOf({ToHex(call.sent), std::to_string(item.kind), item.name, item.summary,
                          item.text, item.json});
    for (const analytics::Rows& rows : item.rows) {
      call.sent = DigestOf({ToHex(call.sent), rows.json});
    }
  }
}

Result Work::AddTo(Step& step) {
  State& state = step.state();
  for (Item& item : items) {
    std::vector<std::int64_t> queries;
    if (item.kind == v1::KIND_RESULT) {
      queries = Answer(state.queries, item);
      state.error.clear();
    }
    if (item.text.empty() || IsEcho(step, item)) continue;
    if (item.main) state.final_summary = {};
    const std::int64_t sequence = step.Append(WorkEntry(item, queries));
    if (item.kind == v1::KIND_QUERY) Ask(state.queries, item, sequence);
    for (store::Part& part : PartsOf(item, sequence)) step.Attach(std::move(part));
  }
  return step.Remember(call, {.sequence = step.run().last});
}

store::Entry WorkEntry(Item& item, std::span<const std::int64_t> queries) {
  return {.kind = item.kind,
          .main = item.main,
          .text = std::move(item.text),
          .titles = std::move(item.summary),
          .json = analytics::Answering(std::move(item.json), queries)};
}

std::vector<store::Part> PartsOf(Item& item, std::int64_t sequence) {
  std::vector<store::Part> parts;
  for (analytics::Rows& rows : item.rows) {
    store::Part& part =
        parts.emplace_back(store::Part{sequence, rows.offset, {}, std::move(rows.json)});
    part.checksum = ChecksumOf(part);
  }
  return parts;
}

}  // namespace present::run
