#include "daemon/json/document.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <memory_resource>
#include <string>
#include <utility>
#include <vector>

#include "daemon/json/text.h"

namespace present::json {
namespace {

namespace ondemand = simdjson::ondemand;

// A thread keeps its working memory between texts up to this size.
constexpr std::size_t kRetainedBytes = 128 << 10;
constexpr std::size_t kCacheLine = 64;
constexpr std::string_view kCutOff = "the text ends before the JSON is complete";

// Where the values of one depth go. Siblings arrive one after another, so they are written in
// place.
struct Level {
  // The first child of the container that is open.
  Value* first = nullptr;
  Value* next = nullptr;
  Value* limit = nullptr;
};

struct Workspace {
  ondemand::parser parser;
  std::vector<Level> levels;
};

absl::Status Malformed(std::string_view text, std::size_t offset, std::string_view cause) {
  const std::string_view before = text.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return absl::InvalidArgumentError(fmt::format("malformed JSON at line {}, column {}: {}",
                                                std::ranges::count(before, '\n') + 1,
                                                Length(line) + 1, cause));
}

// simdjson's first pass says what is wrong, but not where.
absl::Status Unindexable(std::string_view text, simdjson::error_code error) {
  if (!IsUtf8(text)) return absl::InvalidArgumentError("malformed JSON: it is not valid UTF-8");
  if (error != simdjson::UNCLOSED_STRING && error != simdjson::UNESCAPED_CHARS) {
    return absl::ResourceExhaustedError(simdjson::error_message(error));
  }
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (in_string && static_cast<unsigned char>(text[i]) < ' ') {
      return Malformed(text, i,
                       "a string holds a raw line break or control character; write it as an "
                       "escape such as \\n, or close the string");
    }
    if (text[i] == '"') in_string = !in_string;
    if (text[i] == '\\' && i + 1 < text.size() && text[i + 1] >= ' ') ++i;
  }
  return Malformed(text, text.size(),
                   "a string is never closed; the text is cut off, or a quote in it lacks its \\");
}

// Fills the tree from a copy of the text that is wrapped in brackets. The brackets spare it
// simdjson's separate rules for a root value. Strings stay in the copy, and are decoded in place.
class Builder {
 public:
  Builder(std::string_view text, int max_depth, std::size_t max_values, Workspace& workspace,
          std::pmr::monotonic_buffer_resource& arena)
      : text_(text),
        max_depth_(max_depth),
        max_values_(max_values),
        workspace_(workspace),
        arena_(arena) {}

  absl::Status Build(Value& root) {
    const std::size_t size = text_.size() + 2;
    const std::size_t capacity = size + simdjson::SIMDJSON_PADDING;
    // The text starts a cache line: a long copy to an odd address can take ten times as long.
    copy_ = static_cast<char*>(arena_.allocate(kCacheLine + capacity, kCacheLine)) + kCacheLine - 1;
    end_ = copy_ + size;
    copy_[0] = '[';
    text_.copy(copy_ + 1, text_.size());
    copy_[size - 1] = ']';
    std::memset(copy_ + size, ' ', simdjson::SIMDJSON_PADDING);
    FindBackslash(copy_);
    workspace_.levels.clear();
    workspace_.levels.reserve(max_depth_ + 1);
    Level& top = workspace_.levels.emplace_back(Level{&root, &root, &root + 1});

    ondemand::array wrapper;
    simdjson::error_code error = workspace_.parser.iterate(copy_, size, capacity).get(document_);
    if (!error) error = document_.get_array().get(wrapper);
    if (error) return Unindexable(text_, error);
    for (auto item : wrapper) {
      if (values_ > 0 || item.error()) return Trailing();
      if (!Read(item.value_unsafe(), top, {})) return status_;
    }
    if (Here() != end_) return Trailing();
    if (values_ == 0) return Malformed(text_, text_.size(), "there is no JSON value");
    return absl::OkStatus();
  }

 private:
  // Adds the value to the open container. Inlined, a loop over strings makes no call.
  [[gnu::always_inline]] bool Read(ondemand::value& in, Level& level, std::string_view key) {
    if (++values_ > max_values_) return TooMany();
    if (level.next == level.limit) Extend(level);
    Value& out = *new (level.next++) Value{.key = key};
    std::string_view token = in.raw_json_token();
    if (token.starts_with('[')) return ReadArray(in, Open(level), out);
    if (token.starts_with('{')) return ReadObject(in, Open(level), out);
    while (!token.empty() && IsSpace(token.back())) token.remove_suffix(1);
    if (!token.starts_with('"')) return ReadWord(token, out);
    out.type = Type::kString;
    if (backslash_ < token.data() + token.size()) {
      return Decode(in.get_string(), token.data() + 1, out.text);
    }
    out.verbatim = true;
    out.text = {token.data() + 1, token.size() - 2};
    // Left unread, a string that a colon follows would be skipped as if it were a key.
    return !in.get_raw_json_string().error() || Fail(token.data(), "expected a string");
  }

  bool ReadWord(std::string_view token, Value& out) {
    if (token == "null") return true;
    out.type = token == "true" || token == "false" ? Type::kBool : Type::kNumber;
    out.text = token;
    return out.type == Type::kBool || IsNumber(token) || Fail(token.data(), "expected a value");
  }

  bool ReadArray(ondemand::value& in, Level* level, Value& out) {
    ondemand::array array;
    if (level == nullptr) return TooDeep();
    if (in.get_array().get(array)) return Fail(Here(), "expected an array");
    for (auto item : array) {
      if (item.error()) return Fail(Here(), "expected a comma or ]");
      if (!Read(item.value_unsafe(), *level, {})) return false;
    }
    out.type = Type::kArray;
    out.children = {level->first, level->next};
    return true;
  }

  bool ReadObject(ondemand::value& in, Level* level, Value& out) {
    ondemand::object object;
    if (level == nullptr) return TooDeep();
    if (in.get_object().get(object)) return Fail(Here(), "expected an object");
    for (auto member : object) {
      if (member.error()) {
        return Fail(Here(), "expected \"key\": value, with commas between members and then }");
      }
      ondemand::field& field = member.value_unsafe();
      const char* start = field.key().raw();
      // Only blanks and the colon lie between the key and its value.
      const char* quote = field.value().raw_json_token().data() - 2;
      while (*quote != '"') --quote;
      std::string_view name(start, quote);
      if (backslash_ < quote && !Decode(field.unescaped_key(), start, name)) return false;
      if (!Read(field.value(), *level, name)) return false;
    }
    out.type = Type::kObject;
    out.children = {level->first, level->next};
    return true;
  }

  // The level for the children of a container in `parent`; null if that is too deep.
  Level* Open(Level& parent) {
    std::vector<Level>& levels = workspace_.levels;
    if (&parent == &levels.back()) {
      if (std::ssize(levels) > max_depth_) return nullptr;
      levels.emplace_back();
    }
    Level* level = &parent + 1;
    level->first = level->next;
    return level;
  }

  // Moves the children of the open container to where there is room for more.
  [[gnu::noinline]] void Extend(Level& level) {
    const std::size_t count = std::max<std::size_t>(
        4 * (level.next - level.first), std::clamp<std::size_t>(text_.size() / 64, 8, 128));
    auto* room = static_cast<Value*>(arena_.allocate(count * sizeof(Value), alignof(Value)));
    level = {room, std::uninitialized_copy(level.first, level.next, room), room + count};
  }

  // Decoded text is never longer than its source, which starts at `source`.
  bool Decode(simdjson::simdjson_result<std::string_view> result, const char* source,
              std::string_view& out) {
    if (result.error()) {
      return Fail(source - 1, "this string holds an unknown escape or half a surrogate pair");
    }
    const std::string_view decoded = result.value_unsafe();
    decoded.copy(copy_ + (source - copy_), decoded.size());
    out = {source, decoded.size()};
    FindBackslash(Here());
    return true;
  }

  void FindBackslash(const char* from) {
    backslash_ = static_cast<const char*>(std::memchr(from, '\\', end_ - from));
    if (backslash_ == nullptr) backslash_ = end_;
  }

  static bool IsSpace(char c) {
    return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
  }

  // The next token that simdjson will read or, after an error, the one at fault.
  const char* Here() {
    const char* location = nullptr;
    return document_.current_location().get(location) ? end_ : location;
  }

  bool Fail(const char* at, std::string_view cause) {
    const auto offset = std::min<std::size_t>(at - copy_ - 1, text_.size());
    status_ = Malformed(text_, offset, offset == text_.size() ? kCutOff : cause);
    return false;
  }

  absl::Status Trailing() {
    const std::size_t offset = Here() - copy_ - 1;
    if (offset > text_.size()) return Malformed(text_, text_.size(), kCutOff);
    return Malformed(text_, offset, "there is more text after the JSON");
  }

  bool TooDeep() { return Fail(Here(), fmt::format("it nests deeper than {} levels", max_depth_)); }

  bool TooMany() {
    status_ = absl::ResourceExhaustedError(fmt::format("it holds over {} values", max_values_));
    return false;
  }

  const std::string_view text_;
  const int max_depth_;
  const std::size_t max_values_;
  Workspace& workspace_;
  std::pmr::monotonic_buffer_resource& arena_;
  ondemand::document document_;
  char* copy_ = nullptr;
  const char* end_ = nullptr;
  // The first backslash that has not been decoded, or `end_`.
  const char* backslash_ = nullptr;
  std::size_t values_ = 0;
  absl::Status status_;
};

}  // namespace

bool IsUtf8(std::string_view bytes) { return simdjson::validate_utf8(bytes); }

bool IsNumber(std::string_view token) {
  const auto skip = [&](char a, char b) {
    const bool found = token.starts_with(a) || token.starts_with(b);
    if (found) token.remove_prefix(1);
    return found;
  };
  const auto digits = [&] {
    const auto* end = std::ranges::find_if(token, [](char c) { return c < '0' || c > '9'; });
    return std::exchange(token, {end, token.end()}).begin() != end;
  };
  skip('-', '-');
  if (!skip('0', '0') && !digits()) return false;
  if (skip('.', '.') && !digits()) return false;
  if (skip('e', 'E')) {
    skip('+', '-');
    if (!digits()) return false;
  }
  return token.empty();
}

double ToDouble(std::string_view token) {
  double number = 0;
  const auto result = std::from_chars(token.data(), token.data() + token.size(), number);
  // from_chars does not say at which end the range was left.
  return result.ec == std::errc() ? number : std::strtod(std::string(token).c_str(), nullptr);
}

const Value* Value::Find(std::string_view name) const {
  if (type != Type::kObject) return nullptr;
  const auto found = std::ranges::find(children, name, &Value::key);
  return found == children.end() ? nullptr : &*found;
}

std::string_view Value::TextAt(std::string_view name) const {
  const Value* member = Find(name);
  return member == nullptr ? "" : member->text;
}

std::optional<std::int64_t> Value::Integer() const {
  if (type != Type::kNumber) return std::nullopt;
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return number;
}

struct Document::Storage {
  explicit Storage(std::size_t text_size)
      : arena(text_size + std::min(8 * text_size, kRetainedBytes) + 768) {}

  std::pmr::monotonic_buffer_resource arena;
  Value root;
};

absl::StatusOr<Document> Document::Parse(std::string_view text, int max_depth,
                                         std::size_t max_values) {
  thread_local Workspace retained;
  std::optional<Workspace> temporary;
  Workspace& workspace = text.size() <= kRetainedBytes ? retained : temporary.emplace();
  auto storage = std::make_unique<Storage>(text.size());
  absl::Status status =
      Builder(text, max_depth, max_values, workspace, storage->arena).Build(storage->root);
  if (!status.ok()) return status;
  return Document(std::move(storage));
}

Document::Document(std::unique_ptr<Storage> storage) : storage_(std::move(storage)) {}
Document::Document(Document&&) noexcept = default;
Document& Document::operator=(Document&&) noexcept = default;
Document::~Document() = default;

const Value& Document::root() const { return storage_->root; }

}  // namespace present::json
