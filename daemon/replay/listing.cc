// ReplayService.ListEntries.
#include <fmt/core.h>

#include "daemon/replay/service.h"
#include "daemon/replay/view.h"
#include "daemon/run/paging.h"

namespace present::replay {
namespace {

struct Listing {
  absl::Status operator()(store::Snapshot& snapshot,
                          run::Serialised<v1::ListEntriesResponse>& out) const {
    const absl::StatusOr<Scope> scope = Scope::Find(snapshot, view.parent);
    if (!scope.ok()) {
      if (!after.checksum && !page.resume()) return scope.status();
      return absl::OutOfRangeError(view.parent.ToString() +
                                   " does not exist, so there is nothing to resume");
    }
    store::Range range = scope->Range();
    range.newest_first = newest_first;
    Position from = after;
    if (const std::optional<run::Resume>& resume = page.resume()) {
      // A token is a cursor and, going backwards, where to stop.
      const Position last{(*resume)[0], store::Digest((*resume)[1])};
      from = newest_first ? Position{(*resume)[2]} : last;
      if (newest_first) {
        if (absl::Status status = last.Check(snapshot, scope->log); !status.ok()) return status;
        range.before = last.sequence;
      }
    }
    if (absl::Status status = from.Check(snapshot, scope->log); !status.ok()) return status;
    range.after = std::max(range.after, from.sequence);
    Excerpt entries = view.NewExcerpt();
    v1::ListEntriesResponse rest;
    if (!view.Show(snapshot, range, page.size(), entries)) {
      const Position last = entries.items().back().position;
      rest.set_next_page_token(page.Token(
          {last.sequence, static_cast<std::int64_t>(last.checksum.value_or(store::Digest())),
           newest_first ? from.sequence : 0}));
    }
    out.bytes = entries.Finish(rest);
    return absl::OkStatus();
  }

  View view;
  Position after;
  bool newest_first;
  run::Page page;
};

}  // namespace

void Service::ListEntries(const run::Caller& caller, const v1::ListEntriesRequest& request,
                          run::Done<run::Serialised<v1::ListEntriesResponse>> done) {
  run::Arguments arguments(caller);
  const View view(arguments, request);
  Listing listing{
      view, Position::After(arguments, request), request.newest_first(),
      run::Page(arguments,
                fmt::format("{} {} {}", request.parent(), view.main_only, request.newest_first()),
                request.page_token(), arguments.PageSize(request.page_size()))};
  if (!arguments.ok()) return done(arguments.status());
  run::Answer(stores_.Of(view.parent), std::move(done), std::move(listing));
}

}  // namespace present::replay
