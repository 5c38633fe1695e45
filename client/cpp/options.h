// Where a client finds the daemon, and how long it waits for it.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

namespace present::client {

struct Options {
  // `host:port`. Empty means the socket in `data_dir`.
  std::string address;
  // Sent with every call to `address`. The client never reads a token by itself.
  std::string token;
  // Empty means PRESENTD_DATA_DIR, else the daemon's default folder.
  std::filesystem::path data_dir;
  // Whose data the calls are for. Only the socket, and a token for all owners, can choose.
  std::string owner;

  // By default `address` gets TLS, unless it is loopback and no file below is set.
  std::optional<bool> tls;
  // PEM files. By default the system's authorities are trusted, and no certificate is shown.
  std::filesystem::path tls_ca;
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;

  // For one try of a call.
  std::chrono::milliseconds attempt_timeout{10'000};
  // For a call with all its tries.
  std::chrono::milliseconds deadline{30'000};
  // A stream that is quiet for this long is dead. A live watch gets a bookmark every 15 s.
  std::chrono::milliseconds stream_silence{40'000};
};

}  // namespace present::client
