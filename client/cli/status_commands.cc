// status, owners and stuck.

#include <fmt/core.h>

#include <map>

#include "client/cli/context.h"
#include "client/cli/text.h"
#include "client/cli/transcript.h"
#include "present/v1/admin.pb.h"

namespace present::cli {
namespace {

constexpr int kFindingsShown = 5;

std::string Size(std::int64_t bytes) {
  if (bytes < 1024) return Count(bytes, "byte", "bytes");
  auto size = static_cast<double>(bytes) / 1024;
  const char* unit = "KMGTPE";
  for (; size >= 1024; ++unit) size /= 1024;
  return fmt::format("{:.1f} {}iB", size, *unit);
}

void Extend(std::string& list, std::string_view item) {
  list.append(list.empty() ? "" : ", ").append(item);
}

std::string Calls(const v1::Activity& activity) {
  std::string failures;
  for (const auto& [code, count] : std::map<std::string, std::int64_t>(
           activity.failed_calls().begin(), activity.failed_calls().end())) {
    Extend(failures, fmt::format("{} {}", count, code));
  }
  return fmt::format("{}; {}", activity.calls(), failures.empty() ? "none failed" : failures);
}

std::string Commits(const v1::Activity& activity) {
  if (activity.commits() == 0) return "0";
  const auto commits = static_cast<double>(activity.commits());
  const double milliseconds = static_cast<double>(activity.commit_time().seconds()) * 1e3 +
                              activity.commit_time().nanos() / 1e6;
  return fmt::format("{}; on average {:.1f} writes in {:.2f} ms", activity.commits(),
                     static_cast<double>(activity.committed_writes()) / commits,
                     milliseconds / commits);
}

std::string Findings(const google::protobuf::RepeatedPtrField<v1::FindingCount>& findings) {
  std::string list;
  for (int i = 0; i < findings.size() && i < kFindingsShown; ++i) {
    const v1::FindingCount& finding = findings[i];
    Extend(list, fmt::format("{} {}{}{}", finding.count(), finding.code(),
                             finding.block_type().empty() ? "" : " in ", finding.block_type()));
  }
  return list.empty() ? "none" : list;
}

std::string Plugins(const v1::GetStatusResponse& status) {
  int ready = 0;
  std::string others;
  for (const v1::Plugin& plugin : status.plugins()) {
    if (plugin.state() == v1::PLUGIN_STATE_READY) {
      ++ready;
    } else {
      others += fmt::format(", {} {}", plugin.type(),
                            Words(v1::PluginState_Name(plugin.state()), "PLUGIN_STATE_"));
    }
  }
  return fmt::format(
      "{} ready{}{}{}", ready, others,
      status.reload_error().empty() ? "" : "; the latest reload failed: ", status.reload_error());
}

void Draw(Page& page, const v1::GetStatusResponse& status) {
  page.Text(fmt::format("presentd {} is {}{}", status.version(),
                        status.ready() ? "ready" : "not ready: ", status.problem()),
            status.ready() ? Style::kGood : Style::kBad);
  const auto line = [&](std::string_view name, const std::string& text) {
    if (!text.empty()) page.Text(text, Style::kPlain, fmt::format("{:12}", name));
  };
  const v1::Activity& activity = status.activity();
  line("Started", LocalTime(status.start_time()));
  line("Viewer", status.viewer_url());
  if (status.has_usage()) {
    line("Stored",
         fmt::format("{} and {} of {}, in {}",
                     Count(status.usage().sessions(), "Session", "Sessions"),
                     Count(status.usage().persons(), "Person", "Persons"),
                     Count(status.owners(), "owner", "owners"), Size(status.usage().bytes())));
  }
  line("Streams",
       fmt::format("{} of {}, with {}", status.streams().used(), status.streams().limit(),
                   Count(status.watchers(), "watch", "watches")));
  line("Queued", fmt::format("{} of {}", Size(status.queued_bytes().used()),
                             Size(status.queued_bytes().limit())));
  line("Plugins", Plugins(status));
  page.Blank();
  page.Text("Since it started", Style::kStrong);
  line("Calls", Calls(activity));
  line("Commits", Commits(activity));
  line("Responses", fmt::format("{} accepted, {} refused", activity.accepted_responses(),
                                activity.refused_responses()));
  line("Violations", Findings(activity.violations()));
  line("Repairs", Findings(activity.repairs()));
}

const auto& Items(const v1::ListOwnersResponse& page) { return page.owners(); }
const auto& Items(const v1::ListStuckRunsResponse& page) { return page.runs(); }

Row RowOf(const v1::Owner& owner) {
  return {owner.name(), std::to_string(owner.usage().sessions()),
          std::to_string(owner.usage().persons()), Size(owner.usage().bytes())};
}

Row RowOf(const v1::StuckRun& stuck) {
  const v1::Run& run = stuck.run();
  return {stuck.owner(), run.name(), LocalTime(run.update_time()),
          run.has_expire_time() ? LocalTime(run.expire_time()) : "never", run.worker()};
}

template <class Reply, class Request>
absl::Status ShowAll(Context& context, Request request, std::vector<Column> columns,
                     std::string_view if_none) {
  request.set_page_size(kLargestPage);
  std::vector<Row> rows;
  absl::Status status = context.ForEachPage<Reply>(request, [&](const Reply& page) {
    for (const auto& item : Items(page)) {
      context.json() ? context.PrintJson(item) : rows.push_back(RowOf(item));
    }
    return true;
  });
  if (!status.ok() || context.json()) return status;
  rows.empty() ? context.Remark(if_none) : context.out().Table(std::move(columns), std::move(rows));
  return status;
}

}  // namespace

absl::Status ShowStatus(Context& context) {
  const auto status = context.Call<v1::GetStatusResponse>(v1::GetStatusRequest());
  if (!status.ok()) return status.status();
  context.json() ? context.PrintJson(*status) : Draw(context.out(), *status);
  return status->ready() ? absl::OkStatus() : absl::UnavailableError("the daemon is not ready");
}

absl::Status ListOwners(Context& context) {
  return ShowAll<v1::ListOwnersResponse>(context, v1::ListOwnersRequest(),
                                         {{"Owner", true}, {"Sessions"}, {"Persons"}, {"Stored"}},
                                         "Nothing is stored.");
}

absl::Status ListStuckRuns(Context& context, const std::optional<std::int64_t>& silent_seconds) {
  v1::ListStuckRunsRequest request;
  if (silent_seconds) request.mutable_silent_for()->set_seconds(*silent_seconds);
  return ShowAll<v1::ListStuckRunsResponse>(
      context, request,
      {{"Owner", true}, {"Run", true}, {"Last entry", true}, {"Lapses", true}, {"Worker"}},
      "No run is stuck.");
}

}  // namespace present::cli
