// Checking a request's fields.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "daemon/run/caller.h"
#include "daemon/run/names.h"
#include "daemon/store/records.h"

namespace google::protobuf {
class Duration;
}

namespace present::run {

inline constexpr std::size_t kMaxText = 1 << 20;
inline constexpr std::size_t kMaxReason = 4 << 10;
inline constexpr std::size_t kMaxTitle = 1 << 10;

// Keeps the first fault, as INVALID_ARGUMENT with the field's name. After one, what its methods
// return has no meaning. It gives each name its owner, and what the caller may not name or see is
// PERMISSION_DENIED.
class Arguments {
 public:
  // For fields that no caller sent.
  Arguments();
  explicit Arguments(const Caller& caller) : caller_(caller) {}

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }

  void Require(bool condition, std::string_view field, std::string_view rule);

  Name LogName(std::string_view field, std::string_view text, const Family& family);
  Name RunName(std::string_view field, std::string_view text, const Family& family);
  // Any of the four names.
  Name Parent(std::string_view text);
  // What the caller reaches of a family: its one log, or else a name without a log.
  Name Everything(const Family& family);

  const std::string& CallId(std::string_view field, const std::string& id);
  // Empty, or as a call's id.
  const std::string& DraftId(const std::string& id);
  const std::string& Text(std::string_view field, const std::string& text,
                          std::size_t limit = kMaxText);
  const std::string& RequiredText(std::string_view field, const std::string& text,
                                  std::size_t limit = kMaxText);
  const std::string& Json(std::string_view field, const std::string& text);

  // From 1 s to `most`.
  store::Micros Duration(std::string_view field, const google::protobuf::Duration& duration,
                         store::Micros most);
  // Whether a View asks for the main view.
  bool MainView(int view);
  void RequireFullView();
  int PageSize(int size, int by_default = 100, int most = 1000);

 private:
  Name NameIn(std::string_view field, std::string_view text, const Family& family, bool of_run);

  Name Owned(Name name);
  void Deny(std::string_view why);

  const Caller& caller_;
  absl::Status status_;
};

}  // namespace present::run
