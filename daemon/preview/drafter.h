// From a tool call's arguments, as far as they have come, to the changes of its draft.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "daemon/contract/contract.h"
#include "daemon/preview/draft.h"
#include "daemon/preview/parser.h"
#include "daemon/preview/rule.h"

namespace present::preview {

// Each keeps its place in the parser's tree, so an update costs only what is new. Its draft and its
// rule must outlive it.
class Drafter {
 public:
  virtual ~Drafter() = default;

  // Shows what is new, or withdraws the draft.
  virtual void Update(const Parser& parser) = 0;
  // Whether it is held up by a plugin in another process.
  virtual bool waiting() const { return false; }
};

// Shows each string at one of the rule's paths as a bubble, in the order of writing.
std::unique_ptr<Drafter> DraftBubbles(const Rule& rule, Draft& draft);

// Shows a response. `resume` is called on another thread when a wait is over, and must Update.
std::unique_ptr<Drafter> DraftResponse(std::shared_ptr<const contract::Contract> contract,
                                       std::function<void()> resume, Draft& draft);

// Holds `drafter` back until the condition holds, and withdraws the draft if it does not.
std::unique_ptr<Drafter> DraftWhen(const Condition& when, std::unique_ptr<Drafter> drafter,
                                   Draft& draft);

// Shows one string as it grows, from when it is more than blanks.
class GrowingText {
 public:
  explicit GrowingText(std::string path) : path_(std::move(path)) {}

  // `text` starts with what it was the last time. Gives what is new in it.
  std::string_view Show(std::string_view text, Draft& draft);
  bool shown() const { return shown_; }

 private:
  std::string path_;
  std::size_t seen_ = 0;
  bool shown_ = false;
};

}  // namespace present::preview
