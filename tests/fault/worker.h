// A client that makes a seeded mix of calls, and records them.
#pragma once

#include <atomic>
#include <functional>
#include <random>
#include <string>

#include "client/cpp/client.h"
#include "tests/fault/history.h"

namespace present::fault {

// The Session that each owner's workers share.
inline constexpr char kSharedSession[] = "sessions/shared";

// Whether the daemon may have died under the call, which is then to be made again.
bool IsLost(const absl::Status& status);

// All entries of a log, in JSON form.
absl::StatusOr<Entries> ListAll(const client::Client& client, const std::string& name);

// Each call is repeated until the daemon answers it. An answer that is not the expected one throws.
class Worker {
 public:
  struct Setting {
    std::string owner;
    unsigned seed = 0;
    // Named by images and links.
    std::string url;
    // Called after each call that was answered.
    std::function<void()> on_answer;
  };

  Worker(client::Client client, Setting setting);

  // One turn, one episode, one log's whole life, or one of the smaller things.
  void Step();
  // Adds its record to `history`.
  void Report(History& history);

 private:
  void Turn(const std::string& session);
  void Speak(const Log& log, const std::string& turn, int number);
  void Episode();
  void CopyAndDelete();
  void Preview(const std::string& turn);
  void Search();

  // Sends `request` until it is answered, and at times once more.
  template <class Reply, class Request>
  Reply Send(const Request& request, Write write);
  template <class Reply, class Request>
  Reply Call(const Request& request);
  // Gives the first status that is not a lost call's.
  absl::Status Persist(const std::function<absl::Status()>& call);

  std::string NewId();
  std::string NewText();
  std::string Arguments(const std::string& summary);
  bool OneIn(unsigned count) { return random_() % count == 0; }

  const client::Client client_;
  const Setting setting_;
  const std::string person_;
  std::mt19937 random_;
  int count_ = 0;
  std::int64_t commits_ = 0;
  History record_;
};

}  // namespace present::fault
