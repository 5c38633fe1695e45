// analytics.

#include "absl/strings/str_replace.h"
#include "client/cli/context.h"
#include "client/cli/files.h"
#include "client/cli/own_turn.h"
#include "client/cli/transcript.h"
#include "daemon/analytics/messages.h"
#include "daemon/analytics/splitter.h"
#include "present/v1/session.pb.h"

namespace present::cli {
namespace {

// An agent may be silent for a long time over one query.
constexpr std::chrono::hours kLongestSilence{1};

// Stores each message of a stream, and shows the entries that it made.
class Recording {
 public:
  Recording(Context& context, const AnalyticsArguments& arguments)
      : context_(context), arguments_(arguments), turn_(arguments.turn) {}

  absl::Status Add(std::string_view message) {
    if (!begun_) {
      if (absl::Status status = Begin(message); !status.ok()) return status;
      begun_ = true;
    }
    in_error_ = false;
    v1::AppendAnalyticsRequest request;
    request.set_turn(turn_);
    request.set_messages_json(std::string(message));
    const absl::Status status =
        context_.Call<v1::AppendAnalyticsResponse>(std::move(request)).status();
    if (status.ok()) return ShowNew();
    // The splitter says where the message is in the whole stream.
    return {status.code(),
            absl::StrReplaceAll(
                status.message(),
                {{"messages_json is refused: message 1, which starts on line 1: ", ""}})};
  }

  // Ends its own turn, as failed unless the stream was whole and did not end in an error.
  absl::Status Finish(absl::Status status) {
    if (status.ok() && in_error_) status = absl::AbortedError("the agent's last step was an error");
    if (begun_ && arguments_.turn.empty()) {
      const std::string_view failure = in_error_ ? "the agent stopped" : "the stream broke off";
      status.Update(EndOwnTurn(context_, turn_, status.ok() ? "" : failure));
      status.Update(ShowNew());
    }
    transcript_.Close();
    if (status.ok() && !understood_) {
      context_.Remark(
          "The input held no text, query, result or chart of the Conversational Analytics API. "
          "For a response, use `presentctl publish`.");
    }
    return status;
  }

 private:
  absl::Status Begin(std::string_view first) {
    if (!turn_.empty()) {
      v1::GetTurnRequest request;
      request.set_name(turn_);
      const auto found = context_.Call<v1::GetTurnResponse>(request);
      if (found.ok()) shown_ = found->turn().last_sequence();
      return found.status();
    }
    std::string user_text = arguments_.user_text;
    if (user_text.empty()) {
      const auto items = analytics::ReadMessages(first);
      if (items.ok() && !items->empty() && items->front().kind == v1::KIND_USER_TEXT)
        user_text = items->front().text;
    }
    turn_ = NewTurnName(arguments_.session);
    return StartOwnTurn(context_, turn_, user_text, kLongestSilence);
  }

  absl::Status ShowNew() {
    v1::ListEntriesRequest request;
    request.set_parent(turn_);
    request.set_after_sequence(shown_);
    request.set_view(v1::VIEW_FULL);
    absl::Status status =
        context_.ForEachPage<v1::ListEntriesResponse>(request, [&](const auto& page) {
          for (const v1::Entry& entry : page.entries()) Show(entry);
          return true;
        });
    context_.Flush();
    return status;
  }

  void Show(const v1::Entry& entry) {
    shown_ = entry.sequence();
    in_error_ = entry.kind() == v1::KIND_ERROR;
    understood_ |= entry.kind() != v1::KIND_DETAIL && entry.kind() != v1::KIND_RUN_STARTED &&
                   entry.kind() != v1::KIND_RUN_ENDED;
    if (entry.main() || arguments_.full) {
      context_.json() ? context_.PrintJson(entry) : transcript_.Draw(entry);
    } else if (!context_.json()) {
      v1::PassingStatus status;
      status.set_run(turn_);
      status.set_summary(entry.note().summary());
      transcript_.DrawStatus(status);
    }
  }

  Context& context_;
  const AnalyticsArguments& arguments_;
  Transcript transcript_{context_.out()};
  std::string turn_;
  bool begun_ = false;
  std::int64_t shown_ = 0;
  bool in_error_ = false;
  bool understood_ = false;
};

absl::Status Pump(InputFile& file, Recording& recording) {
  analytics::Splitter splitter;
  for (;;) {
    const absl::StatusOr<std::string> piece = file.Next();
    if (!piece.ok()) return piece.status();
    if (piece->empty()) return splitter.Finish();
    absl::Status status =
        splitter.Add(*piece, [&](std::string_view message) { return recording.Add(message); });
    if (!status.ok()) return status;
  }
}

}  // namespace

absl::Status Analytics(Context& context, const AnalyticsArguments& arguments) {
  absl::StatusOr<InputFile> file = InputFile::Open(arguments.file);
  if (!file.ok()) return file.status();
  if (const auto client = context.Connect(std::chrono::minutes(1)); !client.ok())
    return client.status();
  Recording recording(context, arguments);
  return recording.Finish(Pump(*file, recording));
}

}  // namespace present::cli
