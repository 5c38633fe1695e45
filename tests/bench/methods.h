// A list of calls that covers every method of the API.
#pragma once

#include <string>
#include <vector>

#include "tests/harness/daemon.h"

namespace present::bench {

// Its requests and its command may hold blanks, such as `%turn%`, which FillBlanks fills.
struct Call {
  // `SessionService.Publish`.
  std::string method;
  // What tells it from the method's other calls.
  std::string variant;
  // In Protobuf's JSON mapping. A stream may have several.
  std::vector<std::string> requests;
  // Is in the JSON of the first reply or of the last.
  std::string expected;
  // The arguments with which presentctl does the same, if it can, and what it then prints.
  std::string command;
  std::string shown;
  // Its standard input.
  std::string input;
};

std::string JsonOf(const client::Message& message);

// Stores what the calls read, and gives them, reads first. Throws if a method has none.
std::vector<Call> PrepareCalls(const harness::Daemon& daemon);

// Makes a new turn, episode, token or id for each blank, so that no call is another's retry.
Call FillBlanks(const client::Client& client, Call call);

}  // namespace present::bench
