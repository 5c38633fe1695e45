// Where a daemon on this machine lives. The daemon and its clients share this.
#pragma once

#include <filesystem>
#include <string>

namespace present::local {

inline constexpr char kTokenFile[] = "admin.token";
inline constexpr char kSocketFile[] = "presentd.sock";
inline constexpr char kLockFile[] = "presentd.lock";
inline constexpr char kSessionsFile[] = "sessions.db";
inline constexpr char kPersonsFile[] = "persons.db";
inline constexpr char kTokensFile[] = "tokens.db";

// `presentd` in the XDG data folder.
std::filesystem::path DefaultDataDir();

// Syncs a file or a folder. If it cannot, errno says why.
bool Sync(const std::filesystem::path& path);

// A gRPC address for the socket in a data folder, valid while this object lives. It goes through a
// descriptor, because a socket's path is limited to 107 bytes and gRPC reads it as a URI.
class SocketAddress {
 public:
  explicit SocketAddress(const std::filesystem::path& data_dir);
  SocketAddress(const SocketAddress&) = delete;
  SocketAddress& operator=(const SocketAddress&) = delete;
  ~SocketAddress();

  // False if the folder could not be opened.
  bool ok() const { return folder_ >= 0; }
  std::string uri() const;

 private:
  int folder_;
};

}  // namespace present::local
