// export, import and delete.

#include <filesystem>

#include "tests/client/presentctl_fixture.h"

namespace present {
namespace {

namespace fs = std::filesystem;

class Archive : public Presentctl {
 protected:
  Archive() { engine_.Start(kTurn, "Hello"); }

  const fs::path file_ = folder_.path() / "s.jsonl";
};

TEST_F(Archive, CharactersThatStraddlePiecesSurviveARoundTrip) {
  std::string text;
  for (int i = 0; i < 120'000; ++i) text += "北😀";
  engine_.Say(kTurn, text);
  Out({"export", kSession, "-o", file_});
  Out({"delete", kSession});
  EXPECT_THAT(Out({"import", file_}), HasSubstr("sessions/s: 2 entries in 1 run"));
  EXPECT_TRUE(engine_.Texts(kSession).at(0) == text);
  EXPECT_TRUE(Out({"export", kSession}) == harness::ReadFile(file_));
}

TEST_F(Archive, AFailedExportLeavesTheOldFileAndNoOther) {
  engine_.Say(kTurn, std::string(100'000, 'a'));
  harness::WriteFile(file_, "precious");
  EXPECT_THAT(Try({"export", "sessions/absent", "-o", file_}), FailsWith("sessions/absent"));

  harness::Command full_disk = CommandFor({"export", kSession, "-o", file_});
  full_disk.argv.insert(full_disk.argv.begin(),
                        {"sh", "-c", R"(trap '' XFSZ; ulimit -f 8; exec "$@")", "sh"});
  EXPECT_THAT(harness::Run(full_disk), FailsWith("File too large"));

  EXPECT_EQ(harness::ReadFile(file_), "precious");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path()), {}), 1);
}

TEST_F(Archive, AnExportGoesThroughALinkAndIsPrivate) {
  harness::WriteFile(file_, "old");
  fs::create_symlink(file_, folder_.path() / "link");
  Out({"export", kSession, folder_.path() / "link"});
  EXPECT_THAT(harness::ReadFile(file_), HasSubstr("Hello"));
  EXPECT_EQ(fs::status(file_).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Archive, AnImportNamesTheLineThatIsNotUtf8AndStoresNothing) {
  engine_.Say(kTurn, std::string(300'000, 'a'));
  engine_.Say(kTurn, "cafe");
  std::string archive = Out({"export", kSession});
  const std::string before = archive.substr(0, archive.find("\"cafe\""));
  archive[before.size() + 4] = '\xE9';
  const auto line = std::count(before.begin(), before.end(), '\n') + 1;
  EXPECT_THAT(Try({"import", "--as", "sessions/copy"}, archive),
              FailsWith("line " + std::to_string(line) + ": the text is not UTF-8"));
  EXPECT_THAT(Out({"list"}), Not(HasSubstr("sessions/copy")));
}

TEST_F(Archive, AnImportOverANameInUseSuggestsAnother) {
  const std::string archive = Out({"export", kSession});
  EXPECT_THAT(Try({"import"}, archive), FailsWith("--as"));
  EXPECT_THAT(Out({"import", "--as", "sessions/copy"}, archive), HasSubstr("sessions/copy"));
}

TEST_F(Archive, AnImportedResponseOfAnotherVersionIsShownByItsSummary) {
  Out({"publish", "--turn", kTurn}, WithBlock(R"({"type":"markdown","text":"Details"})"));
  std::string archive = Out({"export", kSession});
  const std::string version = R"("version":1)";
  archive.replace(archive.find(version), version.size(), R"("version":2)");
  Out({"import", "--as", "sessions/newer"}, archive);
  EXPECT_THAT(
      Out({"replay", "sessions/newer"}),
      AllOf(HasSubstr("In short"), HasSubstr("another version"), Not(HasSubstr("Details"))));
}

TEST_F(Archive, DeleteTakesOneKindAndSaysWhenThereWasNothing) {
  engine_.StartEpisode("persons/s/episodes/1", "Wake up");
  EXPECT_THAT(Out({"delete", "persons/s"}), HasSubstr("Deleted persons/s"));
  EXPECT_THAT(Out({"delete", "persons/s"}), HasSubstr("There is no persons/s"));
  EXPECT_EQ(Try({"delete", kTurn}).status, 1);
  EXPECT_THAT(Out({"list"}), AllOf(HasSubstr(kSession), Not(HasSubstr("persons/s"))));
}

}  // namespace
}  // namespace present
