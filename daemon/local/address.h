// HOST:PORT, as the daemon and its clients take it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace present::local {

// The host, in lower case and without an IPv6 address's brackets. The port may be missing.
std::string HostOf(std::string_view address);

// Nothing if the port is missing, or is not a number up to 65535.
std::optional<int> PortOf(std::string_view address);
// The address with this port, in place of any that it has.
std::string WithPort(std::string_view address, int port);

// Whether `host` is `localhost` or a loopback address. No name is looked up.
bool IsLoopback(const std::string& host);

}  // namespace present::local
