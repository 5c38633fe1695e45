#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/store/fixture.h"

namespace present::store {
namespace {

absl::Status Delete(Store& store, const std::string& log) {
  return Wait([&](Store::Done done) { store.Delete({"owner", log}, std::move(done)); });
}

bool FilesHold(const std::filesystem::path& dir, const std::string& text) {
  for (const auto& file : std::filesystem::directory_iterator(dir)) {
    if (harness::ReadFile(file.path()).find(text) != std::string::npos) return true;
  }
  return false;
}

// Logs that share pages, deleted one by one, make SQLite move the others' rows about.
TEST_F(StoreTest, DeletedTextLeavesEveryFileHoweverItsRowsWereMoved) {
  constexpr int kLogs = 30;
  std::mt19937 random(7);
  const auto mark = [](int log) { return fmt::format("<secret {}>", log); };
  const auto store = Open(File());
  for (int i = 0; i < 6000; ++i) {
    const int log = static_cast<int>(random() % kLogs);
    std::string text;
    for (auto count = 1 + random() % (i % 200 == 0 ? 2000 : 20); count > 0; --count)
      text += mark(log);
    Append(*store, "log" + std::to_string(log), text, [](absl::Status) {});
  }
  std::vector<int> order(kLogs);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  ASSERT_TRUE(Append(*store, "kept", "kept").ok());
  const std::vector<std::string> last_texts = Texts(*store, "log" + std::to_string(order.back()));
  for (const int log : order) {
    ASSERT_TRUE(FilesHold(dir_.path(), mark(log)));
    if (log == order.back()) {
      EXPECT_EQ(Texts(*store, "log" + std::to_string(log)), last_texts);
    }
    ASSERT_TRUE(Delete(*store, "log" + std::to_string(log)).ok());
    EXPECT_FALSE(FilesHold(dir_.path(), mark(log))) << log;
    ASSERT_TRUE(Append(*store, "kept", "kept").ok());
    EXPECT_FALSE(FilesHold(dir_.path(), mark(log))) << log << ", after the next write";
  }
  EXPECT_EQ(Texts(*store, "kept").size(), kLogs + 1);
}

TEST_F(StoreTest, ARestartErasesAnUnfinishedImport) {
  auto store = Open(File());
  LogId log = 0;
  ASSERT_TRUE(Wait([&](Store::Done done) {
                store->Stage("owner", log, {.entries = {{.sequence = 1, .text = "half an import"}}},
                             std::move(done));
              }).ok());
  store = nullptr;
  ASSERT_TRUE(FilesHold(dir_.path(), "half an import"));
  Open(File());
  EXPECT_FALSE(FilesHold(dir_.path(), "half an import"));
}

TEST_F(StoreTest, ASecondDeletionWaitsForTheErasureOfTheFirst) {
  const auto store = Open(File());
  for (int i = 0; i < 3000; ++i) Append(*store, "a", "a secret", [](absl::Status) {});
  store->Delete({"owner", "a"}, [](absl::Status) {});
  ASSERT_TRUE(Delete(*store, "a").ok());
  EXPECT_FALSE(FilesHold(dir_.path(), "a secret"));
}

}  // namespace
}  // namespace present::store
