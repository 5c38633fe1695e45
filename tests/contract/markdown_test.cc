#include "present/markdown.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <md4c.h>

#include "daemon/contract/markdown/glance.h"
#include "daemon/contract/markdown/safety.h"
#include "tests/contract/blocks.h"
#include "tests/contract/generator.h"
#include "tests/contract/harness.h"

namespace present::contract {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string_view Code(std::string_view text) {
  const std::vector<MarkdownFault> faults = FindMarkdownFaults(text);
  return faults.empty() ? "" : faults[0].code;
}

std::string Prose(std::string_view text) {
  return R"({"type":"markdown","text":)" + Quoted(text) + "}";
}

// What a reader sees: a letter for each block and span, then the text without its blanks.
std::pair<std::string, std::string> Parsed(const std::string& markdown) {
  using Seen = std::pair<std::string, std::string>;
  const auto ignore = [](auto, void*, void*) { return 0; };
  const MD_PARSER parser = {
      .flags = MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH | MD_FLAG_TASKLISTS,
      .enter_block =
          [](MD_BLOCKTYPE type, void*, void* seen) {
            static_cast<Seen*>(seen)->first += static_cast<char>('A' + type);
            return 0;
          },
      .leave_block = ignore,
      .enter_span =
          [](MD_SPANTYPE type, void*, void* seen) {
            static_cast<Seen*>(seen)->first += static_cast<char>('a' + type);
            return 0;
          },
      .leave_span = ignore,
      .text =
          [](MD_TEXTTYPE type, const MD_CHAR* text, MD_SIZE size, void* seen) {
            if (type == MD_TEXT_NORMAL) static_cast<Seen*>(seen)->second.append(text, size);
            return 0;
          }};
  Seen seen;
  md_parse(markdown.data(), markdown.size(), &parser, &seen);
  std::erase_if(seen.second, [](unsigned char c) { return c <= ' '; });
  return seen;
}

TEST(MarkdownSafety, RefusesActiveHtmlHoweverItIsWritten) {
  for (const char* text :
       {"<ScRiPt\n>", "a </style> b", "<div>\n<svg/onload=x>", "> - <iframe>", "<a\nhref = 'x'>",
        "<div title='>' onclick=x>", "<div>\n<!-- <i a=\" --> <b onclick=x>",
        "<p x=\"<i>\"style=y>", "| a |\n| - |\n| <img> |", "<div>\n<use xlink:href=x>"}) {
    EXPECT_EQ(Code(text), "markdown_html") << text;
  }
}

TEST(MarkdownSafety, RefusesActiveLinksHoweverTheyAreWritten) {
  for (const char* text : {"<javascript:x>", "[a](<java\tscript:x>)", "[a](javascript&colon;x)",
                           "[a](&#x64;ata:x)", "[a]\n\n[a]: FILE:///etc", "[a](vbscript\\:x)",
                           "[a](//u@h.example)", "[a](https:u:p@h)", "<ftp://u:p@h.example>",
                           "[`]`](data:x)", "[a\\]](data:x)", "[a](https://u&commat;h.example)"}) {
    EXPECT_EQ(Code(text), "markdown_link") << text;
  }
}

TEST(MarkdownSafety, RefusesWhatOnlyGitHubsDialectShows) {
  const std::pair<const char*, const char*> cases[] = {
      {"| a | b |\n|---|---|\n| `x | ![i](https://e.x/i.png)` |", "markdown_image"},
      {"| a | b |\n|--|--|\n| `x | [i](javascript:alert(1))` |", "markdown_link"},
      {"> p\n> `x | <script>`\n> :-|-", "markdown_html"},
      {"a|b\n---|---\n[a](x \"|![i][1]\")\n\n[1]: /i.png", "markdown_image"},
      {"a\n:-\n`x\n![i](u)`", "markdown_image"},
      {"a|b|c\n---|---\n![i\nj](u)", "markdown_image"},
      {"[x]: javascript:alert(1)\n\n- [x]", "markdown_link"},
      {"- [ ] ```\n  <script>", "markdown_html"},
      {"x[^1]\n\n[^1]: ![i](https://e.x/i.png)", "markdown_image"},
      {"x[^1]\n\n[^1]: A note.\n\n    <script>", "markdown_html"},
      {"x[^1]\n\n[^1]: javascript:x", "markdown_link"},
      {"<textarea>\n\n```\n</textarea><script>x</script>\n```", "markdown_html"},
      {"<h2>a\n```\n<script>\n```", "markdown_html"},
      {"<prefix>\n\n![i](u)", "markdown_image"},
      {"https://h.example/`<img>`", "markdown_html"},
      {"a\n    ```\n![i](u)", "markdown_image"},
      {"<?https://u:p@h.example>", "markdown_link"},
      {"`<img>\na|b`\n-|-", "markdown_html"},
      {"See https://u:p@h.example/", "markdown_link"},
      {"(www.u:*p*@h.example)", "markdown_link"}};
  for (const auto& [text, code] : cases) EXPECT_EQ(Code(text), code) << text;
}

TEST(MarkdownSafety, ListsEachDistinctFaultOnce) {
  std::vector<std::string> messages;
  for (const MarkdownFault& fault : FindMarkdownFaults(
           "Returns a List<Object>.\n\nPut it in a <form> tag, as <form style=a></form>.\n\n"
           "<a href=\"https://x.y\" onclick=f>x</a>\n\n![a](1.png) ![b](2.png) [c](data:1) "
           "[d](data:2)")) {
    messages.push_back(fault.message);
  }
  EXPECT_THAT(messages,
              ElementsAre(HasSubstr("<Object>"), HasSubstr("<form>"), HasSubstr("\"href\" of <a>"),
                          HasSubstr("\"onclick\" of <a>"), HasSubstr("1.png"), HasSubstr("2.png"),
                          HasSubstr("data:1"), HasSubstr("data:2")));
}

TEST(MarkdownSafety, AcceptsWhatOnlyLooksLikeIt) {
  for (const char* text : {"<formula> and <linker>",
                           "<the one thing>",
                           "    <script>",
                           "\\<script>",
                           "a<b, src=c",
                           "[a](https://h.example/@u?m=u@h)",
                           "<u@h.example>",
                           "[a](database:x)",
                           "![no such ref]",
                           "~~~\n[a](javascript:x)\n~~~",
                           "- [x] done",
                           "[a]()",
                           "[https://h.example](mailto:u@h)",
                           "`https://h.example/` `<img>`",
                           "1. a\n    ```\n    <img>\n    ```",
                           "`https://u:p@h.example`",
                           "https://h.example/@u or u@h.example",
                           "x[^1]\n\n[^1]: A `<script>`.",
                           "| a | b |\n|---|---|\n| a | `<img>` |\n| `a\\|<img>` | c |",
                           "```\na|b\n-|-\n<img>|c\n```"}) {
    EXPECT_EQ(Code(text), "") << text;
  }
}

TEST(MarkdownSafety, RefusesWhatWouldTakeQuadraticTime) {
  for (const std::string& text :
       {"[a]: b\n\n" + Repeat("![", 4000) + Repeat("]", 4000),
        "> [a\n> b]: c\n\n" + Repeat("[`]`", 2000) + Repeat("]", 2000), Repeat("]\n", 6000) + "[",
        Repeat("- ", 3000) + "[" + Repeat("\n", 6000),
        Repeat("+ ", 3000) + "[" + Repeat("\n", 6000),
        Repeat("1. ", 2000) + "[" + Repeat("\n", 6000),
        Repeat("1) ", 2000) + "[" + Repeat("\n", 6000),
        "[a]: " + Repeat("b", 6000) + "\n\n" + Repeat("[a] ", 1400),
        Repeat("|[", 1500) + "\n" + Repeat("|---", 1500) + Repeat("\na", 2000)}) {
    EXPECT_EQ(Code(text), "markdown_too_complex") << text.substr(0, 20);
  }
}

TEST(MarkdownSafety, AcceptsLongOrdinaryText) {
  EXPECT_EQ(Code("```py\nif a in b[0]:\n" + Repeat("  a[f(i)] = 1\n", 700) + "```"), "");
  EXPECT_EQ(Code(Repeat("- [a link](https://h.example/) and [1]\n", 300) + "\n[1]: /x"), "");
  EXPECT_EQ(Code("```py\ndef f() -> list[int]:\n" + Repeat("  a[i] = b[j][k]\n", 700) + "```"), "");
}

TEST(MarkdownSafety, AcceptsOrdinaryLinesUpToTheLimit) {
  for (const std::string_view line :
       {"- [`fn`](https://h.example/fn)\n", "1. [Paper (2020)](https://h.example/)\n",
        "- [`a[0]`](https://h.example/a/first)\n", "- [`Vec<T>`](#vec)\n", "- [a](#a)\n",
        "[action(\"a\")]: handler,\n", "t[i<<1]=f(a[i]);\n", "\\e[1m[ok]\\e[0m built\n",
        "| [`f`][1] | [0, 1) |\n", "        - [ ] a\n"}) {
    const std::string lines = Repeat(line, static_cast<int>(11950 / line.size()));
    for (const std::string& text : {lines + "\n[1]: https://h.example/", lines + "\n[^1]: A note.",
                                    "```ts\n" + lines + "[key: string]: unknown;\n```"}) {
      EXPECT_EQ(Code(text), "") << text.substr(0, 60);
    }
  }
}

TEST(MarkdownSafety, NeedsNoParseForLinksCodeAndGenerics) {
  EXPECT_TRUE(IsPlainlySafe("[a](https://h.example/a), `List<String>`, a[0] < 3 and x <= y<br>"));
}

TEST(MarkdownSafety, AParseFindsNothingInWhatIsPlainlySafe) {
  const std::vector<std::string> pieces = {"[a]",      "[",        "]",         "[a](https://h",
                                           "[`]`",     "](data:)", "(data:)",   "(",
                                           ")",        "/",        "!",         ":",
                                           "<b>",      "</b>",     "<pre>",     "<",
                                           "< ",       "<=",       ">",         "img",
                                           "Script",   " src=",    " onclick=", "data:",
                                           "&commat;", "&colon;",  "u",         "\\",
                                           "`",        "```",      "\n",        "\n\n",
                                           "> ",       "- ",       "|",         "\n-|-\n",
                                           "www.",     "https://", "\"",        "^",
                                           {'\0'}};
  std::mt19937 random(5);
  int plain = 0;
  for (int i = 0; i < 60'000 && !HasFailure(); ++i) {
    std::string text;
    for (int count = 2 + i % 8; count > 0; --count) text += pieces[random() % pieces.size()];
    if (!IsPlainlySafe(text)) continue;
    ++plain;
    // An @ makes it be parsed.
    EXPECT_EQ(Code("@\n\n" + text), "") << text;
  }
  EXPECT_GT(plain, 10'000);
}

TEST(MarkdownSafety, LeavesUnreadATextAtTwiceItsLimit) {
  EXPECT_EQ(Faults(Prose("<img> " + Repeat("x", 13000))), "/text too_long, /text markdown_html");
  EXPECT_EQ(Faults(Prose("<img> " + Repeat("x", 24000))), "/text too_long");
}

TEST(Escaping, AnAddressDoesNotTakeTheBackslashOfATag) {
  EXPECT_EQ(sdk::Text("www.h.example<img src=x> https://h.example/?a<b> www.h.example <b>"),
            R"(www\.h.example\<img src=x> https\://h.example/?a\<b> www.h.example \<b>)");
}

TEST(Escaping, AnAddressWithCredentialsDoesNotBecomeALink) {
  EXPECT_EQ(sdk::Text("https://u:p@h.example www.u:p@h u@h.example https://h.example/@u"),
            "https\\://u:p@h.example www\\.u:p@h u@h.example https://h.example/@u");
  EXPECT_EQ(Code(sdk::Text("HTTP://WWW.u*@v@h")), "");
}

TEST(Escaping, TextStaysTextWhereverItIsPut) {
  const auto places = {+[](std::string_view text) { return sdk::Text(text); },
                       +[](std::string_view text) { return sdk::Heading(2, text); },
                       +[](std::string_view text) { return "- " + sdk::Text(text); },
                       +[](std::string_view text) { return sdk::Link(text, "https://h.example/"); },
                       +[](std::string_view text) {
                         sdk::Table table;
                         table.Cell(text);
                         table.Cell("");
                         table.EndRow();
                         return table.markdown();
                       }};
  std::mt19937 random(3);
  for (int i = 0; i < 4000 && !HasFailure(); ++i) {
    const std::string text = AwkwardText(random, 1 + i % 12);
    std::string visible = text;
    std::erase_if(visible, [](unsigned char c) { return c <= ' '; });
    for (const auto place : places) {
      EXPECT_EQ(Parsed(place(text)), std::pair(Parsed(place("x")).first, visible)) << place(text);
    }
    const auto [blocks, seen] = Parsed(sdk::Paragraphs(text));
    EXPECT_EQ(blocks.find_first_not_of(Parsed("x").first), std::string::npos) << text;
    EXPECT_EQ(seen, visible);
  }
}

TEST(Render, GivesTitleSummaryAndBlocks) {
  EXPECT_EQ(Render(BuiltIn(), R"({"title":"A *b*","summary":"c\n\n> d","blocks":[
      {"type":"link","title":"E","url":"https://h.example","text":"f"}]})")
                .value(),
            "# A \\*b\\*\n\nc\n\n\\> d\n\n## E\n\n[f](https://h.example/)\n");
}

TEST(Render, ClosesAFenceThatABlockLeftOpen) {
  EXPECT_EQ(Markdown(Prose("````\na") + "," + Prose("```\n<script>\n```")),
            "````\na\n`````\n\n```\n<script>\n```");
}

TEST(Render, ShowsAsCodeABlockThatWouldMakeAnotherUnsafe) {
  EXPECT_EQ(Markdown(Prose("![a][1]") + "," + Prose("[1]: https://h.example/a.png")),
            "![a][1]\n\n```markdown\n[1]: https://h.example/a.png\n```");
  EXPECT_THAT(Markdown(Prose("- a") + "," + Prose("    <script>")), HasSubstr("```markdown"));
  EXPECT_THAT(Markdown(Prose("<!-- a") + "," + Prose("b")), HasSubstr("```markdown"));
}

TEST(Render, KeepsEachBlocksLinkDefinitionsToItself) {
  const std::string first = "A [1][^n].\n\n[1]: /a\n\n[^n]: a";
  EXPECT_EQ(Markdown(Prose(first) + "," +
                     Prose("B [1]: [b][1], [1][], [2][1], [1][2], [1](/c), `x[1]`[^N]\n\n"
                           "[1]: /b\n[2]: /d\n\n[^n]: b") +
                     "," + Prose("[1]\n\n> [1]: /e")),
            first +
                "\n\nB [1][1-2]: [b][1-2], [1][1-2], [2][1-2], [1][2], [1](/c), `x[1]`[^n-2]\n\n"
                "[1-2]: /b\n[2]: /d\n\n[^n-2]: b\n\n[1][1-3]\n\n> [1-3]: /e");
}

TEST(Render, ShowsAsTextOnlyTheBlockThatCostsTooMuchToCheckAgain) {
  const std::string costly = "]:" + Repeat("[", 200) + Repeat("x", 11000) + Repeat("]", 200);
  EXPECT_EQ(Markdown(Prose("`a`") + "," + Prose(costly) + "," + Prose("[b](c)")),
            "`a`\n\n" + sdk::Text(costly) + "\n\n[b](c)");
}

TEST(Render, KeepsOrdinaryMarkdownOfTheLargestSizeAsItIs) {
  const std::string section =
      "Write to a@h.example or see [the guide](#guide)[^1], **now**, for `Map<K, V>` and the "
      "rest.\n\n"
      "- One thing to do first\n- Another to do later\n\n```js\nconst a = rows[0] < 3;\n```\n\n"
      "| Step | Cost |\n|---|--:|\n| Plan | 12 |\n| Build [1] | 40 |\n\n";
  const std::string text = Repeat(section, 15) + "End.";
  const std::string last = text + "\n\n[^1]: A note.";
  EXPECT_EQ(Markdown(Repeat(Prose(text) + ",", 11) + Prose(last)),
            Repeat(text + "\n\n", 11) + last);
}

TEST(Render, ChecksAnIndentedBlockWithTheListThatItJoins) {
  EXPECT_THAT(Markdown(Prose("- a\n\n  <pre x") + "," + Prose("  onclick=y")),
              HasSubstr("```markdown\n  onclick=y"));
}

TEST(Render, TakesATypeThatIsTurnedOff) {
  const auto catalog =
      Catalog::Load({.folders = {Staged("plugins")}, .disabled = {"link"}}).value();
  EXPECT_EQ(Markdown(R"({"type":"link","url":"http://h/","text":"t"})", catalog->Current().get()),
            "**Url**: [http://h/](http://h/)\n\n**Text**: t");
}

TEST(Render, IsSafeForAnyAcceptedResponse) {
  Generator generator(Dialect::kJsonSchema, 4);
  for (int i = 0; i < 40; ++i) EXPECT_EQ(Code(Render(BuiltIn(), generator.Next()).value()), "");
}

TEST(Render, NamesTheFirstViolationOfWhatValidateWouldRefuse) {
  const absl::Status status = Render(BuiltIn(), With(R"({"type":"link"})")).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  EXPECT_THAT(status.ToString(), HasSubstr(R"(2 violations; the first is at "/blocks/0/url")"));
}

}  // namespace
}  // namespace present::contract
