// What every command works with: the daemon, and the output.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "client/cli/commands.h"
#include "client/cli/page.h"
#include "client/cpp/client.h"

namespace present::cli {

// The most items that the API gives in one page.
inline constexpr int kLargestPage = 1000;

class Context {
 public:
  explicit Context(GlobalArguments arguments) : arguments_(std::move(arguments)) {}

  // Connects on first use, which sets how long each call may take. The default is long enough to
  // ride out a restart, and short enough for someone who is waiting.
  absl::StatusOr<client::Client> Connect(std::chrono::seconds patience = std::chrono::seconds(10));

  template <class Reply, class Request>
  absl::StatusOr<Reply> Call(Request request) {
    const absl::StatusOr<client::Client> client = Connect();
    if (!client.ok()) return client.status();
    return client->Call<Reply>(std::move(request));
  }

  template <class Reply, class Request, class OnPage>
  absl::Status ForEachPage(Request request, OnPage on_page) {
    const absl::StatusOr<client::Client> client = Connect();
    if (!client.ok()) return client.status();
    return client->ForEachPage<Reply>(std::move(request), on_page);
  }

  bool json() const { return arguments_.json; }
  // Empty unless the user has named one.
  const std::string& owner() const { return arguments_.owner; }
  // Results go to `out`; remarks about them go to standard error.
  Page& out() { return out_; }
  void Remark(std::string_view text);
  // Gives false if any result could not be written.
  bool Flush();

  // Prints a message on one line, in Protobuf's JSON mapping, with one more member if `key` is set.
  void PrintJson(const client::Message& message, std::string_view key = "",
                 std::string_view value_json = "");

 private:
  GlobalArguments arguments_;
  std::optional<client::Client> client_;
  Page out_{stdout};
  Page err_{stderr};
  bool lost_output_ = false;
};

// Whether a name is a Person's or an episode's.
inline bool IsPersonName(std::string_view name) { return name.starts_with("persons/"); }

// `1 entry`, `2 entries`.
std::string Count(std::int64_t count, std::string_view one, std::string_view many);

}  // namespace present::cli
