// Keeps the ports' clients from taking every file descriptor.
#pragma once

#include <sys/resource.h>

namespace present::server {

// Whether a connection that was just accepted leaves enough for the stores, the plugins and the
// local socket. A new descriptor is the lowest that is free, so all below it are taken.
inline bool LeavesSpareDescriptors(int connection) {
  constexpr rlim_t kSpare = 32;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return connection + kSpare < limit.rlim_cur;
}

}  // namespace present::server
