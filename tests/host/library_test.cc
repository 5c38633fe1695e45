#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "tests/contract/blocks.h"
#include "tests/contract/harness.h"

namespace present::contract {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kText = R"("text":{"type":"string"})";
constexpr std::string_view kFake = R"({"type":"fake","text":"x"})";

class Loading : public ::testing::Test {
 protected:
  void Install(const std::string& build, const std::string& type = "fake") {
    folder_.Declare(type, kText, R"("library":"plugin.so")");
    folder_.Write(type + "/plugin.so",
                  Contents(PRESENT_BUILD_DIR "/tests/host/fake_" + build + ".so"));
  }

  absl::StatusOr<std::unique_ptr<Catalog>> Load() {
    return Catalog::Load({.folders = {folder_.path()}});
  }
  std::string Error() { return Load().status().ToString(); }

  PluginFolder folder_;
};

TEST_F(Loading, NamesAFolderThatIsMissingOrEmpty) {
  EXPECT_THAT(Catalog::Load({.folders = {folder_.path() / "gone"}}).status().ToString(),
              HasSubstr("/gone: cannot read this plugin folder"));
  EXPECT_THAT(Error(), HasSubstr(folder_.path().native()));
  folder_.Write("note/readme", "");
  EXPECT_THAT(Error(), HasSubstr("note/schema.json: No such file"));
}

TEST_F(Loading, NamesBothVersionsOfAnAbiMismatch) {
  Install("future");
  EXPECT_THAT(Error(),
              HasSubstr("fake/plugin.so: it needs plugin ABI 99, and this daemon has ABI 1"));
}

TEST_F(Loading, NamesALibraryThatIsNotOneOrIsForAnotherType) {
  Install("second", "other");
  EXPECT_THAT(Error(), HasSubstr("other/plugin.so: it is for fake blocks"));
  folder_.Write("other/plugin.so", "text");
  EXPECT_THAT(Error(), HasSubstr("other/plugin.so: file too short"));
}

TEST_F(Loading, NamesALibraryThatIsStillBeingCopied) {
  Install("second");
  folder_.Write("fake/plugin.so", Contents(folder_.path() / "fake/plugin.so").substr(0, 5000));
  EXPECT_THAT(Error(), HasSubstr("fake/plugin.so: it is cut off"));
}

TEST_F(Loading, NamesBothFilesOfATypeThatIsRegisteredTwice) {
  folder_.Declare("table", kText);
  EXPECT_THAT(Catalog::Load({.folders = {Staged("plugins"), folder_.path()}}).status().ToString(),
              AllOf(HasSubstr((folder_.path() / "table/schema.json").native()),
                    HasSubstr((Staged("plugins") / "table/schema.json").native())));
}

TEST_F(Loading, ReadsASchemaAsAWindowsEditorSavesIt) {
  folder_.Declare("note", "\r\n" + std::string(kText) + "\r\n");
  folder_.Write("note/schema.json",
                "\ufeff" + Contents(folder_.path() / "note/schema.json") + "\r\n");
  EXPECT_THAT(Load().value()->Current()->Types(), ElementsAre("note"));
  folder_.Write("note/schema.json", std::string("\xff\xfe{\0}\0", 6));
  EXPECT_THAT(Error(), HasSubstr("not valid UTF-8"));
}

TEST_F(Loading, DoesNotRunOrOfferATypeThatIsTurnedOff) {
  Install("future");
  folder_.Declare("note", kText);
  const auto contract =
      Catalog::Load({.folders = {folder_.path()}, .disabled = {"fake"}}).value()->Current();
  EXPECT_EQ(Faults(kFake, contract.get()), "/type unknown_type");
  EXPECT_THAT(contract->GetTool(Dialect::kJsonSchema, {})->schema_json,
              ::testing::Not(HasSubstr("fake")));
  EXPECT_THAT(
      Catalog::Load({.folders = {Staged("plugins")}, .disabled = {"tabel"}}).status().ToString(),
      HasSubstr("tabel"));
}

TEST_F(Loading, ALibraryThatFailsOrRendersUnsafeMarkdownIsUnavailable) {
  Install("second");
  const auto contract = Load().value()->Current();
  for (const char* block : {R"({"type":"fake"})", R"({"type":"fake","text":"<script>"})"}) {
    EXPECT_TRUE(absl::IsUnavailable(Validate(*contract, With(block)).status())) << block;
  }
  EXPECT_EQ(Markdown(kFake, contract.get()), "second x");
}

TEST_F(Loading, MarkdownThatIsOnlyTooComplexIsDerivedInstead) {
  Install("second");
  const auto contract = Load().value()->Current();
  const std::string text = "]:" + Repeat("[", 4000) + Repeat("]", 4000);
  EXPECT_EQ(Markdown(R"({"type":"fake","text":)" + Quoted(text) + "}", contract.get()),
            "\\]:" + Repeat("\\[", 4000) + Repeat("\\]", 4000));
}

using Reload = Loading;

TEST_F(Reload, LoadsARebuiltFileWhileTheOldSetKeepsItsOwn) {
  Install("first");
  const auto catalog = Load().value();
  auto old = catalog->Current();
  Install("second");
  ASSERT_TRUE(catalog->Reload().ok());
  EXPECT_EQ(Markdown(kFake, catalog->Current().get()), "second x");
  EXPECT_EQ(Markdown(kFake, old.get()), "first x");
  // The first build stays loaded after its set has gone, and must not answer for a later one.
  old.reset();
  ASSERT_TRUE(catalog->Reload().ok());
  EXPECT_EQ(Markdown(kFake, catalog->Current().get()), "second x");
}

TEST_F(Reload, OfABadSetChangesNothing) {
  Install("second");
  const auto catalog = Load().value();
  folder_.Declare("added", kText);
  Install("future");
  EXPECT_TRUE(absl::IsFailedPrecondition(catalog->Reload()));
  EXPECT_THAT(catalog->Current()->Types(), ElementsAre("fake"));
  EXPECT_EQ(Markdown(kFake, catalog->Current().get()), "second x");

  std::filesystem::remove_all(folder_.path() / "fake");
  EXPECT_TRUE(catalog->Reload().ok());
  EXPECT_THAT(catalog->Current()->Types(), ElementsAre("added"));
  EXPECT_EQ(catalog->reload_error(), "");
}

TEST_F(Reload, FailsNoCallAndLeaksNoLibrary) {
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto catalog = Catalog::Load({.folders = {Staged("plugins")}}).value();
  const std::string arguments = Contents(SourceFile("tests/cases/typical.json"));
  const auto before = descriptors();
  std::atomic<bool> stop = false;
  std::thread caller([&] {
    while (!stop) ASSERT_TRUE(Render(*catalog->Current(), arguments).ok());
  });
  for (int i = 0; i < 30; ++i) EXPECT_TRUE(catalog->Reload().ok());
  stop = true;
  caller.join();
  EXPECT_LE(descriptors(), before);
}

}  // namespace
}  // namespace present::contract
