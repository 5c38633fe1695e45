// csv.

#include <re2/re2.h>

#include "client/cli/context.h"
#include "client/cli/files.h"
#include "client/cli/progress.h"
#include "client/cli/text.h"
#include "daemon/json/text.h"

namespace present::cli {
namespace {

constexpr int kRowsInPage = 50'000;

// Whether a spreadsheet would take the text for a formula. Some take the full-width signs too.
// tests/cases/csv.json holds this and the viewer to one rule.
bool WouldRun(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  text = json::Trim(text);
  for (const std::string_view sign : {"=", "+", "-", "@", "＝", "＋", "－", "＠"}) {
    if (!text.starts_with(sign)) continue;
    static const RE2 kNumber(R"([-+]\p{Sc}?[.,]?\d[\d., ]*(?:[eE][-+]?\d+)? ?[%\p{Sc}]?)");
    return !RE2::FullMatch({text.data(), text.size()}, kNumber);
  }
  return false;
}

// An empty text is quoted, which tells it from a null.
void AppendField(std::string& out, std::string_view text) {
  const bool runs = WouldRun(text);
  if (!runs && !text.empty() && text.find_first_of("\",;\t\r\n") == std::string_view::npos) {
    out += text;
    return;
  }
  out += runs ? "\"'" : "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

template <class Items, class AppendItem>
void AppendLine(std::string& out, const Items& items, std::string_view end, AppendItem append) {
  for (int i = 0; i < items.size(); ++i) {
    if (i > 0) out += ',';
    append(items[i]);
  }
  out += end;
}

}  // namespace

absl::Status Csv(Context& context, const CsvArguments& arguments) {
  OutputFile file;
  if (absl::Status status = file.Open(arguments.file); !status.ok()) return status;
  const std::string_view end = file.IsTerminal() ? "\n" : "\r\n";
  v1::ListRowsRequest request;
  request.set_parent(arguments.name);
  request.set_sequence(arguments.sequence);
  request.set_page_size(kRowsInPage);
  Progress progress("Writing", "rows");
  std::int64_t rows = 0;
  absl::Status written;
  absl::Status status =
      context.ForEachPage<v1::ListRowsResponse>(request, [&](const v1::ListRowsResponse& page) {
        std::string text;
        if (rows == 0) {
          AppendLine(text, page.columns(), end, [&](const v1::Column& column) {
            const bool shown = arguments.formatted && !column.display_name().empty();
            AppendField(text, shown ? column.display_name() : column.name());
          });
        }
        for (const v1::DataRow& row : page.rows()) {
          AppendLine(text, row.cells(), end, [&](const v1::Cell& cell) {
            if (arguments.formatted && cell.has_formatted())
              return AppendField(text, cell.formatted());
            // A line with nothing on it would be skipped.
            if (cell.has_value() || row.cells_size() == 1) AppendField(text, cell.value());
          });
        }
        rows += page.rows_size();
        if (!file.IsTerminal()) progress.Update(rows, page.row_count());
        written = file.Write(file.IsTerminal() ? Printable(text) : text);
        return written.ok();
      });
  progress.Clear();
  status.Update(written);
  return status.ok() ? file.Commit() : status;
}

}  // namespace present::cli
