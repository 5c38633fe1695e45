// The daemon's settings.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "daemon/server/tls.h"
#include "daemon/store/records.h"

namespace present::server {

struct LimitFlags {
  std::int64_t max_queued_bytes = 512 << 20;
  std::int64_t max_streams = 50'000;
  std::int64_t max_owner_streams = 20'000;
  // 0 for no limit.
  std::int64_t owner_rate = 0;
  std::int64_t owner_storage = 0;
};

struct HttpFlags {
  std::string listen = "127.0.0.1:7451";
  // These four are as the operator wrote them.
  std::string public_url;
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> allowed_origins;
  std::vector<std::string> image_hosts;
  store::Micros timeout = 30 * store::kSecond;
  std::filesystem::path viewer_dir;
};

struct Flags {
  std::filesystem::path data_dir;
  // Empty for the embedded stores. It may hold a password.
  std::string database;
  std::string listen = "127.0.0.1:7450";
  HttpFlags http;
  // Empty for no TLS.
  TlsFiles tls;
  bool behind_tls_proxy = false;
  // The built-in types' folder, and then the operator's.
  std::vector<std::filesystem::path> plugin_dirs;
  std::vector<std::string> disabled_types;
  store::Micros plugin_deadline = 2 * store::kSecond;
  // 0 keeps everything.
  store::Micros session_retention = 0;
  store::Micros person_retention = 0;
  LimitFlags limits;
  std::string log_level = "info";

  // With either folder, presentd does that instead of serving.
  std::string check;
  std::string restore;
  bool keep_tokens = false;
};

// A flag wins over its environment variable, and that over the config file. For --help, --version
// and a mistake, it prints what there is to say and gives the exit code.
std::variant<Flags, int> ParseFlags(int argc, char** argv);

}  // namespace present::server
