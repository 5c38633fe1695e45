// From the pieces of one model call to its drafts.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/preview/drafter.h"
#include "present/v1/preview.pb.h"

namespace present::preview {

// Of one model call. Later ones get no draft.
inline constexpr int kMaxDraftedTools = 16;

// Not thread-safe.
class ModelCall {
 public:
  struct Setup {
    // Of its stage.
    std::vector<Rule> rules;
    std::shared_ptr<const contract::Contract> contract;
    std::string run;
    std::string text_id;
    // Gets each draft before its first change.
    std::function<void(const std::shared_ptr<Draft>&)> on_draft;
    // Called on another thread when a plugin has answered. It must call Update.
    std::function<void()> resume;
  };

  explicit ModelCall(Setup setup);

  void AddText(std::string_view piece);
  void AddTool(const v1::ToolPiece& piece);
  void Update();
  // Whether a plugin in another process is checking a block. It cannot end well until that is over.
  bool waiting() const;
  // Withdraws the drafts that are unfinished, or all of them if it failed.
  void End(bool failed);

 private:
  struct ToolCall {
    std::string id;
    std::string name;
    // Set once it cannot have a draft.
    bool ignored = false;
    std::unique_ptr<Parser> parser;
    std::shared_ptr<Draft> draft;
    std::unique_ptr<Drafter> drafter;
  };

  std::shared_ptr<Draft> NewDraft(const std::string& id, v1::DraftKind kind);
  void Identify(ToolCall& call, const v1::ToolPiece& piece);
  void StartDraft(ToolCall& call, int index);
  static void Ignore(ToolCall& call);
  static void Finish(ToolCall& call);

  const Setup setup_;
  const bool shows_text_;
  std::string text_;
  GrowingText bubble_{"/bubbles/0"};
  std::shared_ptr<Draft> text_draft_;
  // The latest at each index.
  std::map<int, ToolCall> tools_;
  int parsers_ = 0;
  std::vector<std::shared_ptr<Draft>> drafts_;
};

}  // namespace present::preview
