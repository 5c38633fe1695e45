#include "daemon/local/address.h"

#include <arpa/inet.h>

#include <cctype>
#include <charconv>
#include <cstdint>

namespace present::local {
namespace {

std::string_view WithoutPort(std::string_view address) {
  return address.ends_with(']') ? address : address.substr(0, address.rfind(':'));
}

}  // namespace

std::string HostOf(std::string_view address) {
  address = WithoutPort(address);
  if (address.starts_with('[') && address.ends_with(']')) {
    address = address.substr(1, address.size() - 2);
  }
  std::string host(address);
  for (char& c : host) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return host;
}

std::optional<int> PortOf(std::string_view address) {
  address.remove_prefix(WithoutPort(address).size());
  if (address.empty()) return {};
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(address.begin() + 1, address.end(), port);
  if (error != std::errc() || end != address.end()) return {};
  return port;
}

std::string WithPort(std::string_view address, int port) {
  return std::string(WithoutPort(address)) + ":" + std::to_string(port);
}

bool IsLoopback(const std::string& host) {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

}  // namespace present::local
