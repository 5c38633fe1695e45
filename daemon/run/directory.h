// Getting and listing logs and runs.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "daemon/run/entries.h"
#include "daemon/run/logs.h"
#include "daemon/run/paging.h"

namespace present::run {

// Fills what a Session and a Person have in common.
template <class Resource>
void Describe(const Family& family, const store::Log& log, Resource& out) {
  out.set_name(Name{&family, log.key}.ToString());
  out.set_first_sequence(log.trimmed + 1);
  out.set_last_sequence(log.head);
  SetTime(log.create_time, out.mutable_create_time());
  SetTime(log.update_time, out.mutable_update_time());
}

// Gives the token of the next page.
std::string ListLogs(store::Snapshot& snapshot, const Name& all, const Page& page,
                     absl::FunctionRef<void(const store::Log&)> add);

absl::Status GetRun(store::Snapshot& snapshot, const Name& name, v1::Run& out);

// A request to list turns or episodes.
struct RunListing {
  template <class Request>
  RunListing(Arguments& arguments, const Family& family, const Request& request)
      : parent(request.parent().empty() ? arguments.Everything(family)
                                        : arguments.LogName("parent", request.parent(), family)),
        of_all(request.parent().empty()),
        open_only(request.open_only() || of_all),
        page(arguments, parent.WithRun(open_only ? "open" : "all"), request.page_token(),
             arguments.PageSize(request.page_size())) {}

  absl::Status Read(store::Snapshot& snapshot, google::protobuf::RepeatedPtrField<v1::Run>& runs,
                    std::string& next_page_token) const;

  Name parent;
  // The open runs of every log that the caller reaches.
  bool of_all;
  bool open_only;
  Page page;
};

}  // namespace present::run
