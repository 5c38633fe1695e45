// ReplayService.ListRows.
#include <fmt/core.h>

#include "daemon/analytics/result.h"
#include "daemon/replay/position.h"
#include "daemon/replay/service.h"
#include "daemon/run/paging.h"

namespace present::replay {
namespace {

constexpr int kDefaultRows = 1000;
constexpr int kMaxRows = 50'000;
constexpr std::size_t kPageBytes = 1 << 20;

class RowListing {
 public:
  RowListing(run::Name parent, const v1::ListRowsRequest& request, bool full_view, run::Page page)
      : parent_(std::move(parent)),
        sequence_(request.sequence()),
        full_view_(full_view),
        page_(std::move(page)),
        next_(page_.resume() ? (*page_.resume())[0] : request.skip()) {}

  absl::Status operator()(store::Snapshot& snapshot, v1::ListRowsResponse& reply) {
    const absl::StatusOr<Scope> scope = Scope::Find(snapshot, parent_);
    if (!scope.ok()) return scope.status();
    const std::optional<store::Entry> entry = scope->FindEntry(snapshot, sequence_);
    if (!entry || entry->kind != v1::KIND_RESULT || (!entry->main && !full_view_)) {
      return absl::NotFoundError(
          fmt::format("{} has no result at sequence {}", parent_.ToString(), sequence_));
    }
    const auto checksum = static_cast<std::int64_t>(entry->checksum);
    if (page_.resume() && (*page_.resume())[1] != checksum) {
      return absl::OutOfRangeError("the result is not the one that the page token is from");
    }
    const auto result = json::Document::Parse(entry->json);
    const json::Value* first = result.ok() ? result->root().Find("rows") : nullptr;
    const json::Value* count = result.ok() ? result->root().Find("row_count") : nullptr;
    if (first == nullptr || count == nullptr) return Damaged();
    analytics::ShowColumns(result->root(), *reply.mutable_columns());
    reply.set_row_count(count->Integer().value_or(0));
    Show(*first, 0, reply);
    if (WantsMore(reply)) {
      snapshot.ScanParts(scope->log.id, sequence_, next_, [&](const store::Part& part) {
        const auto rows = json::Document::Parse(part.json);
        if (!rows.ok() || part.offset > next_) return false;
        Show(rows->root(), part.offset, reply);
        return WantsMore(reply);
      });
    }
    if (WantsMore(reply)) return Damaged();
    if (next_ < reply.row_count()) reply.set_next_page_token(page_.Token({next_, checksum}));
    return absl::OkStatus();
  }

 private:
  absl::Status Damaged() const {
    return absl::DataLossError(
        fmt::format("the result at sequence {} is damaged; run presentd --check", sequence_));
  }

  bool WantsMore(const v1::ListRowsResponse& reply) const {
    return next_ < reply.row_count() && reply.rows_size() < page_.size() && bytes_ < kPageBytes;
  }

  void Show(const json::Value& rows, std::int64_t offset, v1::ListRowsResponse& reply) {
    for (; next_ - offset < std::ssize(rows.children) && WantsMore(reply); ++next_) {
      bytes_ += analytics::ShowRow(rows.children[next_ - offset], *reply.add_rows());
    }
  }

  run::Name parent_;
  std::int64_t sequence_;
  bool full_view_;
  run::Page page_;
  // The row to show next.
  std::int64_t next_;
  std::size_t bytes_ = 0;
};

}  // namespace

void Service::ListRows(const run::Caller& caller, const v1::ListRowsRequest& request,
                       run::Done<v1::ListRowsResponse> done) {
  run::Arguments arguments(caller);
  const run::Name parent = arguments.Parent(request.parent());
  arguments.Require(request.sequence() > 0, "sequence", "must be that of a result's entry");
  arguments.Require(request.skip() >= 0, "skip", "must not be negative");
  run::Page page(arguments, fmt::format("rows {} {}", request.parent(), request.sequence()),
                 request.page_token(),
                 arguments.PageSize(request.page_size(), kDefaultRows, kMaxRows));
  arguments.Require(!page.resume() || (*page.resume())[0] >= 0, "page_token", "is not valid");
  if (!arguments.ok()) return done(arguments.status());
  run::Answer(stores_.Of(parent), std::move(done),
              RowListing(parent, request, caller.full_view, std::move(page)));
}

}  // namespace present::replay
