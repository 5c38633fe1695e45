#include "daemon/analytics/chart.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "daemon/json/array_writer.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"

namespace present::analytics {
namespace {

using json::Type;
using json::Value;

constexpr std::size_t kMaxBytes = 3 << 20;
constexpr std::size_t kMaxRemoved = 20;
constexpr std::size_t kRowsInText = 100;
constexpr std::size_t kColumnsInText = 100;

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool HasKey(const Value& value, std::string_view key) {
  return std::ranges::any_of(
      value.children, [&](const Value& child) { return child.key == key || HasKey(child, key); });
}

// Such as `fill`, `gridColor` and `viewStroke`.
bool IsPaint(std::string_view key) {
  const absl::string_view name(key.data(), key.size());
  return absl::EndsWithIgnoreCase(name, "color") || absl::EndsWithIgnoreCase(name, "fill") ||
         absl::EndsWithIgnoreCase(name, "stroke") || IsOneOf(key, {"background", "range"});
}

// What a value is below: the keys on the way to it, with its own.
struct Below {
  Below And(std::string_view key) const {
    return {binding || key == "bind", tooltip || key == "tooltip", range || key == "range",
            paint || IsPaint(key)};
  }

  bool binding = false;
  bool tooltip = false;
  bool range = false;
  bool paint = false;
};

// Copies a spec. Inline data is only ever drawn, so it is copied whole, a column named `url` too.
class Disarmer {
 public:
  explicit Disarmer(std::vector<std::string>& removed) : removed_(removed) {}

  std::string Copy(const Value& spec) {
    has_image_key_ = HasKey(spec, "image");
    Write(spec, "", {});
    return std::move(out_);
  }

 private:
  // `key` names the value, or the array that it is in.
  bool Fetches(const Value& value, std::string_view key, Below below) const {
    // Embedding libraries take options from `usermeta`, with addresses among them.
    if (IsOneOf(key, {"url", "href", "usermeta"})) return true;
    // Each setting of a bound control becomes an attribute of an HTML element.
    if (below.binding && value.type != Type::kObject) {
      return !IsOneOf(key, {"bind", "input", "name", "min", "max", "step", "options", "labels",
                            "debounce", "placeholder", "legend"});
    }
    // A tooltip shows as one an `image` that it is given, or that it finds in a row.
    if (key == "tooltip") {
      return value.TextAt(value.Find("title") != nullptr ? "title" : "field") == "image";
    }
    if ((key == "image" || (key == "content" && value.text == "data" && has_image_key_)) &&
        below.tooltip) {
      return true;
    }
    // A cursor and a paint are CSS.
    if (key == "cursor") {
      return value.type != Type::kString || !std::ranges::all_of(value.text, [](char c) {
               return absl::ascii_isalpha(c) || c == '-';
             });
    }
    const bool paints =
        below.range || (below.paint && (IsPaint(key) || IsOneOf(key, {"value", "expr"})));
    if (!paints) return false;
    // An escape can spell the same word.
    const std::string text = absl::AsciiStrToLower(std::string(value.text));
    return absl::StrContains(text, "url(") || (key != "expr" && absl::StrContains(text, '\\'));
  }

  void Write(const Value& value, std::string_view key, Below above) {
    const bool is_object = value.type == Type::kObject;
    if (!is_object && value.type != Type::kArray) return json::AppendValue(out_, value);
    out_ += is_object ? '{' : '[';
    const std::size_t start = out_.size();
    for (const Value& child : value.children) {
      const std::string_view child_key = is_object ? child.key : key;
      const Below below = above.And(child.key);
      const bool is_data =
          !below.binding && is_object &&
          (path_.empty() ? child.key == "datasets" : key == "data" && child.key == "values");
      path_.push_back({&value, &child});
      if (!is_data && Fetches(child, child_key, below)) {
        NoteRemoval();
      } else {
        if (out_.size() > start) out_ += ',';
        if (is_object) {
          json::AppendString(out_, child.key);
          out_ += ':';
        }
        is_data ? json::AppendValue(out_, child) : Write(child, child_key, below);
      }
      path_.pop_back();
    }
    out_ += is_object ? '}' : ']';
  }

  void NoteRemoval() {
    if (removed_.size() >= kMaxRemoved) return;
    std::string& pointer = removed_.emplace_back();
    for (const auto& [parent, child] : path_) {
      pointer += '/';
      pointer += parent->type == Type::kArray
                     ? std::to_string(child - parent->children.data())
                     : absl::StrReplaceAll(std::string(json::Head(child->key, 80)),
                                           {{"~", "~0"}, {"/", "~1"}});
    }
  }

  std::vector<std::string>& removed_;
  // Each container on the way, with the child that is being written.
  std::vector<std::array<const Value*, 2>> path_;
  bool has_image_key_ = false;
  std::string out_;
};

using Datasets = absl::flat_hash_map<std::string_view, const Value*, std::hash<std::string_view>>;

Datasets DatasetsOf(const Value& spec) {
  Datasets datasets;
  if (const Value* all = spec.Find("datasets"); all != nullptr && all->type == Type::kObject) {
    for (const Value& rows : all->children) datasets.emplace(rows.key, &rows);
  }
  return datasets;
}

// The rows of the first view that has any.
const Value* InlineData(const Value& view, const Datasets& datasets) {
  if (const Value* data = view.Find("data")) {
    const Value* rows = data->Find("values");
    const auto named = datasets.find(data->TextAt("name"));
    if (rows == nullptr && named != datasets.end()) rows = named->second;
    if (rows != nullptr && rows->type == Type::kArray && !rows->children.empty()) return rows;
  }
  for (const Value& child : view.children) {
    if (view.type != Type::kArray &&
        !IsOneOf(child.key, {"layer", "concat", "hconcat", "vconcat", "spec"})) {
      continue;
    }
    if (const Value* rows = InlineData(child, datasets)) return rows;
  }
  return nullptr;
}

std::string TitleOf(const Value* title) {
  if (title == nullptr) return "";
  if (title->type == Type::kObject) return TitleOf(title->Find("text"));
  std::string text(title->text);
  for (const Value& line : title->children) text.append(text.empty() ? "" : " ").append(line.text);
  return text;
}

std::string Shown(const Value* value) {
  if (value == nullptr || value->type == Type::kNull) return kNull;
  if (value->type == Type::kString) return std::string(value->text);
  std::string text;
  json::AppendValue(text, *value);
  return text;
}

}  // namespace

Excerpt ExcerptOfChart(const Value& spec) {
  const std::string title = TitleOf(spec.Find("title"));
  Excerpt excerpt{.title = json::IsBlank(title) ? "Chart" : "Chart: " + title};
  const Value* data = InlineData(spec, DatasetsOf(spec));
  if (data == nullptr) return excerpt;
  excerpt.row_count = std::ssize(data->children);
  const auto rows = data->children.first(std::min(data->children.size(), kRowsInText));
  std::vector<std::string>& headings = excerpt.headings;
  // Vega-Lite gives a bare value this name.
  constexpr std::string_view kBare = "data";
  const auto head = [&](std::string_view name) {
    if (headings.size() < kColumnsInText && std::ranges::find(headings, name) == headings.end()) {
      headings.emplace_back(name);
    }
  };
  for (const Value& row : rows) {
    if (row.type != Type::kObject) {
      head(kBare);
      continue;
    }
    for (const Value& cell : row.children) head(cell.key);
  }
  for (const Value& row : rows) {
    std::vector<std::string>& cells = excerpt.rows.emplace_back();
    for (const std::string& name : headings) {
      cells.push_back(
          Shown(row.type == Type::kObject ? row.Find(name) : (name == kBare ? &row : nullptr)));
    }
  }
  return excerpt;
}

absl::StatusOr<Item> ChartItem(const Value& spec, std::vector<std::string> removed) {
  if (spec.type != Type::kObject) {
    return absl::InvalidArgumentError("a chart's spec must be a JSON object");
  }
  json::ObjectWriter chart;
  chart.Raw("spec", Disarmer(removed).Copy(spec));
  json::ArrayWriter paths;
  for (const std::string& path : removed) json::AppendString(paths.Next(), path);
  if (!paths.empty()) chart.Raw("removed", paths.Finish());
  Item item{.kind = v1::KIND_CHART, .main = true, .json = chart.Finish()};
  if (absl::Status size = CheckSize("the chart", item.json.size(), kMaxBytes); !size.ok()) {
    return size;
  }
  // From what is stored, so that an import derives the same text.
  const absl::StatusOr<json::Document> stored = json::Document::Parse(item.json, kMaxDepth + 1);
  if (!stored.ok()) return stored.status();
  item.text = ExcerptOfChart(stored->root().children[0]).Markdown();
  if (!removed.empty()) item.text.append("\n\n").append(kRemovalNotice);
  return item;
}

}  // namespace present::analytics
