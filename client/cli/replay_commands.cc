// replay and watch.

#include <algorithm>

#include "client/cli/context.h"
#include "client/cli/drafts.h"
#include "client/cli/progress.h"
#include "client/cli/transcript.h"
#include "client/cpp/main_view.h"

namespace present::cli {
namespace {

// Shows one view of a log: first what is stored, then what arrives.
class Reader {
 public:
  Reader(Context& context, ReplayArguments arguments)
      : context_(context), arguments_(std::move(arguments)), transcript_(context.out()) {}

  // Nothing is shown until all is read, because the last turn may replace the first.
  absl::Status ShowStored() {
    absl::StatusOr<std::vector<v1::Entry>> entries = ReadStored();
    if (!entries.ok()) return entries.status();
    if (context_.json()) {
      for (const v1::Entry& entry : *entries) Show(entry);
    } else {
      transcript_.DrawByRun(*std::move(entries));
    }
    return absl::OkStatus();
  }

  absl::Status Follow(const client::Client& client) {
    context_.Flush();
    return client.Watch(
        Request<v1::WatchRequest>(),
        {.on_message =
             [this](const v1::WatchResponse& message) {
               drafts_.Erase();
               for (const v1::Entry& entry : message.entries()) {
                 if (entry.kind() == v1::KIND_RUN_ENDED || !entry.draft_id().empty()) {
                   drafts_.Drop(entry.run(), entry.draft_id());
                 }
                 replacements_.Note(entry);
                 if (!Hidden(entry)) Show(entry);
               }
               for (const v1::PassingStatus& status : message.statuses()) {
                 if (!context_.json()) transcript_.DrawStatus(status);
               }
               for (const v1::DraftUpdate& update : message.drafts()) drafts_.Apply(update);
               if (!context_.json()) drafts_.Draw();
               return context_.Flush();
             },
         .on_lost =
             [this](const absl::Status&) {
               drafts_.Erase();
               drafts_.DropAll();
               context_.Remark("Lost the daemon. The watch goes on when it is back.");
             }});
  }

  void Close() {
    drafts_.Erase();
    transcript_.Close();
  }

 private:
  template <class Type>
  Type Request() const {
    Type request;
    request.set_parent(arguments_.name);
    request.set_view(arguments_.full ? v1::VIEW_FULL : v1::VIEW_MAIN);
    request.set_form(context_.json() ? v1::FORM_JSON : v1::FORM_TYPED);
    if (arguments_.after_cursor.empty()) {
      request.set_after_sequence(arguments_.after_sequence);
    } else {
      request.set_after_cursor(arguments_.after_cursor);
    }
    return request;
  }

  bool Hidden(const v1::Entry& entry) const {
    return !arguments_.full && replacements_.Hides(entry);
  }

  // Reads from the end, so that --last reads no more than it needs, and moves the position there.
  absl::StatusOr<std::vector<v1::Entry>> ReadStored() {
    const std::size_t wanted = arguments_.last > 0 ? arguments_.last : SIZE_MAX;
    auto request = Request<v1::ListEntriesRequest>();
    request.set_newest_first(true);
    request.set_page_size(static_cast<int>(std::min<std::size_t>(wanted, kLargestPage)));
    std::vector<v1::Entry> entries;
    std::int64_t read = 0;
    Progress progress("Reading", "entries");
    absl::Status status =
        context_.ForEachPage<v1::ListEntriesResponse>(request, [&](v1::ListEntriesResponse& page) {
          for (v1::Entry& entry : *page.mutable_entries()) {
            if (read++ == 0) arguments_.after_cursor = entry.cursor();
            replacements_.Note(entry);
            if (!Hidden(entry) && entries.size() < wanted) entries.push_back(std::move(entry));
          }
          progress.Update(read);
          return entries.size() < wanted;
        });
    if (!status.ok()) return status;
    // A turn that was open when it was replaced can have entries after the replacement.
    std::erase_if(entries, [this](const v1::Entry& entry) { return Hidden(entry); });
    std::reverse(entries.begin(), entries.end());
    return entries;
  }

  void Show(const v1::Entry& entry) {
    if (!context_.json()) return transcript_.Draw(entry);
    // A response is given as the JSON value that `publish` takes, and not inside a string.
    v1::Entry rest = entry;
    rest.clear_response_json();
    context_.PrintJson(rest, entry.has_response_json() ? "response" : "", entry.response_json());
  }

  Context& context_;
  ReplayArguments arguments_;
  Transcript transcript_;
  client::Replacements replacements_;
  Drafts drafts_{context_.out()};
};

absl::Status RequireCompleted(Context& context, const std::string& run) {
  v1::ListEntriesRequest request;
  request.set_parent(run);
  request.set_newest_first(true);
  request.set_page_size(1);
  const auto page = context.Call<v1::ListEntriesResponse>(request);
  if (!page.ok()) return page.status();
  if (!page->entries().empty() && page->entries(0).end().outcome() == v1::OUTCOME_COMPLETED) {
    return absl::OkStatus();
  }
  return absl::AbortedError(run + " did not complete");
}

}  // namespace

absl::Status Replay(Context& context, const ReplayArguments& arguments) {
  Reader reader(context, arguments);
  absl::Status status = reader.ShowStored();
  reader.Close();
  return status;
}

absl::Status Watch(Context& context, const ReplayArguments& arguments) {
  const absl::StatusOr<client::Client> client = context.Connect();
  if (!client.ok()) return client.status();
  Reader reader(context, arguments);
  absl::Status status = reader.ShowStored();
  if (absl::IsNotFound(status)) {
    context.Remark("Waiting for " + arguments.name + ", which does not exist yet.");
  } else if (!status.ok()) {
    return status;
  }
  status = reader.Follow(*client);
  reader.Close();
  // Only the watch of a run ends by itself, and a script takes its exit code for the run's.
  return status.ok() && context.Flush() ? RequireCompleted(context, arguments.name) : status;
}

}  // namespace present::cli
