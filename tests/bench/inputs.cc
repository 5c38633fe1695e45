#include "tests/bench/inputs.h"

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

namespace present::bench {
namespace {

// As they are written inside a JSON string.
using Words = std::vector<std::string_view>;
using Members = std::vector<std::pair<std::string_view, std::string>>;

Words English() {
  return {"the ",    "order ",  "shipped ",    "late, ", "because ", "a ",       "supplier ",
          "missed ", "twelve ", "deadlines. ", "We ",    "expect ",  "margins ", "to "};
}

Words Chinese() {
  return {"本季度",   "的",       "销售额", "比去年",   "增长了", "，",
          "主要来自", "华东地区", "。",     "一些客户", "认为"};
}

Words Emoji() {
  return {"🎉", "done ", "👩‍👩‍👧", "🚀 ", "✅", "ok ", "🇯🇵", "❤️ ", "😀😀"};
}

// Source code, with the escapes that JSON.stringify writes too.
Words Code() {
  return {R"(if (x) {\n)",   R"(\tprint(\"a\");\n)", R"(}\n)",
          R"(C:\\temp\\x )", R"(\"key\": 1,\r\n)",   "return y; "};
}

// What Python's json.dumps makes of Chinese and emoji.
Words UnicodeEscapes() {
  return {R"(\u672c\u5b63\u5ea6)", R"(\u7684)",    R"(\u9500\u552e\u989d)", R"(\uff0c)",
          R"(\ud83d\ude80)",       R"(caf\u00e9 )"};
}

// How one shape is written.
struct Style {
  Words words = English();
  bool is_pretty = false;
  bool is_reversed = false;
  // Has near misses that the contract repairs.
  bool is_sloppy = false;
  // Has faults that it refuses.
  bool is_wrong = false;
};

class Author {
 public:
  Author(Style style, bool is_large) : style_(std::move(style)), is_large_(is_large) {}

  // Prose, a table, a chart and cards. `bytes` of the words' JSON make a byte of canonical form.
  std::string Report(int bytes = 1) {
    return Response(List(Size(1, 3), [&] {
      return Join({Block("markdown", {{"text", Text(bytes * Size(400, 5000))}}), Table(bytes),
                   Chart(), Cards(bytes)});
    }));
  }

  // As many blocks as a response may have, with the shortest values.
  std::string SmallBlocks() {
    const auto word = [&] { return Text(1); };
    const auto node = [&, id = 0]() mutable {
      return Object({{"id", fmt::format("\"n{}\"", id++)}, {"label", word()}});
    };
    const auto edge = [&] {
      return Object({{"from", "\"n0\""}, {"to", fmt::format("\"n{}\"", Below(Size(1, 12)))}});
    };
    const auto event = [&] {
      return Object({{"label", word()}, {"title", word()}, {"text", word()}});
    };
    const auto point = [&] {
      return Object({{"label", word()}, {"latitude", Number(90)}, {"longitude", Number(180)}});
    };
    const auto row = [&] { return List(Size(1, 8), word); };
    const auto table = [&] {
      return Block("table", {{"columns", row()}, {"rows", List(Size(1, 50), row)}});
    };
    return Response(List(2, [&] {
      return Join({Block("diagram",
                         {{"nodes", List(Size(1, 12), node)}, {"edges", List(Size(1, 24), edge)}}),
                   Block("timeline", {{"items", List(Size(1, 16), event)}}),
                   Block("map", {{"points", List(Size(1, 20), point)}}), table(), table(),
                   table()});
    }));
  }

  std::string Numbers() {
    return Response(List(Size(2, 12), [&] { return Chart(Size(12, 40), 4, true); }));
  }

  // `end` closes each block.
  std::string Markdown(std::string_view end) {
    return Response(List(Size(1, 4), [&] {
      std::string text;
      while (std::ssize(text) < Size(1200, 10'500)) text += Section();
      text += end;
      return Block("markdown", {{"text", '"' + text + '"'}});
    }));
  }

  std::string Urls() {
    const auto card = [&] {
      return Object({{"title", Text(12)},
                     {"text", Text(100)},
                     {"image", Object({{"url", Url()}, {"alt", Text(12)}})},
                     {"url", Url()}});
    };
    return Response(List(Size(1, 12), [&] {
      return Block("cards", {{"items", List(Size(4, 8), card)}});
    }));
  }

 private:
  int Size(int small, int large) const { return is_large_ ? large : small; }

  int Below(std::size_t bound) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<int>((state_ >> 33) % bound);
  }

  std::string Prose(int bytes) {
    std::string text;
    while (std::ssize(text) < bytes) text += style_.words[Below(style_.words.size())];
    return text;
  }

  std::string Text(int bytes) { return '"' + Prose(bytes) + '"'; }

  std::string Number(int bound) {
    const int whole = Below(bound);
    return fmt::format("{}.{:02}", whole, Below(100));
  }

  // One in four has an international host.
  std::string Url() {
    const Words hosts = {
        "www.example.com",    "cdn.example.org:443", "Docs.Example.NET", "img.example.com",
        "news.example.co.uk", "shop.example.com",    "bücher.example",   "例子.测试"};
    const Words paths = {"/2027/01/quarterly-report.html", "/wiki/北京市",
                         "/a/../photos/IMG_20.jpg", "/search?q=caf%C3%A9&page=2#results"};
    const std::string_view host = hosts[Below(hosts.size())];
    const std::string_view path = paths[Below(paths.size())];
    return fmt::format("\"https://{}/{}{}\"", host, Below(100'000), path);
  }

  // A part of a technical answer.
  std::string Section() {
    std::string text = "## " + Prose(20) + R"(\n\n)" + Prose(150);
    text += fmt::format("See [the guide](https://example.com/guide/{}) and ", Below(1000));
    text += "**" + Prose(10) + R"(now**, or `List<String>`.\n\n)";
    for (int i = 0; i < 3; ++i) text += "- " + Prose(40) + R"(\n)";
    if (Below(2) == 0) return text + R"(\n```js\nconst a = rows[0] < 3;\n```\n\n)";
    return text + R"(\n| Step | Cost |\n|---|--:|\n| Plan | 12 |\n| Build [1] | 40 |\n\n)";
  }

  std::string Table(int bytes) {
    const auto cell = [&]() -> std::string {
      const int pick = Below(16);
      if (style_.is_sloppy && pick < 4) return pick == 0 ? "null" : Number(1000);
      return Text(bytes * 12);
    };
    const auto row = [&] { return List(style_.is_wrong && Below(8) == 0 ? 3 : 4, cell); };
    return Block("table",
                 {{"columns", List(4, [&] { return Text(6); })}, {"rows", List(Size(5, 50), row)}});
  }

  std::string Chart() { return Chart(Size(6, 40), Size(1, 3), false); }

  // Precise numbers have every digit, as a program prints its quotients.
  std::string Chart(int labels, int series, bool is_precise) {
    const auto value = [&] {
      if (style_.is_wrong && Below(16) == 0) return std::string("\"1,200\"");
      if (style_.is_sloppy && Below(4) == 0) return '"' + Number(1000) + '"';
      return is_precise ? fmt::format("{}", Below(100'000) / 7.0) : Number(1000);
    };
    const auto one = [&] { return Object({{"label", Text(8)}, {"values", List(labels, value)}}); };
    return Block("chart", {{"style", style_.is_sloppy ? "\"Bar\"" : "\"bar\""},
                           {"labels", List(labels, [&] { return Text(4); })},
                           {"series", List(series, one)}});
  }

  std::string Cards(int bytes) {
    const auto card = [&] {
      Members members = {{"title", Text(16)},
                         {style_.is_wrong ? "txt" : "text", Text(bytes * Size(80, 300))}};
      if (style_.is_sloppy) members.insert(members.end(), {{"label", "null"}, {"url", "null"}});
      return Object(members);
    };
    return Block("cards", {{"items", List(Size(2, 8), card)}});
  }

  std::string Response(const std::string& blocks) {
    const std::string json =
        Object({{"title", Text(24)}, {"summary", Text(Size(150, 600))}, {"blocks", blocks}});
    return style_.is_pretty ? Indented(json) : json;
  }

  std::string Block(std::string_view type, Members members) const {
    members.insert(members.begin(), {"type", fmt::format("\"{}\"", type)});
    return Object(members);
  }

  std::string Object(const Members& members) const {
    std::vector<std::string> written;
    for (const auto& [key, value] : members) {
      written.insert(style_.is_reversed ? written.begin() : written.end(),
                     fmt::format("\"{}\":{}", key, value));
    }
    return '{' + Join(written) + '}';
  }

  static std::string List(int count, const std::function<std::string()>& item) {
    std::vector<std::string> items(count);
    for (std::string& written : items) written = item();
    return '[' + Join(items) + ']';
  }

  static std::string Join(const std::vector<std::string>& parts) {
    std::string out;
    for (const std::string& part : parts) out.append(out.empty() ? "" : ",").append(part);
    return out;
  }

  // As JSON.stringify(value, null, 2), for JSON with no escape and nothing empty.
  static std::string Indented(std::string_view json) {
    std::string out;
    std::size_t depth = 0;
    bool in_string = false;
    for (const char c : json) {
      in_string = in_string != (c == '"');
      if (!in_string && (c == '}' || c == ']')) out.append("\n").append(2 * --depth, ' ');
      out += c;
      if (in_string) continue;
      if (c == ':') out += ' ';
      if (c == '{' || c == '[') ++depth;
      if (c == '{' || c == '[' || c == ',') out.append("\n").append(2 * depth, ' ');
    }
    return out;
  }

  const Style style_;
  const bool is_large_;
  std::uint64_t state_ = 1;
};

}  // namespace

std::vector<Input> GeneratedInputs() {
  std::vector<Input> inputs;
  const auto add = [&](std::string_view name, const Style& style, const auto& write) {
    for (const bool is_large : {false, true}) {
      Author author(style, is_large);
      inputs.push_back({fmt::format("{}-{}", name, is_large ? "large" : "small"),
                        std::invoke(write, author), !style.is_wrong});
    }
  };
  const auto report = [](Author& author) { return author.Report(); };
  add("chinese", {.words = Chinese()}, report);
  add("emoji", {.words = Emoji()}, report);
  add("escapes", {.words = Code()}, report);
  add("u-escapes", {.words = UnicodeEscapes()}, [](Author& author) { return author.Report(2); });
  add("pretty", {.is_pretty = true}, report);
  add("type-last", {.is_reversed = true}, report);
  add("small-blocks", {}, &Author::SmallBlocks);
  add("numbers", {}, &Author::Numbers);
  add("markdown", {}, [](Author& author) { return author.Markdown(""); });
  // An address is one of the things for which the daemon has to parse Markdown.
  add("parsed-markdown", {},
      [](Author& author) { return author.Markdown("Ask ada@example.com."); });
  add("urls", {}, &Author::Urls);
  add("repairs", {.is_sloppy = true}, report);
  add("refusals", {.is_wrong = true}, report);
  return inputs;
}

}  // namespace present::bench
