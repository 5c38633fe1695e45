// From pieces to drafts, as the engine gets them.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "daemon/preview/parser.h"
#include "tests/contract/generator.h"
#include "tests/contract/harness.h"
#include "tests/preview/engine.h"

namespace present::preview {
namespace {

using contract::Quoted;
using contract::Repeat;
using contract::With;
using json::Type;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr char kNoDraft[] = "no draft";

json::Document Parsed(std::string_view text) { return json::Document::Parse(text).value(); }

std::string Case(const std::string& name) {
  return contract::Contents(contract::SourceFile("tests/cases/" + name));
}

// Whole characters, and at most `longest` bytes unless that is less than one.
std::vector<std::string_view> Split(std::string_view text, std::mt19937& random,
                                    std::size_t longest) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    std::size_t size = std::min(1 + random() % longest, text.size());
    while (size < text.size() && (text[size] & 0xc0) == 0x80) ++size;
    pieces.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  return pieces;
}

// Some characters become \u escapes.
std::string Escaped(std::string_view text, std::mt19937& random) {
  std::string out = "\"";
  for (const std::string_view character : Split(text, random, 1)) {
    if (random() % 8 != 0) {
      const std::string quoted = Quoted(character);
      out += quoted.substr(1, quoted.size() - 2);
      continue;
    }
    unsigned code = static_cast<unsigned char>(character[0]) &
                    (character.size() == 1 ? 0x7f : 0x7f >> character.size());
    for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3f);
    out += code < 0x10000
               ? fmt::format("\\u{:04x}", code)
               : fmt::format("\\u{:X}\\u{:x}", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
  }
  return out + '"';
}

// The same value with other escapes, blanks and order of keys.
std::string Respelt(const json::Value& value, std::mt19937& random) {
  std::string out;
  if (value.type == Type::kString) return Escaped(value.text, random);
  if (value.type != Type::kArray && value.type != Type::kObject) {
    json::AppendValue(out, value);
    return out;
  }
  const bool is_object = value.type == Type::kObject;
  std::vector<json::Value> children(value.children.begin(), value.children.end());
  if (is_object) std::shuffle(children.begin(), children.end(), random);
  for (const json::Value& child : children) {
    out += fmt::format("{}{}{}{}", out.empty() ? "" : ",", random() % 4 == 0 ? "\r\n\t " : "",
                       is_object ? Escaped(child.key, random) + ":" : "", Respelt(child, random));
  }
  return is_object ? "{" + out + "}" : "[" + out + " ]";
}

// What the draft of a canonical response must be. It goes by names, where the daemon goes by
// schemas.
std::string WithoutWhatLoads(const json::Value& value) {
  std::string out;
  if (value.children.empty()) {
    json::AppendValue(out, value);
    return out;
  }
  const bool is_object = value.type == Type::kObject;
  for (const json::Value& child : value.children) {
    constexpr std::string_view kLeftOut[] = {"url", "embed", "version", "phase"};
    if (std::ranges::count(kLeftOut, child.key) > 0) continue;
    out += fmt::format("{}{}{}", out.empty() ? "" : ",", is_object ? Quoted(child.key) + ":" : "",
                       WithoutWhatLoads(child));
  }
  return is_object ? "{" + out + "}" : "[" + out + "]";
}

class Drafting : public testing::Test {
 protected:
  Drafting() { engine_.Start(); }

  std::string DraftOf(const std::string& id = "c") const {
    const Documents drafts = engine_.Drafts();
    return drafts.contains(id) ? drafts.at(id) : kNoDraft;
  }

  // The draft after one more piece.
  std::string After(std::string_view arguments) {
    engine_.More(arguments);
    return DraftOf();
  }

  // The draft of a whole model call, on a new stream.
  std::string LastDraft(std::string_view tool, std::string_view arguments, std::size_t longest) {
    engine_ = Engine();
    engine_.Start();
    for (const std::string_view piece : Split(tool, random_, longest)) engine_.Tool("c", piece, "");
    for (const std::string_view piece : Split(arguments, random_, longest)) engine_.More(piece);
    engine_.End();
    return DraftOf();
  }

  // Gives whether the arguments are accepted.
  bool ExpectAgreement(std::string_view arguments, std::size_t longest) {
    const std::string whole = LastDraft("PresentResponse", arguments, SIZE_MAX);
    EXPECT_EQ(LastDraft("PresentResponse", arguments, longest), whole);
    const contract::Verdict verdict = Validate(*Plugins().Current(), arguments).value();
    if (verdict.accepted()) {
      EXPECT_EQ(whole, WithoutWhatLoads(Parsed(verdict.canonical).root()));
    }
    return verdict.accepted();
  }

  // The blocks of a response that has come as far as `blocks`.
  std::string BlocksAfter(std::string_view blocks) {
    engine_.Start();
    engine_.Tool("c", "PresentResponse", R"({"summary":"S","blocks":[)");
    const std::string draft = After(blocks);
    constexpr std::string_view kHead = R"({"title":"","summary":"S","blocks":[)";
    return draft.starts_with(kHead) ? draft.substr(kHead.size(), draft.size() - kHead.size() - 2)
                                    : draft;
  }

  std::mt19937 random_{6};
  Engine engine_;
};

TEST_F(Drafting, TheParserAgreesWithTheWholeTextParserOnDamagedJson) {
  const std::string original = Respelt(
      Parsed(R"({"a":[1,-0.5e+3,true,false,null,{},[],""],"😀é\n\"":{"b":"\\/\b\f😀😀😀 北京"}})")
          .root(),
      random_);
  constexpr std::string_view kBytes = "\"\\[]{},:0-.eud8 \n/";
  int accepted = 0;
  for (int i = 0; i < 20000 && !HasFailure(); ++i) {
    std::string text = i % 2 == 0 ? original : R"(["\ud83d\ude00\u00e9\/",{"\u0000":10}])";
    text.replace(1 + random_() % (text.size() - 1), random_() % 3, random_() % 2,
                 kBytes[random_() % kBytes.size()]);
    if (!json::IsUtf8(text)) continue;
    Parser parser;
    bool fed = true;
    for (const std::string_view piece : Split(text, random_, 9)) fed = parser.Feed(piece);
    const auto expected = json::Document::Parse(text);
    ASSERT_EQ(fed && parser.complete(), expected.ok()) << text;
    if (!expected.ok()) continue;
    std::string ours;
    std::string theirs;
    json::AppendValue(ours, *parser.root());
    json::AppendValue(theirs, expected->root());
    EXPECT_EQ(ours, theirs);
    ++accepted;
  }
  EXPECT_GT(accepted, 1000);
}

TEST_F(Drafting, PlainTextIsOneBubble) {
  engine_.Text("\n");
  EXPECT_EQ(DraftOf("text"), kNoDraft);
  engine_.Text("Hel");
  engine_.Text("lo \"");
  EXPECT_EQ(DraftOf("text"), R"({"bubbles":["\nHello \""]})");
}

TEST_F(Drafting, BubblesKeepTheOrderOfWritingAndGrowByWholeCharacters) {
  engine_.Tool("c", "say", "");
  EXPECT_EQ(After(R"({"bubbles":["a\)"), R"({"bubbles":["a"]})");
  EXPECT_EQ(After(R"(n\ud83d)"), R"({"bubbles":["a\n"]})");
  EXPECT_EQ(After(R"(\ude0)"), R"({"bubbles":["a\n"]})");
  EXPECT_EQ(After(R"(0"," ",7,"b"],"text":"c)"), R"({"bubbles":["a\n😀","b","c"]})");
}

TEST_F(Drafting, AConditionShowsNothingUntilItsFieldIsCompleteAndMatches) {
  engine_.Tool("c", "reply", "");
  EXPECT_EQ(After(R"({"answer":"Yes","how":{"mode":"public)"), kNoDraft);
  EXPECT_EQ(After(R"("},"parts":[{"text":"no"},{"text":"Also)"), R"({"bubbles":["Yes","Also"]})");
  EXPECT_EQ(LastDraft("reply", R"({"how":{"mode":1.0},"answer":"A"})", 1), R"({"bubbles":["A"]})");
  for (const char* mode : {R"("publicity")", "12", R"("1")", R"(["public"])",
                           R"("private","mode":"public")", R"("public","mode":"private")"}) {
    LastDraft("reply", fmt::format(R"({{"answer":"Secret","how":{{"mode":{}}}}})", mode), 1);
    EXPECT_EQ(DraftOf(), kNoDraft) << mode;
    if (!std::string_view(mode).starts_with(R"("public",)")) {
      EXPECT_THAT(engine_.screen().traffic, IsEmpty()) << mode;
    }
  }
  EXPECT_EQ(LastDraft("reply", R"({"answer":"Secret"})", 1), kNoDraft);
}

TEST_F(Drafting, NoUndeclaredTextEverAppears) {
  // Only strings at the declared paths of "say" are made of "+".
  const std::function<std::string(const std::string&, int)> make = [&](const std::string& path,
                                                                       int depth) {
    const auto kind = depth == 0 ? 1 : depth == 4 ? 0 : random_() % 3;
    if (kind == 0) return Quoted(path == ".text" || path == ".bubbles[]" ? "+++" : "§§§");
    std::string out;
    for (auto count = random_() % 5; count > 0; --count) {
      constexpr const char* kKeys[] = {"text", "bubbles", "notes", "0", "*", "tex", "texts", "§"};
      const std::string key = kKeys[random_() % std::size(kKeys)];
      out += out.empty() ? "" : ",";
      out += kind == 1
                 ? Escaped(key, random_) + ":" + make(fmt::format("{}.{}", path, key), depth + 1)
                 : make(path + "[]", depth + 1);
    }
    return kind == 1 ? "{" + out + "}" : "[" + out + "]";
  };
  std::ptrdiff_t shown = 0;
  for (int i = 0; i < 400 && !HasFailure(); ++i) {
    const std::string arguments = make("", 0);
    const std::string draft = LastDraft("say", arguments, 6);
    EXPECT_THAT(engine_.screen().traffic, Not(HasSubstr("§"))) << arguments;
    EXPECT_EQ(std::ranges::count(draft, '+'), std::ranges::count(arguments, '+')) << arguments;
    shown += std::ranges::count(draft, '+');
  }
  EXPECT_GT(shown, 100);
}

TEST_F(Drafting, AToolIsKnownByItsWholeName) {
  EXPECT_EQ(LastDraft("say_secretly", R"({"text":"Secret"})", 1), kNoDraft);
  EXPECT_THAT(engine_.screen().traffic, IsEmpty());
  engine_.Start();
  engine_.Tool("c", "s", R"({"text":"Ear)");
  EXPECT_EQ(DraftOf(), kNoDraft);
  engine_.Tool("", "ay", "ly");
  EXPECT_EQ(DraftOf(), R"({"bubbles":["Early"]})");
}

TEST_F(Drafting, ParallelCallsAreKeptApartByIndexAndThenById) {
  engine_.Tool("a", "say", R"({"text":"A)", 0);
  engine_.Tool("", "say", R"({"text":"B)", 5);
  engine_.Tool("a", "", R"(a"})", 0);
  engine_.Tool("c", "say", R"({"text":"C"})", 0);
  EXPECT_EQ(DraftOf("tool-5"), R"({"bubbles":["B"]})");
  engine_.Tool("b", "", R"(b"})", 5);
  engine_.End();
  EXPECT_EQ(engine_.Drafts(), (Documents{{"a", R"({"bubbles":["Aa"]})"},
                                         {"b", R"({"bubbles":["Bb"]})"},
                                         {"c", R"({"bubbles":["C"]})"}}));
}

TEST_F(Drafting, AResponseGrowsByTextAndByFinishedRows) {
  engine_.Tool("c", "PresentResponse", "");
  EXPECT_EQ(After(R"({"summary":"Two de)"), R"({"title":"","summary":"Two de","blocks":[]})");
  EXPECT_EQ(After(R"(pots","title":"T)"), R"({"title":"T","summary":"Two depots","blocks":[]})");
  EXPECT_EQ(BlocksAfter(R"({"type":"Markdown","text":"**Bo)"),
            R"({"type":"markdown","text":"**Bo"})");
  EXPECT_EQ(BlocksAfter(R"({"type":"table","columns":["a",""],"rows":[["x",3.10],["y","z)"),
            R"({"type":"table","columns":["a","—"],"rows":[["x","3.10"]]})");
  EXPECT_EQ(BlocksAfter(R"({"type":"chart","style":"ba)"), R"({"type":"chart"})");
}

TEST_F(Drafting, ABlockWaitsForItsTypeAndAFieldForThoseThatItNeeds) {
  EXPECT_EQ(BlocksAfter(R"({"text":"Soon","type":"markdown)"), "");
  EXPECT_THAT(After("\""), HasSubstr(R"({"type":"markdown","text":"Soon"})"));
  EXPECT_EQ(BlocksAfter(R"({"type":"table","rows":[["x"]],"columns":["a")"),
            R"({"type":"table","columns":["a"]})");
  EXPECT_THAT(After("]"), HasSubstr(R"("columns":["a"],"rows":[["x"]])"));
}

TEST_F(Drafting, NothingThatLoadsIsEverSent) {
  const std::string arguments = With(R"(
    {"type":"image","url":"https://example.org/a.png","alt":"A"},
    {"type":"link","text":"L","url":"https://example.org/"},
    {"type":"cards","items":[{"title":"T","text":"X","url":"https://example.org/",
                              "image":{"url":"https://example.org/a.png","alt":"A"}}]},
    {"type":"map","embed":{"provider":"openstreetmap"},
     "points":[{"label":"P","latitude":1,"longitude":2}]})");
  EXPECT_TRUE(ExpectAgreement(arguments, 1));
  EXPECT_THAT(engine_.screen().traffic,
              testing::AllOf(Not(HasSubstr("http")), Not(HasSubstr("openstreetmap"))));
}

TEST_F(Drafting, ABlockThatItsSchemaOrItsPluginRefusesWithdrawsTheDraft) {
  EXPECT_THAT(BlocksAfter(R"({"type":"table","columns":["a"],"rows":[["x","y"]])"), HasSubstr("y"));
  EXPECT_EQ(After("}"), kNoDraft);
  for (const char* block : {R"({"type":"tabel")", R"({"type":"markdown","text":"x","notes":"§"})",
                            R"({"type":"metrics","items":[{"label":"L","value":"V","notes":"§"})",
                            R"j({"type":"markdown","text":"![§](https://example.org/a.png)"})j"}) {
    EXPECT_EQ(BlocksAfter(block), kNoDraft) << block;
  }
  EXPECT_THAT(engine_.screen().traffic, Not(HasSubstr("§")));
}

TEST_F(Drafting, AProcessPluginChecksItsBlockBeforeTheNextIsShown) {
  const auto schedule = [](const char* second_start) {
    return fmt::format(R"({{"type":"schedule","slots":[
      {{"start":"09:00","end":"10:00","activity":"A"}},
      {{"start":"{}","end":"11:00","activity":"B"}}]}})",
                       second_start);
  };
  const std::string after = R"(,{"type":"markdown","text":"After"})";
  EXPECT_TRUE(ExpectAgreement(With(schedule("10:00") + "," + schedule("10:30") + after), 7));
  EXPECT_EQ(LastDraft("PresentResponse", With(schedule("09:30") + after), SIZE_MAX), kNoDraft);
  EXPECT_THAT(engine_.screen().traffic, Not(HasSubstr("After")));
}

TEST_F(Drafting, AnySplitOfAnySpellingEndsAsThePublishedResponse) {
  contract::Generator generator(contract::Dialect::kOpenAiStrict, 6);
  for (int i = 0; i < 25 && !HasFailure(); ++i) {
    EXPECT_TRUE(ExpectAgreement(Respelt(Parsed(generator.Next()).root(), random_), 100));
  }
  for (int i = 0; i < 5 && !HasFailure(); ++i) {
    EXPECT_TRUE(ExpectAgreement(Respelt(Parsed(Case("typical.json")).root(), random_), 1 + i));
  }
}

TEST_F(Drafting, TheContractsCasesAgreeWithTheirRepairs) {
  std::istringstream lines(Case("contract.jsonl"));
  int accepted = 0;
  for (std::string line; std::getline(lines, line);) {
    const json::Document one = Parsed(line);
    SCOPED_TRACE(one.root().TextAt("name"));
    const std::string_view arguments = one.root().TextAt("arguments");
    accepted += ExpectAgreement(arguments, 3 + arguments.size() / 100) ? 1 : 0;
  }
  EXPECT_GT(accepted, 30);
}

TEST_F(Drafting, TrafficGrowsWithTheAnswer) {
  const std::string arguments = Case("large.json");
  EXPECT_NE(LastDraft("PresentResponse", arguments, 32), kNoDraft);
  EXPECT_LT(engine_.screen().traffic.size(), 3 * arguments.size());
  EXPECT_LE(engine_.screen().snapshots, 1);
}

TEST_F(Drafting, MalformedOrUnfinishedJsonWithdrawsOnlyItsDraft) {
  for (const char* rest : {"", R"(\x)", R"(\ud83d.)", R"(",})", R"("} {)", "\n"}) {
    engine_.Start();
    engine_.Text("Stays");
    engine_.Tool("c", "say", R"({"text":"Goes)");
    EXPECT_NE(DraftOf(), kNoDraft);
    engine_.More(rest);
    engine_.End();
    EXPECT_EQ(engine_.Drafts(), (Documents{{"text", R"({"bubbles":["Stays"]})"}})) << rest;
  }
}

TEST_F(Drafting, AnExceededBudgetWithdrawsTheDraft) {
  for (const std::string& rest :
       {std::string(256 << 10, 'x'), R"(","notes":")" + std::string(1 << 20, 'x'),
        R"(","notes":)" + Repeat("[", 32), R"(","notes":[)" + Repeat("0,", 32768)}) {
    engine_.Start();
    engine_.Tool("c", "say", R"({"text":"Goes)");
    EXPECT_EQ(After(rest), kNoDraft);
  }
  EXPECT_EQ(engine_.screen().withdrawals, 4);
  engine_.Text(std::string(200 << 10, 'x'));
  EXPECT_NE(DraftOf("text"), kNoDraft);
  engine_.Text(std::string(60 << 10, 'x'));
  EXPECT_EQ(DraftOf("text"), kNoDraft);
  EXPECT_EQ(BlocksAfter(R"({"type":"markdown","text":")" + std::string(12001, 'x')), kNoDraft);
  EXPECT_EQ(
      BlocksAfter(Repeat(R"({"type":"markdown","text":")" + std::string(12000, 'x') + "\"},", 5)),
      kNoDraft);
}

TEST_F(Drafting, AStreamKeepsABoundedNumberOfDrafts) {
  for (int call = 0; call < 3; ++call) {
    engine_.Start();
    for (int i = 0; i < 20; ++i) {
      engine_.Tool(fmt::format("{}.{}", call, i), "say", R"({"text":"x"})", i);
    }
    engine_.End();
    EXPECT_EQ(engine_.Drafts().size(), call == 0 ? 16 : 32);
  }
  EXPECT_EQ(DraftOf("0.15"), kNoDraft);
}

TEST_F(Drafting, AFailedOrRestartedCallWithdrawsItsDraftsAndNoOthers) {
  engine_.Tool("c", "say", R"({"text":"Stays"})");
  engine_.End();
  for (const bool fails : {true, false}) {
    engine_.Start();
    engine_.Text("Goes");
    engine_.Tool("d", "say", R"({"text":"Goes"})");
    EXPECT_EQ(engine_.Drafts().size(), 3);
    fails ? engine_.End(true) : engine_.Start();
    EXPECT_EQ(engine_.Drafts(), (Documents{{"c", R"({"bubbles":["Stays"]})"}}));
  }
  engine_.Close();
  EXPECT_THAT(engine_.Drafts(), IsEmpty());
  EXPECT_TRUE(engine_.closed());
}

TEST_F(Drafting, RequestsOutOfOrderOrWithBadIdsAreErrors) {
  EXPECT_TRUE(absl::IsFailedPrecondition(Engine().Try("text: 'x'")));
  EXPECT_TRUE(absl::IsInvalidArgument(Engine().Try("")));
  EXPECT_TRUE(absl::IsInvalidArgument(Engine().Try("start { rules_json: '[]' }")));
  EXPECT_TRUE(absl::IsInvalidArgument(Engine().TryStart("text_draft_id: 'é'")));
  EXPECT_TRUE(absl::IsInvalidArgument(Engine().TryStart("run: 'sessions/s'")));
  EXPECT_TRUE(absl::IsInvalidArgument(engine_.Try("tool { call_id: '\\n' }")));
}

}  // namespace
}  // namespace present::preview
