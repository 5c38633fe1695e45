// Where a client finds the daemon, and how long it waits for it.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>

namespace present::client {

struct Options {
  // `host:port`. Empty means the socket in `data_dir`.
  std::string address;
  // Sent with every call to `address`. The client never reads a token by itself.
  std::string token;
  // Empty means PRESENTD_DATA_DIR, else the daemon's default folder.
  std::filesystem::path data_dir;

  // For one try of a call.
  std::chrono::milliseconds attempt_timeout{10'000};
  // For a call with all its tries.
  std::chrono::milliseconds deadline{30'000};
  // A stream that is quiet for this long is dead. A live watch gets a bookmark every 15 s.
  std::chrono::milliseconds stream_silence{40'000};
};

}  // namespace present::client
