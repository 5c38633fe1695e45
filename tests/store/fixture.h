// A store in a folder of its own, and the simplest of rules.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "daemon/store/postgres/postgres.h"
#include "daemon/store/sqlite_store.h"
#include "daemon/store/wait.h"
#include "tests/harness/files.h"
#include "tests/harness/postgres.h"

namespace present::store {

class StoreTest : public testing::Test {
 protected:
  std::filesystem::path File() const { return dir_.path() / "logs.db"; }

  static std::unique_ptr<Store> Open(const std::filesystem::path& file,
                                     FileWrapper wrap = nullptr) {
    return OpenSqlite(
               file, [] { return Micros{1}; }, std::move(wrap))
        .value();
  }

  // On PostgreSQL if the environment says so.
  std::unique_ptr<Store> OpenChosen() const {
    const std::string url = harness::ChosenDatabase(dir_.path());
    return url.empty() ? Open(File()) : postgres::Open({url}).value().sessions;
  }

  // Adds an entry and a receipt to the log's only run.
  static void Append(Store& store, const std::string& log, std::string text, Store::Done done) {
    auto rule = [text = std::move(text)](const Loaded& loaded) {
      const std::int64_t sequence = loaded.log ? loaded.log->head + 1 : 1;
      return Change{
          .run = store::Run{.name = "run", .first = 1, .last = sequence},
          .entries = {{.sequence = sequence, .run = "run", .run_first = 1, .text = text}},
          .receipt = Receipt{1, std::to_string(sequence), {}, {}, sequence, text.substr(0, 60)},
          .title = text.substr(0, 60)};
    };
    store.Apply({.log = {"owner", log}, .run = "run"}, std::move(rule), std::move(done));
  }

  static absl::Status Append(Store& store, const std::string& log, const std::string& text) {
    return Wait([&](Store::Done done) { Append(store, log, text, std::move(done)); });
  }

  static std::vector<std::string> Texts(Store& store, const std::string& name) {
    std::vector<std::string> texts;
    const auto read = [&](Snapshot& snapshot) {
      if (const auto log = snapshot.FindLog({"owner", name})) {
        snapshot.ScanEntries({.log = log->id}, [&](const Entry& entry) {
          texts.push_back(entry.text);
          return true;
        });
      }
      return absl::OkStatus();
    };
    EXPECT_TRUE(ReadAndWait(store, read).ok());
    return texts;
  }

  harness::TempDir dir_;
};

}  // namespace present::store
