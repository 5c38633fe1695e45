// The targets that reach a store: imports, and page tokens and cursors.
#include <algorithm>
#include <charconv>
#include <future>

#include "daemon/archive/service.h"
#include "daemon/json/text.h"
#include "daemon/preview/board.h"
#include "daemon/replay/service.h"
#include "daemon/run/paging.h"
#include "daemon/store/sqlite_store.h"
#include "tests/fuzz/targets.h"
#include "tests/harness/files.h"
#include "tests/rig/parsed.h"

namespace present::fuzz {
namespace {

using Pieces = std::vector<std::string_view>;

store::Micros Now() { return 1'800'000'000 * store::kSecond; }

template <class Value, class Start>
absl::StatusOr<Value> Await(Start start) {
  auto promise = std::make_shared<std::promise<absl::StatusOr<Value>>>();
  start([promise](absl::StatusOr<Value> value) { promise->set_value(std::move(value)); });
  return promise->get_future().get();
}

// Imports and reads, over real stores.
class Library {
 public:
  absl::StatusOr<v1::ImportResponse> Import(const run::Caller& caller, const Pieces& pieces) {
    const auto sink = archive_.Import(caller);
    for (const std::string_view piece : pieces) {
      v1::ImportRequest request;
      request.set_jsonl(std::string(piece));
      const auto added = Await<bool>([&](auto done) {
        sink->Add(request,
                  [done](absl::Status status) { status.ok() ? done(true) : done(status); });
      });
      if (!added.ok()) return added.status();
    }
    return Await<v1::ImportResponse>([&](auto done) { sink->Finish(done); });
  }

  std::string Export(const run::Caller& caller, const std::string& name) {
    v1::ExportRequest request;
    request.set_name(name);
    const auto source = archive_.Export(caller, request).value();
    const auto next = [&](auto done) { source->Next(done); };
    std::string file;
    while (const auto piece = Await<std::optional<v1::ExportResponse>>(next).value()) {
      file += piece->jsonl();
    }
    return file;
  }

  template <class Request, class Reply>
  auto Read(void (replay::Service::*method)(const run::Caller&, const Request&, run::Done<Reply>),
            const Request& request, const run::Caller& caller = {}) {
    return rig::Parsed(Await<Reply>([&](auto done) { (replay_.*method)(caller, request, done); }));
  }

 private:
  harness::TempDir folder_;
  std::shared_ptr<preview::Board> board_;
  std::unique_ptr<store::Store> sessions_ = store::OpenSqlite(folder_.path() / "s", Now).value();
  std::unique_ptr<store::Store> persons_ = store::OpenSqlite(folder_.path() / "p", Now).value();
  run::Stores stores_{*sessions_, *persons_};
  store::Workers workers_{1};
  archive::Service archive_{stores_, Plugins(), workers_, Now};
  replay::Service replay_{stores_, board_ = std::make_shared<preview::Board>(stores_)};
};

// Everything that a reader gets of a log.
std::string Replayed(Library& library, const run::Caller& caller, const std::string& name) {
  v1::ListEntriesRequest list;
  list.set_parent(name);
  list.set_view(v1::VIEW_FULL);
  const v1::ListEntriesResponse page =
      library.Read(&replay::Service::ListEntries, list, caller).value();
  std::string replayed = page.SerializeAsString();
  Check(v1::ListEntriesResponse().ParseFromString(replayed), "a client can read the entries");
  for (const v1::Entry& entry : page.entries()) {
    if (entry.kind() != v1::KIND_RESULT) continue;
    v1::ListRowsRequest rows;
    rows.set_parent(name);
    rows.set_sequence(entry.sequence());
    replayed += library.Read(&replay::Service::ListRows, rows, caller).value().SerializeAsString();
  }
  v1::GetHistoryRequest history;
  history.set_parent(name);
  return replayed +
         library.Read(&replay::Service::GetHistory, history, caller).value().SerializeAsString();
}

// The log of the corpus's `session`, whose entry 7 is a result.
Library& Stocked() {
  static Library library;
  [[maybe_unused]] static const v1::ImportResponse imported =
      library
          .Import({}, {harness::ReadFile(harness::SourcePath("tests/fuzz/corpus/imports/session"))})
          .value();
  return library;
}

// A token's digest has no secret, so a caller can send any numbers. This makes a token of those
// that start `text`.
std::string Forged(std::string listing, std::string_view text) {
  run::Resume numbers{};
  for (std::int64_t& number : numbers) {
    std::from_chars(text.data(), text.data() + text.size(), number, 16);
    text.remove_prefix(text.find('.') + 1);
  }
  run::Arguments none;
  return run::Page(none, std::move(listing), "", 0).Token(numbers);
}

// Sends the input as it is, and as a forged token of `listing`.
template <class Method, class Request, class CheckPage>
void TryTokens(Method method, Request request, const std::string& listing, std::string_view input,
               CheckPage check_page) {
  const std::string forged = Forged(listing, input);
  request.set_page_token(std::string(input));
  if (!input.empty() && input != forged) CheckRefusal(Stocked().Read(method, request).status());
  request.set_page_token(forged);
  const auto page = Stocked().Read(method, request);
  if (page.ok()) return check_page(*page);
  CheckMessage(std::string(page.status().message()));
  Check(absl::IsOutOfRange(page.status()) || forged.starts_with('-'),
        "a token of this listing resumes it, or is out of range", page.status().ToString());
}

}  // namespace

bool FuzzImports(std::string_view input) {
  if (!json::IsUtf8(input)) return false;
  // Each import is another owner's, and a new store now and then keeps the disk from filling.
  static std::optional<Library> library(std::in_place);
  static int imports = 0;
  const run::Caller first{"first" + std::to_string(imports)};
  const run::Caller second{"second" + std::to_string(imports)};
  const auto imported = library->Import(first, {input});
  if (!imported.ok()) {
    CheckRefusal(imported.status());
    return false;
  }
  const std::string& name = imported->name();
  const std::string file = library->Export(first, name);
  const std::string_view start = json::Head(file, std::hash<std::string>()(file) % file.size());
  const auto again = library->Import(second, {start, std::string_view(file).substr(start.size())});
  Check(again.ok(), "an export can be imported", again.status().ToString() + "\n" + file);
  CheckSame(library->Export(second, name), file, "another export gives the same bytes");
  CheckSame(Replayed(*library, second, name), Replayed(*library, first, name),
            "both copies replay alike");
  if (++imports % 500 == 0) library.emplace();
  return true;
}

bool FuzzTokens(std::string_view input) {
  if (!json::IsUtf8(input)) return false;
  using replay::Service;
  v1::ListEntriesRequest list;
  list.set_parent("sessions/s");
  list.set_view(v1::VIEW_FULL);
  static const v1::ListEntriesResponse all = Stocked().Read(&Service::ListEntries, list).value();
  const auto is_real = [](const auto& entry) {
    return entry.sequence() > 0 && entry.sequence() <= all.entries_size() &&
           entry.cursor() == all.entries(static_cast<int>(entry.sequence()) - 1).cursor();
  };

  list.set_page_size(3);
  for (const int step : {-1, 1}) {
    list.set_newest_first(step < 0);
    TryTokens(&Service::ListEntries, list,
              step < 0 ? "sessions/s false true" : "sessions/s false false", input,
              [&](const v1::ListEntriesResponse& page) {
                for (int i = 0; i < page.entries_size(); ++i) {
                  Check(is_real(page.entries(i)) &&
                            page.entries(i).sequence() == page.entries(0).sequence() + i * step,
                        "a page is real entries, with no gap");
                }
              });
  }
  for (const std::string parent : {"", "sessions/s"}) {
    v1::SearchRequest search;
    search.set_parent(parent);
    search.set_query("a");
    TryTokens(&Service::Search, search, "search " + parent + " true a", input,
              [&](const v1::SearchResponse& page) {
                Check(std::ranges::all_of(page.hits(), is_real), "a hit is a real entry");
              });
  }
  v1::ListRowsRequest rows;
  rows.set_parent("sessions/s");
  rows.set_sequence(7);
  TryTokens(&Service::ListRows, rows, "rows sessions/s 7", input,
            [](const v1::ListRowsResponse& page) {
              Check(page.rows_size() <= page.row_count(), "a page has only real rows");
            });

  if (input.empty()) return false;
  list.set_after_cursor(std::string(input));
  const auto page = Stocked().Read(&Service::ListEntries, list);
  const auto entry = std::ranges::find(all.entries(), input, &v1::Entry::cursor);
  Check(page.ok() == (entry != all.entries().end()), "only an entry's own cursor resumes");
  if (!page.ok() && !absl::IsOutOfRange(page.status())) CheckRefusal(page.status());
  Check(
      !page.ok() || page->entries().empty() || page->entries(0).sequence() == entry->sequence() + 1,
      "a cursor resumes after its entry");
  return page.ok();
}

}  // namespace present::fuzz
