#include "daemon/preview/model_call.h"

#include <algorithm>

namespace present::preview {
namespace {

constexpr std::size_t kMaxToolCalls = 256;

}  // namespace

ModelCall::ModelCall(Setup setup)
    : setup_(std::move(setup)),
      shows_text_(std::ranges::any_of(setup_.rules, &std::string::empty, &Rule::tool)) {}

std::shared_ptr<Draft> ModelCall::NewDraft(const std::string& id, v1::DraftKind kind) {
  auto draft = std::make_shared<Draft>(setup_.run, id, kind);
  setup_.on_draft(draft);
  drafts_.push_back(draft);
  return draft;
}

void ModelCall::AddText(std::string_view piece) {
  if (!shows_text_ || piece.empty()) return;
  if (text_draft_ == nullptr) text_draft_ = NewDraft(setup_.text_id, v1::DRAFT_KIND_TEXT);
  if (text_.size() + piece.size() > kMaxDraftBytes) return text_draft_->Withdraw();
  bubble_.Show(text_.append(piece), *text_draft_);
}

void ModelCall::AddTool(const v1::ToolPiece& piece) {
  if (tools_.size() == kMaxToolCalls && !tools_.contains(piece.index())) return;
  ToolCall& call = tools_[piece.index()];
  Identify(call, piece);
  if (call.ignored) return;
  if (call.parser == nullptr) {
    if (piece.arguments().empty()) return;
    if (parsers_ == kMaxDraftedTools) return Ignore(call);
    ++parsers_;
    call.parser = std::make_unique<Parser>();
  }
  if (!call.parser->Feed(piece.arguments())) return Ignore(call);
  if (call.draft == nullptr) StartDraft(call, piece.index());
  if (call.draft == nullptr) return;
  call.drafter->Update(*call.parser);
  if (call.draft->closed()) Ignore(call);
}

void ModelCall::Identify(ToolCall& call, const v1::ToolPiece& piece) {
  const bool new_id = !piece.call_id().empty() && piece.call_id() != call.id;
  if (!new_id && piece.name().empty()) return;
  // Some providers give every call the same index.
  if (new_id && !call.id.empty()) {
    Finish(call);
    call = {};
  }
  if (new_id) call.id = piece.call_id();
  if (call.ignored) return;
  call.name += piece.name();
  // Arguments that came before the id or the end of the name were drafted as another call's.
  if (call.draft != nullptr) call.draft->Withdraw();
  call.drafter = nullptr;
  call.draft = nullptr;
  const auto may_be = [&](const Rule& rule) { return rule.tool.starts_with(call.name); };
  if (std::ranges::none_of(setup_.rules, may_be)) Ignore(call);
}

void ModelCall::StartDraft(ToolCall& call, int index) {
  if (call.name.empty()) return;
  const auto rule = std::ranges::find(setup_.rules, call.name, &Rule::tool);
  if (rule == setup_.rules.end()) return;
  const bool is_response = rule->paths.empty();
  call.draft = NewDraft(call.id.empty() ? "tool-" + std::to_string(index) : call.id,
                        is_response ? v1::DRAFT_KIND_RESPONSE : v1::DRAFT_KIND_TEXT);
  call.drafter = is_response ? DraftResponse(setup_.contract, setup_.resume, *call.draft)
                             : DraftBubbles(*rule, *call.draft);
  if (const std::optional<Condition>& when = rule->when) {
    call.drafter = DraftWhen(*when, std::move(call.drafter), *call.draft);
  }
}

void ModelCall::Ignore(ToolCall& call) {
  if (call.draft != nullptr) call.draft->Withdraw();
  call = {.id = std::move(call.id), .ignored = true};
}

void ModelCall::Finish(ToolCall& call) {
  if (call.draft != nullptr && !call.parser->complete()) Ignore(call);
}

void ModelCall::Update() {
  for (auto& [index, call] : tools_) {
    if (call.drafter != nullptr) call.drafter->Update(*call.parser);
  }
}

bool ModelCall::waiting() const {
  return std::ranges::any_of(tools_, [](const auto& tool) {
    return tool.second.drafter != nullptr && tool.second.drafter->waiting();
  });
}

void ModelCall::End(bool failed) {
  for (auto& [index, call] : tools_) Finish(call);
  for (const std::shared_ptr<Draft>& draft : drafts_) {
    if (failed || draft->bytes() == 0) draft->Withdraw();
  }
}

}  // namespace present::preview
