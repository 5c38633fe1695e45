#include "tests/harness/log_check.h"

#include <re2/re2.h>
#include <sqlite3.h>

#include <set>
#include <sstream>

#include "daemon/local/data_dir.h"
#include "tests/harness/files.h"

namespace present::harness {
namespace {

std::string FirstLine(const std::filesystem::path& file) {
  const std::string text = ReadFile(file);
  return text.substr(0, text.find('\n'));
}

// The starts of the latest texts. A store that is missing or damaged has none.
void AddTexts(const std::filesystem::path& file, std::set<std::string>& texts) {
  sqlite3* db = nullptr;
  sqlite3_open_v2(file.c_str(), &db, SQLITE_OPEN_READONLY, nullptr);
  // A shorter text could be a word of the daemon's own.
  sqlite3_exec(
      db,
      "SELECT substr(text, 1, 24) FROM (SELECT text FROM entries ORDER BY id DESC LIMIT 500)"
      " WHERE length(text) >= 10",
      [](void* out, int, char** columns, char**) {
        static_cast<std::set<std::string>*>(out)->insert(columns[0]);
        return 0;
      },
      &texts, nullptr);
  sqlite3_close(db);
}

}  // namespace

std::string FindLeak(const std::string& log, const std::filesystem::path& data_dir) {
  // The JavaScript tests use the same pattern.
  static const RE2 kLeak(FirstLine(SourcePath("tests/harness/log-leak.regex")));
  static const RE2 kTimes(R"re("(time|ms)":"[^"]*")re");
  std::set<std::string> secrets;
  AddTexts(data_dir / "sessions.db", secrets);
  AddTexts(data_dir / "persons.db", secrets);
  if (std::filesystem::exists(data_dir / local::kTokenFile)) {
    secrets.insert(FirstLine(data_dir / local::kTokenFile));
  }
  secrets.erase("");
  std::string timeless = log;
  RE2::GlobalReplace(&timeless, kTimes, "");
  std::set<std::string> seen;
  std::istringstream lines(timeless);
  for (std::string line; std::getline(lines, line);) {
    if (!seen.insert(line).second) continue;
    if (RE2::PartialMatch(line, kLeak)) return line;
    for (const std::string& secret : secrets) {
      if (line.find(secret) != std::string::npos) return line;
    }
  }
  return "";
}

}  // namespace present::harness
