// preview and demo.

#include <unistd.h>

#include <thread>

#include "client/cli/drafts.h"
#include "client/cli/files.h"
#include "client/cli/own_turn.h"
#include "client/cli/publishing.h"
#include "client/cpp/preview.h"
#include "daemon/contract/contract.h"
#include "daemon/contract/schema.h"
#include "daemon/json/text.h"
#include "present/v1/session.pb.h"

namespace present::cli {
namespace {

constexpr std::string_view kDemoJson =
#include "demo_json.inc"
    ;

// Its one stage may answer in prose or with a response.
constexpr char kDefaultDeclarations[] = R"({
  "stages": [{"id": "answer", "toolIds": ["PresentResponse"], "preview": "text_and_tools"}],
  "tools": [{"id": "PresentResponse", "preview": true}]})";

absl::StatusOr<v1::CallStart> StartOf(Context& context, const PreviewArguments& arguments) {
  const absl::StatusOr<std::string> declarations = arguments.declarations.empty()
                                                       ? std::string(kDefaultDeclarations)
                                                       : ReadText(arguments.declarations);
  if (!declarations.ok()) return declarations.status();
  v1::CompileRulesRequest request;
  request.set_declarations_json(*declarations);
  const auto rules = context.Call<v1::CompileRulesResponse>(request);
  if (!rules.ok()) return rules.status();
  v1::CallStart start;
  start.set_rules_json(rules->rules_json());
  start.set_stage_id(arguments.stage);
  start.set_run(arguments.turn);
  start.set_text_draft_id(arguments.call_id);
  return start;
}

// One model call, of plain text or of one tool call, whose draft is shown while it is written.
class ModelCall {
 public:
  ModelCall(Context& context, const client::Client& client, const v1::CallStart& start,
            const PreviewArguments& arguments, bool prints_updates)
      : context_(context),
        is_text_(arguments.text),
        prints_updates_(prints_updates),
        drafts_(context.out()),
        stream_(client, start, [this](const v1::DraftUpdate& update) { Show(update); }) {
    v1::ToolPiece piece;
    piece.set_call_id(arguments.call_id);
    piece.set_name(arguments.tool);
    if (!is_text_) stream_.Tool(piece);
  }

  bool Add(std::string_view text) {
    if (is_text_) return stream_.Text(std::string(text));
    v1::ToolPiece piece;
    piece.set_arguments(std::string(text));
    return stream_.Tool(piece);
  }

  // Takes the draft off the screen and gives its text. Watchers have it until this is destroyed.
  absl::StatusOr<std::string> End() {
    absl::Status status = stream_.End();
    const std::lock_guard lock(mutex_);
    ended_ = true;
    drafts_.Erase();
    if (!status.ok()) return status;
    return drafts_.Text();
  }

 private:
  void Show(const v1::DraftUpdate& update) {
    const std::lock_guard lock(mutex_);
    if (ended_) return;
    drafts_.Apply(update);
    if (!context_.json()) return drafts_.Draw();
    if (prints_updates_) context_.PrintJson(update);
    context_.Flush();
  }

  Context& context_;
  const bool is_text_;
  const bool prints_updates_;
  std::mutex mutex_;
  Drafts drafts_;
  bool ended_ = false;
  client::PreviewStream stream_;
};

absl::Status StoreText(Context& context, const PreviewArguments& arguments,
                       const std::string& text) {
  v1::AppendTextRequest request;
  request.set_turn(arguments.turn);
  request.set_request_id(arguments.call_id);
  request.set_draft_id(arguments.call_id);
  request.set_text(text);
  const auto stored = context.Call<v1::AppendTextResponse>(request);
  if (stored.ok() && context.json()) context.PrintJson(*stored);
  return stored.status();
}

}  // namespace

absl::Status Preview(Context& context, const PreviewArguments& given) {
  PreviewArguments arguments = given;
  if (arguments.call_id.empty()) arguments.call_id = client::NewId();
  if (arguments.tool.empty()) arguments.tool = contract::kToolName;
  const absl::StatusOr<client::Client> client = context.Connect();
  if (!client.ok()) return client.status();
  const absl::StatusOr<v1::CallStart> start = StartOf(context, arguments);
  if (!start.ok()) return start.status();
  absl::StatusOr<InputFile> input = InputFile::Open(arguments.file);
  if (!input.ok()) return input.status();

  ModelCall call(context, *client, *start, arguments, true);
  std::string whole;
  absl::StatusOr<std::string> piece;
  bool sending = true;
  while ((piece = input->Next()).ok() && !piece->empty()) {
    if (whole.empty() && piece->starts_with("\ufeff")) piece->erase(0, 3);
    sending = sending && call.Add(*piece);
    // What is longer than this is refused anyway.
    if (whole.size() <= contract::kMaxArgumentBytes) whole += *piece;
    if (!sending && !arguments.publish) break;
  }
  const absl::StatusOr<std::string> draft = call.End();
  if (!piece.ok()) return piece.status();
  if (draft.ok() && !draft->empty() && !context.json()) context.out().Text(*draft);

  if (arguments.publish) {
    if (!draft.ok()) context.Remark("The preview failed: " + std::string(draft.status().message()));
    if (arguments.text) return StoreText(context, arguments, whole);
    return PublishText(context, whole, arguments.turn,
                       {.turn = arguments.turn, .call_id = arguments.call_id});
  }
  if (!draft.ok() || !draft->empty()) return draft.status();
  return absl::FailedPreconditionError(
      "there is no draft: no rule of the stage shows this input, or it is malformed, too long or "
      "would be refused (`presentctl validate` says why)");
}

absl::Status Demo(Context& context, const DemoArguments& arguments) {
  constexpr std::size_t kPieceBytes = 16;
  const PreviewArguments preview{
      .tool = contract::kToolName, .turn = NewTurnName("demo"), .call_id = client::NewId()};
  const absl::StatusOr<client::Client> client = context.Connect();
  if (!client.ok()) return client.status();
  const absl::StatusOr<v1::CallStart> start = StartOf(context, preview);
  if (!start.ok()) return start.status();
  const std::chrono::duration<double> duration(
      arguments.seconds.value_or(isatty(STDOUT_FILENO) != 0 ? 3 : 0));

  std::optional<ModelCall> call;
  absl::Status streamed;
  const auto write = [&] {
    ModelCall& model = call.emplace(context, *client, *start, preview, false);
    for (std::string_view rest = kDemoJson; !rest.empty();) {
      const std::string_view piece = json::Head(rest, kPieceBytes);
      rest.remove_prefix(piece.size());
      if (!model.Add(piece)) break;
      std::this_thread::sleep_for(duration * piece.size() / kDemoJson.size());
    }
    streamed = model.End().status();
  };
  absl::Status status = PublishText(
      context, std::string(kDemoJson), preview.turn,
      {.user_text = "Where should we open our second warehouse?", .call_id = preview.call_id},
      write);
  status.Update(streamed);
  if (!status.ok() || context.json()) return status;
  context.out().Blank();
  return Replay(context, {.name = preview.turn});
}

}  // namespace present::cli
