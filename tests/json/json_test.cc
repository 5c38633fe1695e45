#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <string>

#include "daemon/json/decimal.h"
#include "daemon/json/document.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"

namespace present::json {
namespace {

using ::testing::HasSubstr;

// The text written again, or why it does not parse.
std::string Rewritten(std::string_view text, int max_depth = 32) {
  const auto document = Document::Parse(text, max_depth);
  if (!document.ok()) return std::string(document.status().message());
  std::string out;
  AppendValue(out, document->root());
  return out;
}

TEST(Document, KeepsNumberTokensKeyOrderAndRepeatedKeys) {
  EXPECT_EQ(Rewritten(R"( {"b": 3.10 , "a": [1e999, true, null, "x" ], "b": {}} )"),
            R"({"b":3.10,"a":[1e999,true,null,"x"],"b":{}})");
}

TEST(Document, TakesAnyValueAsItsRoot) {
  for (const char* text : {"1", "\"\"", "null", "false", "[]"}) EXPECT_EQ(Rewritten(text), text);
}

TEST(Document, DecodesEscapesInKeysAndStrings) {
  EXPECT_EQ(Rewritten(R"({"\u0061\"":"\ud83d\ude80\/\\","b":"c","d\\":"\u0000\u001F\n"})"),
            R"({"a\"":"🚀/\\","b":"c","d\\":"\u0000\u001f\n"})");
}

TEST(Document, RefusesMalformedText) {
  for (const char* text :
       {"",         " ",          "[",       "]",           "[1,]",        "[,1]",
        "[1 2]",    "1,2",        "1] [2",   "1]",          "{",           "{\"a\"}",
        "{\"a\":}", "{\"a\":1,}", "{a:1}",   "[\"a\":1]",   "[1:2]",       "01",
        "1.",       "-",          "+1",      "NaN",         "tru",         "nulll",
        "\"a",      "\"a\"b",     "\"\\x\"", "\"\\ud83d\"", "[[[",         "{\"a\":[}]",
        "\"\xff\"", "\"a\nb\"",   "{} x",    "1\"a\"",      "\"\\ude80\"", "[}",
        "{]",       "\"a\"\"b\"", "\\",      "[1]]",        "{\"a\":1]",   "\"\\ud83d\\u0041\""}) {
    EXPECT_THAT(Rewritten(text), HasSubstr("malformed JSON")) << text;
  }
}

TEST(Document, SaysWhereAndWhyTextIsMalformed) {
  EXPECT_THAT(Rewritten("{\n \"é\": nope}"), HasSubstr("line 2, column 7: expected a value"));
  EXPECT_THAT(Rewritten("[1,\n2 3]"), HasSubstr("line 2, column 3: expected a comma"));
  EXPECT_THAT(Rewritten("{\"a\":1 \"bcd\":2}"), HasSubstr("line 1, column 8: expected \"key\""));
  EXPECT_THAT(Rewritten("{\"a\":1, bcd:2}"), HasSubstr("line 1, column 9: expected \"key\""));
  EXPECT_THAT(Rewritten("[\"a\nb\"]"), HasSubstr("line 1, column 4: a string holds a raw"));
  EXPECT_THAT(Rewritten("{\"a\":[1"), HasSubstr("column 8: the text ends before"));
  EXPECT_THAT(Rewritten("{} Done!"), HasSubstr("column 4: there is more text"));
}

TEST(Document, RefusesEveryProperPrefix) {
  const std::string text = R"({"a":[1,{"b":"c\n"},[[]],null],"d":{"e":-1.5e3}})";
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_FALSE(Document::Parse(text.substr(0, size)).ok()) << size;
  }
}

TEST(Document, LimitsDepthAndValues) {
  const std::string deep = std::string(256, '[') + std::string(256, ']');
  EXPECT_EQ(Rewritten(deep, 256), deep);
  EXPECT_THAT(Rewritten(deep, 255), HasSubstr("deeper than 255"));
  EXPECT_TRUE(Document::Parse("[1,2]", 32, 3).ok());
  EXPECT_TRUE(absl::IsResourceExhausted(Document::Parse("[1,2,3]", 32, 3).status()));
}

TEST(Document, OutlivesItsInputAndLaterParses) {
  const auto first = Document::Parse("[\"" + std::string(1 << 20, 'x') + "\\n\", 7]");
  ASSERT_TRUE(Document::Parse(R"(["\t"])").ok());
  EXPECT_EQ(first->root().children[0].text, std::string(1 << 20, 'x') + "\n");
  EXPECT_EQ(first->root().children[1].Integer(), 7);
}

TEST(Value, IsAnIntegerOnlyIfItsTokenIsOneThatFits) {
  const auto document = Document::Parse(R"([1.5, "1", 9223372036854775808])");
  for (const Value& value : document->root().children) EXPECT_EQ(value.Integer(), std::nullopt);
}

TEST(Writer, PrintsNumbersAsJavaScriptDoes) {
  const std::pair<const char*, const char*> cases[] = {{"-0", "0"},
                                                       {"3.10", "3.1"},
                                                       {"1E3", "1000"},
                                                       {"100", "100"},
                                                       {"1e-999", "0"},
                                                       {"0.0000001", "1e-7"},
                                                       {"0.000001", "0.000001"},
                                                       {"1e21", "1e+21"},
                                                       {"2.0", "2"},
                                                       {"-12.5", "-12.5"},
                                                       {"1e-4", "0.0001"},
                                                       {"9e-5", "0.00009"},
                                                       {"9.99e14", "999000000000000"},
                                                       {"123456789012345678", "123456789012345680"},
                                                       {"0.10000000000000001", "0.1"}};
  for (const auto& [token, printed] : cases) {
    EXPECT_EQ(NumberText(ToDouble(token)), printed);
    EXPECT_EQ(ReadShortDecimal(token).has_value(), std::string_view(token) == printed) << token;
  }
  EXPECT_TRUE(std::isinf(ToDouble("-1e999")));
}

TEST(ShortDecimal, IsReadExactlyAndIsItsOwnShortestForm) {
  std::mt19937_64 random(1);
  const auto digits = [&] { return std::to_string((random() % 1'000'000'000) >> (random() % 32)); };
  int read = 0;
  for (int i = 0; i < 20000; ++i) {
    std::string token = (i % 2 == 0 ? "-" : "") + digits();
    if (i % 5 > 0) token.append(".").append(i % 9, '0').append(digits());
    const std::optional<double> number = ReadShortDecimal(token);
    if (!number) continue;
    ++read;
    ASSERT_EQ(*number, ToDouble(token)) << token;
    ASSERT_EQ(NumberText(*number), token);
  }
  EXPECT_GT(read, 5000);
}

TEST(Writer, EscapesAtEveryOffset) {
  for (std::size_t i = 0; i < 40; ++i) {
    const std::string before(i, 'a');
    EXPECT_EQ(ObjectWriter().String("k", before + "\"é\x01").Integer("n", -1).Finish(),
              R"({"k":")" + before + R"(\"é\u0001","n":-1})");
  }
}

TEST(Text, TrimsWhatJavaScriptTrims) {
  EXPECT_EQ(Trim("\ufeff\u00a0\t a b\u3000\u2028\n"), "a b");
  EXPECT_EQ(Trim("\u200bà"), "\u200bà");
}

TEST(Text, CountsUtf16UnitsAndCutsBetweenCharacters) {
  EXPECT_EQ(Length("aé港🚀"), 5);
  EXPECT_EQ(Head("a港b", 3), "a");
  EXPECT_EQ(Tail("a港b", 3), "b");
}

}  // namespace
}  // namespace present::json
