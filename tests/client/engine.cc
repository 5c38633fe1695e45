#include "tests/client/engine.h"

#include <stdexcept>

#include "present/v1/person.pb.h"
#include "present/v1/session.pb.h"

namespace present {
namespace {

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace

void Engine::Start(const std::string& turn, const std::string& user_text,
                   const std::string& replaces) const {
  v1::StartTurnRequest request;
  request.set_turn(turn);
  request.set_user_text(user_text);
  request.set_replaces(replaces);
  Check(client_.Call<v1::StartTurnResponse>(request).status());
}

void Engine::Say(const std::string& turn, const std::string& text, v1::Kind kind) const {
  v1::AppendTextRequest request;
  request.set_turn(turn);
  request.set_text(text);
  request.set_kind(kind);
  Check(client_.Call<v1::AppendTextResponse>(request).status());
}

void Engine::End(const std::string& turn, v1::Outcome outcome, const std::string& reason) const {
  v1::EndTurnRequest request;
  request.set_turn(turn);
  request.set_outcome(outcome);
  request.set_reason(reason);
  Check(client_.Call<v1::EndTurnResponse>(request).status());
}

void Engine::StartEpisode(const std::string& episode, const std::string& input_text) const {
  v1::StartEpisodeRequest request;
  request.set_episode(episode);
  request.set_worker("w");
  request.set_input_text(input_text);
  Check(client_.Call<v1::StartEpisodeResponse>(request).status());
}

std::vector<std::string> Engine::Texts(const std::string& parent, v1::Kind kind) const {
  v1::ListEntriesRequest request;
  request.set_parent(parent);
  request.set_view(v1::VIEW_FULL);
  std::vector<std::string> texts;
  Check(client_.ForEachPage<v1::ListEntriesResponse>(request, [&](const auto& page) {
    for (const v1::Entry& entry : page.entries()) {
      if (entry.kind() == kind) texts.push_back(entry.text());
    }
    return true;
  }));
  return texts;
}

}  // namespace present
