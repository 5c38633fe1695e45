#include "tests/rig/rig.h"

#include <google/protobuf/text_format.h>

#include "absl/strings/escaping.h"
#include "daemon/json/text.h"
#include "daemon/preview/board.h"
#include "daemon/run/sweep.h"
#include "daemon/store/postgres/postgres.h"
#include "daemon/store/sqlite_store.h"
#include "tests/harness/postgres.h"

namespace present::rig {
namespace {

const contract::Catalog& BuiltIns() {
  static const auto catalog =
      contract::Catalog::Load({.folders = {harness::BuildPath("lib/presentd/plugins")}}).value();
  return *catalog;
}

}  // namespace

void ParseText(const std::string& text, google::protobuf::Message& message) {
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
}

std::string Quote(std::string_view text) { return '"' + absl::CEscape(std::string(text)) + '"'; }

std::string Answer(std::string_view summary, std::string_view phase) {
  return fmt::format(
      R"({{"summary":"{}","phase":"{}","blocks":[{{"type":"markdown","text":"x"}}]}})", summary,
      phase);
}

Rig::Rig() { Restart(); }

Rig::~Rig() = default;

void Rig::Restart() {
  services_.reset();
  workers_.emplace(1);
  sessions_ = nullptr;
  persons_ = nullptr;
  // Each write takes a microsecond, so that "latest" has one meaning.
  const auto clock = [this] { return ++now_; };
  if (const std::string url = harness::ChosenDatabase(dir_.path()); url.empty()) {
    sessions_ = store::OpenSqlite(dir_.path() / "sessions.db", clock).value();
    persons_ = store::OpenSqlite(dir_.path() / "persons.db", clock).value();
  } else {
    store::Stores opened = store::postgres::Open({.url = url, .clock = clock}).value();
    sessions_ = std::move(opened.sessions);
    persons_ = std::move(opened.persons);
  }
  const run::Stores stores{*sessions_, *persons_};
  board_ = std::make_shared<preview::Board>(stores);
  services_.emplace(Sessions(*sessions_, BuiltIns(), *board_),
                    Persons(*persons_, BuiltIns(), *board_), Replay(stores, board_),
                    archive::Service(stores, BuiltIns(), *workers_, clock));
}

void Rig::EndLapsedRuns() {
  EXPECT_TRUE(run::EndLapsedRuns(*sessions_, run::kSessions).ok());
  EXPECT_TRUE(run::EndLapsedRuns(*persons_, run::kPersons).ok());
}

void Rig::Trim(const run::Family& family, store::Micros age) {
  const auto cutoff_at = [age](store::Micros now) { return now - age; };
  EXPECT_TRUE(run::TrimOldRuns(run::Stores{*sessions_, *persons_}.Of({&family}), cutoff_at).ok());
}

void Rig::Exchange(const std::string& turn, const std::string& question,
                   const std::string& answer) {
  Do(&Sessions::StartTurn, "turn: '{}' user_text: {}", turn, Quote(question));
  Do(&Sessions::AppendText, "turn: '{}' request_id: 'answer' text: {}", turn, Quote(answer));
  Do(&Sessions::EndTurn, "turn: '{}' outcome: OUTCOME_COMPLETED", turn);
}

std::string Rig::Lease(const std::string& episode, const std::string& more) {
  return fmt::format(
      "episode: '{}' lease_token: '{}'", episode,
      Do(&Persons::StartEpisode, "episode: '{}' worker: 'w' {}", episode, more).lease_token());
}

std::vector<v1::Entry> Rig::Entries(const std::string& parent, const std::string& more) {
  std::vector<v1::Entry> entries;
  std::string token;
  do {
    const auto page =
        Do(&Replay::ListEntries, "parent: '{}' page_token: '{}' {}", parent, token, more);
    entries.insert(entries.end(), page.entries().begin(), page.entries().end());
    token = page.next_page_token();
  } while (!token.empty());
  return entries;
}

std::vector<std::string> Rig::Texts(const std::string& parent, const std::string& more) {
  std::vector<std::string> texts;
  for (const v1::Entry& entry : Entries(parent, more)) texts.push_back(entry.text());
  return texts;
}

absl::StatusOr<std::string> Rig::Export(const std::string& name) {
  v1::ExportRequest request;
  request.set_name(name);
  const auto source = Get<archive::Service>().Export(caller, request);
  if (!source.ok()) return source.status();
  for (std::string file;;) {
    const auto piece =
        Await<std::optional<v1::ExportResponse>>([&](auto done) { (*source)->Next(done); });
    if (!piece.ok()) return piece.status();
    if (!*piece) return file;
    EXPECT_TRUE(json::IsUtf8((*piece)->jsonl()));
    EXPECT_LE((*piece)->jsonl().size(), 1 << 20);
    file += (*piece)->jsonl();
  }
}

absl::StatusOr<v1::ImportResponse> Rig::Import(std::string_view file, const std::string& name,
                                               std::size_t piece_size) {
  const auto sink = Get<archive::Service>().Import(caller);
  while (!file.empty()) {
    v1::ImportRequest piece;
    piece.set_name(name);
    piece.set_jsonl(std::string(json::Head(file, piece_size)));
    file.remove_prefix(piece.jsonl().size());
    const auto added = Await<bool>([&](auto done) {
      sink->Add(piece, [done](absl::Status status) { status.ok() ? done(true) : done(status); });
    });
    if (!added.ok()) return added.status();
  }
  return Await<v1::ImportResponse>([&](auto done) { sink->Finish(done); });
}

}  // namespace present::rig
