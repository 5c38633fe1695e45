#include "client/cli/own_turn.h"

#include "present/v1/session.pb.h"

namespace present::cli {
namespace {

std::string ShortId() { return client::NewId().substr(0, 12); }

}  // namespace

std::string NewTurnName(const std::string& session) {
  if (session.find('/') != std::string::npos) return session + "/turns/" + ShortId();
  return NewTurnName("sessions/" + (session.empty() ? ShortId() : session));
}

absl::Status StartOwnTurn(Context& context, const std::string& turn, const std::string& user_text,
                          std::chrono::seconds abandon_after) {
  v1::StartTurnRequest start;
  start.set_turn(turn);
  start.set_user_text(user_text);
  start.mutable_abandon_after()->set_seconds(abandon_after.count());
  return context.Call<v1::StartTurnResponse>(start).status();
}

absl::Status EndOwnTurn(Context& context, const std::string& turn, std::string_view failure) {
  v1::EndTurnRequest end;
  end.set_turn(turn);
  end.set_outcome(failure.empty() ? v1::OUTCOME_COMPLETED : v1::OUTCOME_FAILED);
  end.set_reason(std::string(failure));
  return context.Call<v1::EndTurnResponse>(end).status();
}

}  // namespace present::cli
