// How blocks and text look in a terminal.

#include "tests/client/presentctl_fixture.h"

namespace present {
namespace {

class Drawing : public Presentctl {
 protected:
  // The lines that show a block, without the frame of its turn.
  std::string Drawn(const std::string& block, int width) {
    columns_ = std::to_string(width + 2);
    Out({"publish", "--session", "s"}, WithBlock(block));
    std::istringstream lines(Out({"replay", kSession, "--last", "2"}));
    std::string drawn;
    std::string line;
    while (std::getline(lines, line) && line != "│") {
    }
    while (std::getline(lines, line) && line.starts_with("│")) {
      drawn += "\n" + line.substr(std::min(line.size(), std::string_view("│ ").size()));
    }
    return drawn;
  }
};

TEST_F(Drawing, WideAndCombiningCharactersLineUpAndFiguresAlignRight) {
  EXPECT_EQ(Drawn(R"({"type":"table","columns":["City","People"],
                      "rows":[["北京市","21,540"],["Orle\u0301ans","117"]]})",
                  40),
            "\nCity     People"
            "\n───────  ──────"
            "\n北京市   21,540"
            "\nOrle\u0301ans     117\n");
}

TEST_F(Drawing, LongCellsWrapToTheWidth) {
  EXPECT_EQ(Drawn(R"({"type":"table","columns":["Id","Note"],
                      "rows":[["a","one two three four five six"],["b","一二三四五六七八九十"]]})",
                  19),
            R"(
Id  Note
──  ───────────────
a   one two three
    four five six

b   一二三四五六七
    八九十
)");
}

TEST_F(Drawing, ATableThatCannotFitBecomesRecords) {
  EXPECT_EQ(Drawn(R"({"type":"table","columns":["First name","Last name","Home town"],
                      "rows":[["Ada","King","London"],["Alan","Turing","Sale"]]})",
                  20),
            R"(
First name: Ada
Last name: King
Home town: London

First name: Alan
Last name: Turing
Home town: Sale
)");
}

TEST_F(Drawing, BarsShareOneScaleAndGrowBothWaysFromZero) {
  EXPECT_EQ(Drawn(R"({"type":"chart","style":"bar","unit":"kg","labels":["a","b","c","d"],
                      "series":[{"label":"Change","values":[8,-2,0,0.001]}]})",
                  30),
            R"(
Change, in kg
a      8    │████████
b     -2  ██│
c      0    │
d  0.001    │▏
)");
}

TEST_F(Drawing, AChartOfZerosHasNoBars) {
  EXPECT_EQ(Drawn(R"({"type":"chart","style":"line","labels":["a"],
                      "series":[{"label":"x","values":[0]},{"label":"y","values":[0]}]})",
                  30),
            "\na  x  0\n   y  0\n");
}

TEST_F(Drawing, ADiagramKeepsLoneNodesAndTellsEqualLabelsApart) {
  EXPECT_EQ(Drawn(R"({"type":"diagram","edges":[{"from":"a","to":"b","label":"copies"}],"nodes":[
                      {"id":"a","label":"DB"},{"id":"b","label":"DB"},{"id":"c","label":"Cache"}]})",
                  40),
            "\n[DB (a)] ── copies ──▶ [DB (b)]\n[Cache]\n");
}

TEST_F(Drawing, NoCommandPassesOnAControlCharacter) {
  const std::string hostile = "x\x1b[2J\a\r\x7f\u009b\u202e\u202c\u2066\u2069x";
  const std::string escaped = R"(x\u001b[2J\u0007\u000d\u007f\u009b\u202e\u202c\u2066\u2069x)";
  engine_.Start(kTurn, hostile);
  engine_.Say(kTurn, hostile);
  Out({"publish", "--turn", kTurn}, WithBlock(R"({"type":"table","columns":[")" + escaped +
                                              R"("],"rows":[[")" + escaped + "\"]]}"));
  engine_.End(kTurn, v1::OUTCOME_FAILED, hostile);

  const std::vector<std::vector<std::string>> commands = {
      {"replay", kSession}, {"watch", kTurn}, {"history", kSession}, {"list"}, {"list", kSession},
      {"search", "2J"},     {"validate"},     {"validate", hostile}, {hostile}};
  for (std::vector<std::string> command : commands) {
    for (const bool json : {false, true}) {
      if (json) command.emplace_back("--json");
      const Exit exit = Try(command, "{\"" + escaped + "\":1}");
      const std::string shown = exit.out + exit.err;
      EXPECT_THAT(shown, HasSubstr("[2J")) << command[0];
      for (const char* control :
           {"\x1b", "\a", "\r", "\x7f", "\u009b", "\xe2\x80\xae", "\xe2\x81\xa6"}) {
        EXPECT_THAT(shown, Not(HasSubstr(control))) << command[0];
      }
    }
  }
  const json::Document first = Parsed(Out({"replay", kSession, "--json", "--last", "1"}));
  EXPECT_EQ(first.root().Find("end")->Find("reason")->text, hostile);
}

TEST_F(Drawing, ContentCannotPoseAsTheEndOfItsRun) {
  engine_.Start(kTurn);
  engine_.Say(kTurn, "Done\r\n└ ✓ completed");
  engine_.End(kTurn, v1::OUTCOME_FAILED, "disk\n└ ✓ completed");
  EXPECT_THAT(Out({"replay", kTurn}),
              AllOf(HasSubstr("\n└ ✗ failed: disk"), Not(HasSubstr("\n└ ✓"))));
}

}  // namespace
}  // namespace present
