#include "tests/preview/engine.h"

#include "tests/contract/harness.h"
#include "tests/rig/rig.h"

namespace present::preview {

const contract::Catalog& Plugins() {
  static const auto catalog = contract::Catalog::Load({.folders = {contract::Staged("plugins"),
                                                                   contract::Staged("examples")},
                                                       .call_deadline = std::chrono::seconds(60)})
                                  .value();
  return *catalog;
}

absl::StatusOr<std::string> Compile(const std::string& declarations) {
  v1::CompileRulesRequest request;
  request.set_declarations_json(declarations);
  const auto reply = rig::Await<v1::CompileRulesResponse>(
      [&](auto done) { Service(nullptr, Plugins()).CompileRules(request, done); });
  if (!reply.ok()) return reply.status();
  return reply->rules_json();
}

const std::string& UsualRules() {
  static const std::string rules = Compile(R"({
    "stages": [{"id": "s", "preview": "text_and_tools",
                "toolIds": ["PresentResponse", "say", "say_secretly", "reply"]}],
    "tools": [
      {"id": "PresentResponse", "preview": true},
      {"id": "say", "preview": true,
       "jsonSchema": {"properties": {"text": {}, "bubbles": {"items": {}}, "notes": {}}}},
      {"id": "say_secretly", "jsonSchema": {"properties": {"text": {}}}},
      {"id": "reply",
       "preview": {"paths": [["answer"], ["parts", 1, "text"]],
                   "when": {"path": ["how", "mode"], "values": ["public", 1]}},
       "jsonSchema": {"properties": {"answer": {}, "how": {"properties": {"mode": {}}},
                                     "parts": {"items": {"properties": {"text": {}}}}}}}]})")
                                       .value();
  return rules;
}

void Screen::Apply(const v1::DraftUpdate& update) {
  traffic += update.SerializeAsString();
  if (update.withdrawn()) {
    EXPECT_EQ(drafts.erase(update.id()), 1) << update.id();
    ++withdrawals;
    return;
  }
  ASSERT_FALSE(update.changes().empty());
  EXPECT_TRUE(drafts.contains(update.id()) || update.changes(0).path().empty());
  json::Editable& draft = drafts[update.id()];
  for (const v1::DraftChange& change : update.changes()) {
    if (change.path().empty()) ++snapshots;
    EXPECT_TRUE(change.has_set_json() ? draft.Set(change.path(), change.set_json())
                                      : draft.Append(change.path(), change.append_text()))
        << change.DebugString();
  }
}

Documents Screen::Drafts() const {
  Documents documents;
  for (const auto& [id, draft] : drafts) documents[id] = draft.Json();
  return documents;
}

Engine::Engine(std::shared_ptr<Board> board, const run::Caller& caller)
    : stream_(Service(std::move(board), Plugins()).Stream(caller)) {
  Listen(stream_, replies_);
}

void Engine::Listen(const std::weak_ptr<Stream>& stream, const std::shared_ptr<Replies>& replies) {
  const std::shared_ptr<Stream> open = stream.lock();
  if (open == nullptr) return;
  open->Next([stream, replies](const absl::StatusOr<std::optional<v1::StreamResponse>>& next) {
    {
      const std::lock_guard lock(replies->mutex);
      const std::optional<v1::StreamResponse>& reply = next.value();
      replies->closed = !reply;
      if (!reply) return;
      for (const v1::DraftUpdate& update : reply->drafts()) replies->screen.Apply(update);
      replies->calls_ended += reply->call_ended() ? 1 : 0;
    }
    Listen(stream, replies);
  });
}

absl::Status Engine::Send(const v1::StreamRequest& request) {
  return rig::Await<bool>([&](auto done) {
           stream_->Add(request, [done](const absl::Status& status) {
             status.ok() ? done(true) : done(status);
           });
         })
      .status();
}

absl::Status Engine::Try(const std::string& request) {
  v1::StreamRequest message;
  rig::ParseText(request, message);
  return Send(message);
}

absl::Status Engine::TryStart(const std::string& more, const std::string& rules) {
  return Try(fmt::format("start {{ rules_json: {} stage_id: 's' {} }}", rig::Quote(rules), more));
}

void Engine::Start(const std::string& more, const std::string& rules) {
  EXPECT_EQ(TryStart(more, rules), absl::OkStatus());
}

void Engine::Text(std::string_view piece) {
  v1::StreamRequest request;
  request.set_text(std::string(piece));
  EXPECT_EQ(Send(request), absl::OkStatus());
}

void Engine::Tool(std::string_view id, std::string_view name, std::string_view arguments,
                  int index) {
  v1::StreamRequest request;
  v1::ToolPiece& piece = *request.mutable_tool();
  piece.set_index(index);
  piece.set_call_id(std::string(id));
  piece.set_name(std::string(name));
  piece.set_arguments(std::string(arguments));
  EXPECT_EQ(Send(request), absl::OkStatus());
}

void Engine::End(bool failed) {
  const auto calls_ended = [this] {
    const std::lock_guard lock(replies_->mutex);
    return replies_->calls_ended;
  };
  const int before = calls_ended();
  EXPECT_EQ(Try(failed ? "end { failed: true }" : "end {}"), absl::OkStatus());
  EXPECT_EQ(calls_ended(), before + 1);
}

Screen Engine::screen() const {
  const std::lock_guard lock(replies_->mutex);
  return replies_->screen;
}

bool Engine::closed() const {
  const std::lock_guard lock(replies_->mutex);
  return replies_->closed;
}

}  // namespace present::preview
