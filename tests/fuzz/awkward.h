// Inputs that are made to be costly, and the calls that carry them to a daemon.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/client.h"

namespace present::fuzz {

struct Answer {
  bool accepted = false;
  // The tool's result, or an error's message.
  std::string text;
};

// Can be made again and again, and is never a retry. It throws on an error that is no refusal.
using Call = std::function<Answer(const client::Client&)>;

// The calls that write go to this turn.
inline constexpr char kTurn[] = "sessions/s/turns/t";

Call StartTurn(std::string turn = kTurn);
Call EndTurn(std::string reason);
Call Validate(std::string arguments);
Call Publish(std::string arguments, std::string call_id = "");
Call AppendText(std::string text);
Call AppendData(std::string json);
Call AppendAnalytics(std::string messages);
Call UpdateTitle(std::string title);
Call Search(std::string query);
Call CompileRules(std::string declarations);
Call Import(std::string file);

// `count` times `pattern`, in which a `#` becomes the number of the copy.
std::string Copies(std::string_view pattern, int count, std::string_view separator = "");
// So many arrays, each in the one before.
std::string Nested(int depth);
// Messages of the Conversational Analytics API.
std::string ResultMessage(std::string_view fields, std::string_view rows);
std::string ChartMessage(std::string_view spec);

struct Awkward {
  std::string name;
  Call call;
  // A part of the refusal. Empty if it is accepted.
  std::string refusal;
  // Whether the call is of a method that waits for the store.
  bool writes = false;
};

// Each is at most 1 MiB.
std::vector<Awkward> AwkwardInputs();

}  // namespace present::fuzz
