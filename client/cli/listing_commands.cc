// list, search and history.

#include <fmt/core.h>

#include <algorithm>

#include "client/cli/context.h"
#include "client/cli/progress.h"
#include "client/cli/transcript.h"
#include "present/v1/person.pb.h"
#include "present/v1/session.pb.h"

namespace present::cli {
namespace {

const auto& Items(const v1::ListSessionsResponse& page) { return page.sessions(); }
const auto& Items(const v1::ListPersonsResponse& page) { return page.persons(); }
const auto& Items(const v1::ListTurnsResponse& page) { return page.turns(); }
const auto& Items(const v1::ListEpisodesResponse& page) { return page.episodes(); }

template <class Log>
Row LogRow(const Log& log, std::string last_cell) {
  return {log.name(), LocalTime(log.update_time()),
          std::to_string(log.last_sequence() - log.first_sequence() + 1), std::move(last_cell)};
}

Row RowOf(const v1::Session& session) { return LogRow(session, session.title()); }

Row RowOf(const v1::Person& person) {
  return LogRow(person, std::to_string(person.state_version()));
}

Row RowOf(const v1::Run& run) {
  std::string status = StatusName(run.status());
  if (!run.reason().empty()) status += ": " + run.reason();
  if (!run.replaces().empty()) status += "; replaces " + run.replaces();
  if (!run.worker().empty()) status += "; worker " + run.worker();
  return {run.name(), LocalTime(run.update_time()), status};
}

// Shows listings one below the other.
class Lister {
 public:
  Lister(Context& context, const ListArguments& arguments)
      : context_(context), arguments_(arguments) {}

  template <class Request, class Reply>
  void Logs(std::string kind, std::string last_heading) {
    Show<Reply>(
        Request(),
        {{std::move(kind), true}, {"Updated", true}, {"Entries"}, {std::move(last_heading)}});
  }

  template <class Request, class Reply>
  void Runs(std::string kind, const std::string& parent) {
    Request request;
    request.set_parent(parent);
    request.set_open_only(arguments_.open);
    Show<Reply>(request, {{std::move(kind), true}, {"Updated", true}, {"Status"}});
  }

  absl::Status Finish() {
    if (status_.ok() && !shown_ && !context_.json()) context_.Remark("Nothing to list.");
    return status_;
  }

 private:
  template <class Reply, class Request>
  void Show(Request request, std::vector<Column> columns) {
    if (!status_.ok()) return;
    request.set_page_size(std::min(arguments_.limit, kLargestPage));
    std::vector<Row> rows;
    int count = 0;
    bool more = false;
    status_ = context_.ForEachPage<Reply>(request, [&](const Reply& page) {
      for (const auto& item : Items(page)) {
        if (++count > arguments_.limit) break;
        context_.json() ? context_.PrintJson(item) : rows.push_back(RowOf(item));
      }
      more = count > arguments_.limit || !page.next_page_token().empty();
      return count < arguments_.limit;
    });
    if (!rows.empty()) {
      if (std::exchange(shown_, true)) context_.out().Blank();
      context_.out().Table(std::move(columns), std::move(rows));
    }
    if (status_.ok() && more) context_.Remark("There are more; raise --limit to see them.");
  }

  Context& context_;
  const ListArguments& arguments_;
  absl::Status status_;
  bool shown_ = false;
};

void DrawHit(const v1::Hit& hit, Page& page) {
  page.Text(fmt::format("{} · entry {} · {} · {}", hit.run(), hit.sequence(), KindName(hit.kind()),
                        LocalTime(hit.time())),
            Style::kStrong);
  page.Text(hit.snippet(), Style::kPlain, "  ");
}

}  // namespace

absl::Status List(Context& context, const ListArguments& arguments) {
  const std::string& name = arguments.name;
  const bool persons = name == "persons" || IsPersonName(name);
  const bool sessions = !persons;
  const std::string parent = name == "sessions" || name == "persons" ? "" : name;
  Lister lister(context, arguments);
  if (parent.empty() && !arguments.open) {
    if (sessions)
      lister.Logs<v1::ListSessionsRequest, v1::ListSessionsResponse>("Session", "Title");
    if (persons || name.empty()) {
      lister.Logs<v1::ListPersonsRequest, v1::ListPersonsResponse>("Person", "State version");
    }
  } else {
    if (sessions) lister.Runs<v1::ListTurnsRequest, v1::ListTurnsResponse>("Turn", parent);
    if (persons || name.empty()) {
      lister.Runs<v1::ListEpisodesRequest, v1::ListEpisodesResponse>("Episode", parent);
    }
  }
  return lister.Finish();
}

absl::Status Search(Context& context, const SearchArguments& arguments) {
  v1::SearchRequest request;
  request.set_parent(arguments.name);
  request.set_query(arguments.query);
  request.set_view(arguments.full ? v1::VIEW_FULL : v1::VIEW_MAIN);
  request.set_page_size(std::min(arguments.limit, kLargestPage));
  Progress progress("Searching", "pages");
  int pages = 0;
  int count = 0;
  bool more = false;
  absl::Status status =
      context.ForEachPage<v1::SearchResponse>(request, [&](const v1::SearchResponse& page) {
        for (const v1::Hit& hit : page.hits()) {
          if (++count > arguments.limit) break;
          progress.Clear();
          context.json() ? context.PrintJson(hit) : DrawHit(hit, context.out());
        }
        progress.Update(++pages);
        more = count > arguments.limit || !page.next_page_token().empty();
        return count < arguments.limit;
      });
  progress.Clear();
  if (!status.ok()) return status;
  if (more) context.Remark("There may be more; raise --limit to search on.");
  if (count == 0 && !context.json()) context.Remark("Nothing found.");
  return status;
}

absl::Status History(Context& context, const HistoryArguments& arguments) {
  v1::GetHistoryRequest request;
  request.set_parent(arguments.name);
  request.set_max_bytes(arguments.max_bytes);
  request.set_include_data(arguments.data);
  const auto history = context.Call<v1::GetHistoryResponse>(request);
  if (!history.ok()) return history.status();
  if (context.json()) {
    context.PrintJson(*history);
    return absl::OkStatus();
  }
  if (history->truncated()) context.Remark("Earlier text is left out; see --max-bytes.");
  for (const v1::HistoryMessage& message : history->messages()) {
    const bool completed = message.run_status() == v1::RUN_STATUS_COMPLETED;
    context.out().Text(
        message.role() + (completed ? "" : " (run " + StatusName(message.run_status()) + ")"),
        completed ? Style::kStrong : Style::kNotice);
    context.out().Text(message.text(), Style::kPlain, "  ");
    if (!message.data_json().empty()) context.out().Text(message.data_json(), Style::kFaint, "  ");
  }
  return absl::OkStatus();
}

}  // namespace present::cli
