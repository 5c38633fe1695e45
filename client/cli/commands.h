// presentctl's commands and their arguments. main.cc gives the meaning of each argument. This
// header is free of Protobuf, so that main.cc pays for CLI11's headers alone.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace present::cli {

class Context;

struct GlobalArguments {
  std::string data_dir;
  std::string address;
  std::string token_file;
  std::string owner;
  std::optional<bool> tls;
  std::string tls_ca;
  std::string tls_certificate;
  std::string tls_key;
  bool json = false;
};

// Runs a command, reports its error, and exits, without waiting for gRPC to shut down.
[[noreturn]] void RunCommand(const GlobalArguments& arguments,
                             const std::function<absl::Status(Context&)>& command);

struct PublishArguments {
  std::string file = "-";
  std::string session;
  std::string user_text;
  std::string turn;
  std::string call_id;
};

struct PreviewArguments {
  std::string file = "-";
  std::string declarations;
  std::string stage = "answer";
  std::string tool;
  bool text = false;
  std::string turn;
  std::string call_id;
  bool publish = false;
};

struct DemoArguments {
  std::optional<double> seconds;
};

struct ToolArguments {
  std::string provider;
  std::vector<std::string> types;
};

struct ReplayArguments {
  std::string name;
  bool full = false;
  std::int64_t after_sequence = 0;
  std::string after_cursor;
  int last = 0;
};

struct AnalyticsArguments {
  std::string file = "-";
  std::string session;
  std::string user_text;
  std::string turn;
  bool full = false;
};

struct CsvArguments {
  std::string name;
  std::int64_t sequence = 0;
  std::string file = "-";
  bool formatted = false;
};

struct ListArguments {
  std::string name;
  bool open = false;
  int limit = 50;
};

struct SearchArguments {
  std::string query;
  std::string name;
  bool full = false;
  int limit = 20;
};

struct HistoryArguments {
  std::string name;
  int max_bytes = 0;
  bool data = false;
};

struct ArchiveArguments {
  std::string name;
  std::string file = "-";
};

struct DeleteArguments {
  std::string name;
  bool yes = false;
};

struct TokenArguments {
  std::string role;
  std::optional<std::string> resource;
  bool all_owners = false;
  bool full_view = false;
  std::optional<std::int64_t> seconds;
  std::string label;
};

// The values of TokenArguments::role.
std::vector<std::string> RoleNames();
struct OpenArguments {
  std::string name;
  std::optional<std::int64_t> seconds;
  bool main_only = false;
};

// The values of ToolArguments::provider.
std::vector<std::string> ProviderNames();

absl::Status Validate(Context& context, const std::string& file);
absl::Status Publish(Context& context, const PublishArguments& arguments);
absl::Status Tool(Context& context, const ToolArguments& arguments);

absl::Status Preview(Context& context, const PreviewArguments& arguments);
absl::Status Demo(Context& context, const DemoArguments& arguments);

absl::Status Replay(Context& context, const ReplayArguments& arguments);
absl::Status Watch(Context& context, const ReplayArguments& arguments);
absl::Status Open(Context& context, const OpenArguments& arguments);

absl::Status Analytics(Context& context, const AnalyticsArguments& arguments);
absl::Status Csv(Context& context, const CsvArguments& arguments);

absl::Status List(Context& context, const ListArguments& arguments);
absl::Status Search(Context& context, const SearchArguments& arguments);
absl::Status History(Context& context, const HistoryArguments& arguments);

absl::Status Export(Context& context, const ArchiveArguments& arguments);
absl::Status Import(Context& context, const ArchiveArguments& arguments);
absl::Status Delete(Context& context, const DeleteArguments& arguments);
absl::Status Backup(Context& context, const std::string& path);
absl::Status Move(Context& context, const GlobalArguments& global, const std::string& url);

absl::Status CreateToken(Context& context, const TokenArguments& arguments);
absl::Status ListTokens(Context& context);
absl::Status RevokeToken(Context& context, const std::string& id_or_token);
absl::Status ShowCaller(Context& context);

absl::Status ShowStatus(Context& context);
absl::Status ListOwners(Context& context);
absl::Status ListStuckRuns(Context& context, const std::optional<std::int64_t>& silent_seconds);

absl::Status ListPlugins(Context& context);
absl::Status ReloadPlugins(Context& context);
absl::Status CheckPlugin(Context& context, const std::string& folder);

}  // namespace present::cli
