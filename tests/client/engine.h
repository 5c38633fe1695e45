// Writes to a daemon as a Session engine does, to give the clients something to read.
#pragma once

#include <string>
#include <vector>

#include "client/cpp/client.h"

namespace present {

// Throws if a call fails.
class Engine {
 public:
  explicit Engine(client::Client client) : client_(std::move(client)) {}

  void Start(const std::string& turn, const std::string& user_text = "",
             const std::string& replaces = "") const;
  void Say(const std::string& turn, const std::string& text, v1::Kind kind = v1::KIND_ANSWER) const;
  void End(const std::string& turn, v1::Outcome outcome = v1::OUTCOME_COMPLETED,
           const std::string& reason = "") const;
  void StartEpisode(const std::string& episode, const std::string& input_text) const;

  // The text of each entry of one kind.
  std::vector<std::string> Texts(const std::string& parent, v1::Kind kind = v1::KIND_ANSWER) const;

 private:
  client::Client client_;
};

}  // namespace present
