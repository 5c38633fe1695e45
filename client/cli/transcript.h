// Draws entries, each inside the frame of its run.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "client/cli/page.h"
#include "present/v1/replay.pb.h"

namespace present::cli {

// `2030-01-31 17:45`, in the local time zone.
std::string LocalTime(const google::protobuf::Timestamp& time);
// `partial answer` for KIND_PARTIAL_ANSWER.
std::string KindName(v1::Kind kind);
// `cancelled` for RUN_STATUS_CANCELLED.
std::string StatusName(v1::RunStatus status);

class Transcript {
 public:
  explicit Transcript(Page& page) : page_(page) {}

  // Draws each run's entries together, though the runs overlapped.
  void DrawByRun(std::vector<v1::Entry> entries);
  void Draw(const v1::Entry& entry);
  void DrawStatus(const v1::PassingStatus& status);
  // Closes the frame of a run that has not ended.
  void Close();

 private:
  void Open(const v1::Entry& entry);
  void Footer(std::string_view text, Style style);

  Page& page_;
  // The run whose frame is open.
  std::string run_;
  bool drawn_ = false;
  // The queries that have been drawn, which their results do not draw again.
  std::set<std::int64_t> queries_;
};

}  // namespace present::cli
