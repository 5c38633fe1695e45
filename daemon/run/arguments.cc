#include "daemon/run/arguments.h"

#include <fmt/core.h>
#include <google/protobuf/duration.pb.h>

#include "daemon/json/document.h"
#include "daemon/json/text.h"
#include "present/v1/entry.pb.h"

namespace present::run {
namespace {

const Caller kAnyone;

}  // namespace

Arguments::Arguments() : caller_(kAnyone) {}

void Arguments::Deny(std::string_view why) {
  if (ok()) status_ = absl::PermissionDeniedError(std::string(why));
}

Name Arguments::Owned(Name name) {
  if (!caller_.only.empty() && caller_.only != name.family->logs &&
      caller_.only != name.WithRun("")) {
    Deny("the token reaches only " + caller_.only);
  }
  name.log.owner = caller_.owner;
  return name;
}

Name Arguments::Everything(const Family& family) {
  // No log is without an owner, so this is none.
  if (!caller_.only.empty() && !caller_.only.starts_with(family.logs)) return {&family};
  return Owned(Name::Parse(caller_.only).value_or(Name{&family}));
}

void Arguments::RequireFullView() {
  if (!caller_.full_view) Deny("the token grants only the main view");
}

const std::string& Arguments::DraftId(const std::string& id) {
  return id.empty() ? id : CallId("draft_id", id);
}

void Arguments::Require(bool condition, std::string_view field, std::string_view rule) {
  if (!condition && ok()) status_ = absl::InvalidArgumentError(fmt::format("{} {}", field, rule));
}

Name Arguments::NameIn(std::string_view field, std::string_view text, const Family& family,
                       bool of_run) {
  std::optional<Name> name = Name::Parse(text);
  if (name && name->family == &family && name->run.empty() != of_run)
    return Owned(*std::move(name));
  const Name pattern{&family, {.name = "ID"}, of_run ? "ID" : ""};
  Require(false, field, fmt::format("must be {}, where ID is {}", pattern.ToString(), kIdRule));
  return {};
}

Name Arguments::LogName(std::string_view field, std::string_view text, const Family& family) {
  return NameIn(field, text, family, false);
}

Name Arguments::RunName(std::string_view field, std::string_view text, const Family& family) {
  return NameIn(field, text, family, true);
}

Name Arguments::Parent(std::string_view text) {
  if (std::optional<Name> name = Name::Parse(text)) return Owned(*std::move(name));
  Require(false, "parent",
          fmt::format("must be sessions/ID, sessions/ID/turns/ID, persons/ID or "
                      "persons/ID/episodes/ID, where ID is {}",
                      kIdRule));
  return {};
}

const std::string& Arguments::CallId(std::string_view field, const std::string& id) {
  Require(IsCallId(id), field, "must be 1-256 printable ASCII characters");
  return id;
}

const std::string& Arguments::Text(std::string_view field, const std::string& text,
                                   std::size_t limit) {
  if (text.size() > limit) {
    Require(false, field, fmt::format("is {} bytes, and the limit is {}", text.size(), limit));
  }
  return text;
}

const std::string& Arguments::RequiredText(std::string_view field, const std::string& text,
                                           std::size_t limit) {
  Require(!json::IsBlank(text), field, "must not be blank");
  return Text(field, text, limit);
}

const std::string& Arguments::Json(std::string_view field, const std::string& text) {
  RequiredText(field, text);
  if (!ok()) return text;
  constexpr int kMaxDepth = 256;
  if (const auto parsed = json::Document::Parse(text, kMaxDepth); !parsed.ok()) {
    Require(false, field, "is not JSON: " + std::string(parsed.status().message()));
  }
  return text;
}

store::Micros Arguments::Duration(std::string_view field,
                                  const google::protobuf::Duration& duration, store::Micros most) {
  const std::int64_t most_seconds = most / store::kSecond;
  const store::Micros length =
      std::clamp<std::int64_t>(duration.seconds(), -1, most_seconds + 1) * store::kSecond +
      duration.nanos() / 1000;
  if (length < store::kSecond || length > most) {
    Require(false, field, fmt::format("must be from 1s to {}s", most_seconds));
  }
  return length;
}

bool Arguments::MainView(int view) {
  Require(v1::View_IsValid(view), "view", "must be VIEW_MAIN or VIEW_FULL");
  if (view == v1::VIEW_FULL) RequireFullView();
  return view != v1::VIEW_FULL;
}

int Arguments::PageSize(int size, int by_default, int most) {
  Require(size >= 0, "page_size", "must not be negative");
  return size == 0 ? by_default : std::min(size, most);
}

}  // namespace present::run
