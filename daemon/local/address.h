// HOST:PORT, as the daemon and its clients take it.
#pragma once

#include <string>
#include <string_view>

namespace present::local {

// The host, in lower case and without an IPv6 address's brackets. The port may be missing.
std::string HostOf(std::string_view address);

// Whether `host` is `localhost` or a loopback address. No name is looked up.
bool IsLoopback(const std::string& host);

}  // namespace present::local
