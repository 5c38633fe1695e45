// An engine and a screen, for driving PreviewService in this process.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "daemon/json/editable.h"
#include "daemon/preview/service.h"

namespace present::preview {

// With the example plugins too.
const contract::Catalog& Plugins();
absl::StatusOr<std::string> Compile(const std::string& declarations);

// Its stage "s" shows text, PresentResponse, the text and bubbles of "say", and the answer of
// "reply" when its mode is "public" or 1. It does not show "say_secretly".
const std::string& UsualRules();

using Documents = std::map<std::string, std::string>;

// Keeps drafts as a reader must, and fails the test on an update that does not fit.
struct Screen {
  void Apply(const v1::DraftUpdate& update);
  // By id.
  Documents Drafts() const;

  std::map<std::string, json::Editable> drafts;
  // Every update, serialised.
  std::string traffic;
  int snapshots = 0;
  int withdrawals = 0;
};

// One stream, whose replies are read at once. Each method waits until its request has been taken.
class Engine {
 public:
  explicit Engine(std::shared_ptr<Board> board = nullptr, const run::Caller& caller = {});

  // `request` is in text format.
  absl::Status Try(const std::string& request);
  // `more` is further fields of CallStart.
  absl::Status TryStart(const std::string& more = "", const std::string& rules = UsualRules());

  // These must succeed.
  void Start(const std::string& more = "", const std::string& rules = UsualRules());
  void Text(std::string_view piece);
  void Tool(std::string_view id, std::string_view name, std::string_view arguments, int index = 0);
  void More(std::string_view arguments, int index = 0) { Tool("", "", arguments, index); }
  void End(bool failed = false);

  // Ends the requests, or drops the stream.
  void Close() { stream_->EndRequests(); }
  void Drop() { stream_ = nullptr; }

  Screen screen() const;
  Documents Drafts() const { return screen().Drafts(); }
  bool closed() const;

 private:
  using Stream = run::Duplex<v1::StreamRequest, v1::StreamResponse>;
  struct Replies {
    std::mutex mutex;
    Screen screen;
    int calls_ended = 0;
    bool closed = false;
  };

  static void Listen(const std::weak_ptr<Stream>& stream, const std::shared_ptr<Replies>& replies);
  absl::Status Send(const v1::StreamRequest& request);

  std::shared_ptr<Replies> replies_ = std::make_shared<Replies>();
  std::shared_ptr<Stream> stream_;
};

}  // namespace present::preview
