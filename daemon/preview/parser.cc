#include "daemon/preview/parser.h"

#include <algorithm>
#include <charconv>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "daemon/contract/schema.h"

namespace present::preview {
namespace {

using json::Type;
using json::Value;

bool IsSpace(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }
bool IsFence(char c) { return c == '`' || c == '~'; }
bool InByteOrderMark(char c) { return c == '\xef' || c == '\xbb' || c == '\xbf'; }
bool InToken(char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '+'; }
bool IsPlain(char c) { return c != '"' && c != '\\' && static_cast<unsigned char>(c) >= ' '; }

// Moves the characters at the start of `rest` for which `holds` does to the end of `out`.
template <bool (*holds)(char)>
void MoveWhile(std::string_view& rest, std::string& out) {
  std::size_t size = 0;
  while (size < rest.size() && holds(rest[size])) ++size;
  out.append(rest.data(), size);
  rest.remove_prefix(size);
}

char Pop(std::string_view& rest) {
  const char c = rest.front();
  rest.remove_prefix(1);
  return c;
}

void AppendUtf8(std::string& out, char32_t code) {
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>((tail == 0 ? 0 : 0xff80 >> tail) | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
}

}  // namespace

bool Parser::Feed(std::string_view piece) {
  bytes_ += piece.size();
  State state = bytes_ > contract::kMaxArgumentBytes ? State::kBad : state_;
  while (!piece.empty() && state != State::kBad) {
    state_ = state;
    switch (state) {
      case State::kText:
        state = Text(piece);
        break;
      case State::kToken:
        state = Token(piece);
        break;
      case State::kEscape:
        state = Escape(Pop(piece));
        break;
      case State::kHex:
        state = Hex(Pop(piece));
        break;
      case State::kLowBackslash:
        state = Pop(piece) == '\\' ? State::kLowU : State::kBad;
        break;
      case State::kLowU:
        state = Pop(piece) == 'u' ? State::kHex : State::kBad;
        break;
      default:
        state = Mark(Pop(piece));
    }
    if (value_count_ > contract::kMaxValues) state = State::kBad;
  }
  state_ = state;
  if (state == State::kBad) return false;

  if (InStringValue()) values_.back().text = text_;
  for (std::size_t depth = 0; depth < open_.size(); ++depth) {
    const std::size_t last = depth + 1 < open_.size() ? open_[depth + 1] : values_.size() - 1;
    values_[open_[depth]].children = {values_.data() + open_[depth] + 1, last - open_[depth]};
  }
  return true;
}

bool Parser::Finished(const Value& value) const {
  if (value.type == Type::kString) return !InStringValue() || &value != &values_.back();
  return std::ranges::none_of(open_, [&](std::size_t at) { return &value == &values_[at]; });
}

Parser::State Parser::Text(std::string_view& rest) {
  MoveWhile<IsPlain>(rest, text_);
  if (rest.empty()) return State::kText;
  if (const char c = Pop(rest); c != '"') return c == '\\' ? State::kEscape : State::kBad;
  (is_key_ ? key_ : values_.back().text) = KeepText();
  return is_key_ ? State::kColon : AfterValue();
}

Parser::State Parser::Token(std::string_view& rest) {
  MoveWhile<InToken>(rest, text_);
  if (rest.empty()) return State::kToken;
  const std::string_view token = KeepText();
  if (token == "null") {
    Push(Type::kNull);
  } else if (token == "true" || token == "false") {
    Push(Type::kBool).text = token;
  } else if (json::IsNumber(token)) {
    Push(Type::kNumber).text = token;
  } else {
    return State::kBad;
  }
  return AfterValue();
}

Parser::State Parser::Escape(char c) {
  constexpr std::string_view kNames = "n\"\\/trbf";
  constexpr std::string_view kNamed = "\n\"\\/\t\r\b\f";
  if (c == 'u') return State::kHex;
  const std::size_t index = kNames.find(c);
  if (index == std::string_view::npos) return State::kBad;
  text_ += kNamed[index];
  return State::kText;
}

Parser::State Parser::Hex(char c) {
  unsigned digit = 0;
  if (std::from_chars(&c, &c + 1, digit, 16).ec != std::errc()) return State::kBad;
  unit_ = unit_ << 4 | digit;
  if (++digits_ < 4) return State::kHex;
  digits_ = 0;
  const char32_t unit = std::exchange(unit_, 0);
  const char32_t high = std::exchange(high_, 0);
  const bool is_low = (unit & 0xfc00) == 0xdc00;
  if (is_low != (high != 0)) return State::kBad;
  if ((unit & 0xfc00) == 0xd800) {
    high_ = unit;
    return State::kLowBackslash;
  }
  AppendUtf8(text_, is_low ? 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)) : unit);
  return State::kText;
}

Parser::State Parser::Mark(char c) {
  if (IsSpace(c)) return state_;
  switch (state_) {
    case State::kLead:
      fenced_ |= IsFence(c);
      // A fence may name its language.
      if (IsFence(c) || InByteOrderMark(c) || (fenced_ && absl::ascii_isalnum(c))) return state_;
      return BeginValue(c);
    case State::kFirstItem:
      return c == ']' ? Close(c) : BeginValue(c);
    case State::kValue:
      return BeginValue(c);
    case State::kFirstKey:
      return c == '"' ? BeginText(true) : Close(c);
    case State::kKey:
      return c == '"' ? BeginText(true) : State::kBad;
    case State::kColon:
      return c == ':' ? State::kValue : State::kBad;
    case State::kNext:
      if (c != ',') return Close(c);
      return values_[open_.back()].type == Type::kObject ? State::kKey : State::kValue;
    default:
      return fenced_ && IsFence(c) ? state_ : State::kBad;
  }
}

Parser::State Parser::BeginValue(char c) {
  if (c == '"') {
    Push(Type::kString);
    return BeginText(false);
  }
  if (c != '{' && c != '[') {
    text_ = c;
    return InToken(c) ? State::kToken : State::kBad;
  }
  if (std::ssize(open_) == contract::kMaxDepth) return State::kBad;
  open_.push_back(values_.size());
  Push(c == '{' ? Type::kObject : Type::kArray);
  return c == '{' ? State::kFirstKey : State::kFirstItem;
}

Parser::State Parser::BeginText(bool is_key) {
  is_key_ = is_key;
  text_.clear();
  return State::kText;
}

Parser::State Parser::Close(char c) {
  const std::size_t first = open_.back() + 1;
  Value& container = values_[first - 1];
  if (c != (container.type == Type::kObject ? '}' : ']')) return State::kBad;
  const std::size_t count = values_.size() - first;
  auto* children = static_cast<Value*>(arena_.allocate(count * sizeof(Value), alignof(Value)));
  std::uninitialized_copy_n(values_.data() + first, count, children);
  container.children = {children, count};
  values_.resize(first);
  open_.pop_back();
  return AfterValue();
}

Value& Parser::Push(Type type) {
  ++value_count_;
  return values_.emplace_back(Value{.type = type, .key = std::exchange(key_, {})});
}

std::string_view Parser::KeepText() {
  auto* copy = static_cast<char*>(arena_.allocate(text_.size(), 1));
  return {copy, text_.copy(copy, text_.size())};
}

}  // namespace present::preview
