// ReplayService.Search: a scan of entries' text, newest first, with a work budget for each page.
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "daemon/json/text.h"
#include "daemon/replay/budget.h"
#include "daemon/replay/entry.h"
#include "daemon/replay/position.h"
#include "daemon/replay/service.h"
#include "daemon/run/paging.h"

namespace present::replay {
namespace {

RE2::Options LiteralInAnyCase() {
  RE2::Options options;
  options.set_literal(true);
  options.set_case_sensitive(false);
  options.set_log_errors(false);
  return options;
}

// The question and the SQL that a result carries.
std::string QueryText(store::Snapshot& snapshot, const store::Log& log, std::int64_t sequence,
                      ReadBudget& budget) {
  v1::Entry result;
  if (const auto entry = snapshot.FindEntry(log.id, sequence)) {
    ShowDetails({.log = log.key}, *entry, result);
  }
  AddQuery(snapshot, log.id, result);
  budget.SpendOnLookUps(result.ByteSizeLong());
  const v1::Query& query = result.result().query();
  return std::string(json::Trim(query.question() + "\n" + query.sql()));
}

class Query {
 public:
  Query(std::string_view text, bool main_only, run::Page page)
      : pattern_(std::string(text), LiteralInAnyCase()),
        main_only_(main_only),
        page_(std::move(page)) {}

  bool main_only() const { return main_only_; }
  const run::Page& page() const { return page_; }

  // In the main view a result carries its query, which is in other entries.
  bool ReadsMoreFor(const store::Entry& entry) const {
    return main_only_ && entry.main && entry.kind == v1::KIND_RESULT;
  }

  std::optional<v1::Hit> Match(store::Snapshot& snapshot, const run::Family& family,
                               const store::Log& log, const store::Entry& entry,
                               ReadBudget& budget) const {
    if (main_only_ && !entry.main) return std::nullopt;
    // An end's text is our own sentence; its reason is in `titles`.
    std::optional<std::string> snippet;
    if (entry.kind != v1::KIND_RUN_ENDED) snippet = Snippet(entry.text);
    if (!snippet) snippet = Snippet(entry.titles);
    if (!snippet && entry.sequence == log.trimmed + 1) snippet = Snippet(log.title);
    if (!snippet && ReadsMoreFor(entry)) {
      snippet = Snippet(QueryText(snapshot, log, entry.sequence, budget));
    }
    if (!snippet) return std::nullopt;
    v1::Hit hit;
    Locate({&family, log.key}, entry, hit);
    hit.set_snippet(*std::move(snippet));
    return hit;
  }

 private:
  std::optional<std::string> Snippet(std::string_view text) const {
    re2::StringPiece match;
    if (text.empty() ||
        !pattern_.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, &match, 1)) {
      return std::nullopt;
    }
    const std::string_view before = text.substr(0, match.data() - text.data());
    const std::string_view after = text.substr(before.size() + match.size());
    const std::string_view lead = json::Tail(before, 60);
    const std::string_view trail = json::Head(after, 100);
    return fmt::format("{}{}{}{}{}", lead.size() < before.size() ? "…" : "", lead,
                       text.substr(before.size(), match.size()), trail,
                       trail.size() < after.size() ? "…" : "");
  }

  RE2 pattern_;
  bool main_only_;
  run::Page page_;
};

absl::Status SearchParent(store::Snapshot& snapshot, const run::Name& parent, const Query& query,
                          v1::SearchResponse& reply) {
  const absl::StatusOr<Scope> scope = Scope::Find(snapshot, parent);
  if (!scope.ok()) return scope.status();
  store::Range range = scope->Range();
  range.newest_first = range.text_only = true;
  range.main_only = query.main_only();
  run::Resume last{};
  if (const std::optional<run::Resume>& resume = query.page().resume()) {
    const Position position{(*resume)[0], store::Digest((*resume)[1])};
    if (absl::Status status = position.Check(snapshot, scope->log); !status.ok()) return status;
    range.before = position.sequence;
  }
  ReadBudget budget;
  bool may_go_on = true;
  const auto visit = [&](const store::Entry& entry) {
    std::optional<v1::Hit> hit = query.Match(snapshot, *parent.family, scope->log, entry, budget);
    if (!may_go_on || (hit && reply.hits_size() == query.page().size())) {
      reply.set_next_page_token(query.page().Token(last));
      return false;
    }
    if (hit) *reply.add_hits() = *std::move(hit);
    may_go_on = budget.Spend(entry);
    last = {entry.sequence, static_cast<std::int64_t>(entry.checksum)};
    return true;
  };
  // Scans of entries do not nest, so this one stops for an entry whose match reads others.
  for (;;) {
    std::optional<store::Entry> held;
    snapshot.ScanEntries(range, [&](const store::Entry& entry) {
      if (!query.ReadsMoreFor(entry)) return visit(entry);
      held = entry;
      return false;
    });
    if (!held || !visit(*held)) return absl::OkStatus();
    range.before = held->sequence;
  }
}

// One page over both stores. Entries are ordered by time, then store, then the store's own id.
class SearchOfAll {
 public:
  SearchOfAll(run::Arguments& arguments, std::shared_ptr<const Query> query)
      : owners_{arguments.Everything(run::kPersons).log.owner,
                arguments.Everything(run::kSessions).log.owner},
        query_(std::move(query)) {}

  void Scan(store::Snapshot& snapshot, const run::Family& family) {
    const std::int64_t rank = &family == &run::kSessions ? 1 : 0;
    store::Place before;
    if (const std::optional<run::Resume>& resume = query_->page().resume()) {
      const auto [time, resume_rank, id, unused] = *resume;
      before = {time, rank == resume_rank ? id : rank < resume_rank ? store::kEnd : 0};
    }
    ReadBudget budget;
    int hits = 0;
    snapshot.ScanAllText(
        owners_.at(rank), before,
        [&](const store::Log& log, const store::Entry& entry, const store::Place& place) {
          const run::Resume key{place.time, rank, place.id};
          if (reached_ && key < *reached_) return false;
          if (std::optional<v1::Hit> hit = query_->Match(snapshot, family, log, entry, budget)) {
            hits_.emplace_back(key, *std::move(hit));
            ++hits;
          }
          if (budget.Spend(entry) && hits <= query_->page().size()) return true;
          reached_ = key;
          return false;
        });
  }

  v1::SearchResponse Merge() {
    std::ranges::sort(hits_, std::greater(), [](const auto& hit) { return hit.first; });
    v1::SearchResponse reply;
    for (auto& [key, hit] : hits_) {
      if (reached_ && key < *reached_) break;
      if (reply.hits_size() == query_->page().size()) {
        reached_ = hits_[reply.hits_size() - 1].first;
        break;
      }
      *reply.add_hits() = std::move(hit);
    }
    if (reached_) reply.set_next_page_token(query_->page().Token(*reached_));
    return reply;
  }

 private:
  // By the rank of the store.
  const std::array<std::string, 2> owners_;
  std::shared_ptr<const Query> query_;
  std::vector<std::pair<run::Resume, v1::Hit>> hits_;
  // Both scans got at least this far. Not set if both got to the end.
  std::optional<run::Resume> reached_;
};

void SearchAll(run::Stores stores, std::shared_ptr<SearchOfAll> search, const run::Family& family,
               run::Done<v1::SearchResponse> done) {
  stores.Of({&family}).Read(
      [search, &family](store::Snapshot& snapshot) {
        search->Scan(snapshot, family);
        return absl::OkStatus();
      },
      [stores, search, &family, done = std::move(done)](absl::Status status) {
        if (!status.ok()) return done(std::move(status));
        &family == &run::kSessions ? SearchAll(stores, search, run::kPersons, done)
                                   : done(search->Merge());
      });
}

}  // namespace

void Service::Search(const run::Caller& caller, const v1::SearchRequest& request,
                     run::Done<v1::SearchResponse> done) {
  run::Arguments arguments(caller);
  const bool of_all = request.parent().empty();
  const run::Name parent =
      of_all ? arguments.Everything(caller.only.starts_with(run::kPersons.logs) ? run::kPersons
                                                                                : run::kSessions)
             : arguments.Parent(request.parent());
  const std::string_view text =
      json::Trim(arguments.RequiredText("query", request.query(), run::kMaxTitle));
  const bool main_only = arguments.MainView(request.view());
  if (!arguments.ok()) return done(arguments.status());
  run::Page page(arguments, fmt::format("search {} {} {}", request.parent(), main_only, text),
                 request.page_token(), arguments.PageSize(request.page_size(), 20));
  if (!arguments.ok()) return done(arguments.status());
  auto query = std::make_shared<const Query>(text, main_only, std::move(page));
  if (parent.log.name.empty()) {
    return SearchAll(stores_, std::make_shared<SearchOfAll>(arguments, query), run::kSessions,
                     std::move(done));
  }
  run::Answer(stores_.Of(parent), std::move(done),
              [parent, query, of_all](store::Snapshot& snapshot, v1::SearchResponse& reply) {
                if (of_all && !snapshot.FindLog(parent.log)) return absl::OkStatus();
                return SearchParent(snapshot, parent, *query, reply);
              });
}

}  // namespace present::replay
