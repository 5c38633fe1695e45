#include "tests/bench/replay_connection.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>

#include <array>

#include "tests/bench/measure.h"

namespace present::bench {
namespace {

// From RFC 9113.
enum FrameType { kData, kHeaders, kReset = 3, kSettings, kPing = 6, kGoAway, kWindowUpdate };
constexpr int kEndStream = 1;
constexpr int kAck = 1;
constexpr int kEndHeaders = 4;
constexpr int kInitialWindowSize = 4;
constexpr std::size_t kFrameHeader = 9;

constexpr std::uint32_t kWindow = 1 << 30;
// A flag for compression, and a length.
constexpr std::size_t kMessageHeader = 5;

std::string BigEndian(std::size_t number, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
  return bytes;
}

std::uint32_t Number(std::string_view big_endian) {
  std::uint32_t number = 0;
  for (const unsigned char byte : big_endian) number = number << 8 | byte;
  return number;
}

std::string Frame(FrameType type, int flags, std::uint32_t id, std::string_view payload = "") {
  return BigEndian(payload.size(), 3) + BigEndian(type, 1) + BigEndian(flags, 1) +
         BigEndian(id, 4) + std::string(payload);
}

// A literal, in HPACK.
std::string Header(std::string_view name, std::string_view value) {
  Require(value.size() < 127, "a short header");
  return BigEndian(name.size(), 2).append(name).append(BigEndian(value.size(), 1)).append(value);
}

}  // namespace

BareConnection::BareConnection(const harness::Daemon& daemon)
    : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)),
      authorization_("Bearer " + daemon.token()) {
  const std::string& address = daemon.address();
  const sockaddr_in to{.sin_family = AF_INET,
                       .sin_port = htons(std::stoi(address.substr(address.rfind(':') + 1))),
                       .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  Require(setsockopt(socket(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
              connect(socket(), reinterpret_cast<const sockaddr*>(&to), sizeof to) == 0,
          "a connection");
  Send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" +
       Frame(kSettings, 0, 0, BigEndian(kInitialWindowSize, 2) + BigEndian(kWindow, 4)) +
       Frame(kWindowUpdate, 0, 0, BigEndian(kWindow, 4)));
}

void BareConnection::Call(std::string_view path, std::string_view request, OnMessage on_message) {
  const std::string headers = Header(":method", "POST") + Header(":scheme", "http") +
                              Header(":path", path) + Header(":authority", "localhost") +
                              Header("content-type", "application/grpc") +
                              Header("te", "trailers") + Header("authorization", authorization_);
  Send(Frame(kHeaders, kEndHeaders, next_id_, headers) +
       Frame(kData, kEndStream, next_id_,
             BigEndian(request.size(), kMessageHeader).append(request)));
  streams_[next_id_].on_message = std::move(on_message);
  next_id_ += 2;
}

void BareConnection::Receive() {
  thread_local std::array<char, 256 << 10> buffer;
  const std::size_t kept = unread_.copy(buffer.data(), unread_.size());
  const ssize_t size = recv(socket(), buffer.data() + kept, buffer.size() - kept, 0);
  Require(size > 0, "the connection to stay open");
  std::string_view rest(buffer.data(), kept + size);
  while (rest.size() >= kFrameHeader) {
    const std::size_t length = Number(rest.substr(0, 3));
    if (rest.size() < kFrameHeader + length) break;
    Take(rest[3], rest[4], Number(rest.substr(5, 4)), rest.substr(kFrameHeader, length));
    rest.remove_prefix(kFrameHeader + length);
  }
  unread_ = rest;
}

void BareConnection::Take(int type, int flags, std::uint32_t id, std::string_view payload) {
  Require(type != kGoAway, "the connection to stay open");
  if (type == kSettings && (flags & kAck) == 0) Send(Frame(kSettings, kAck, 0));
  if (type == kPing && (flags & kAck) == 0) Send(Frame(kPing, kAck, 0, payload));
  const auto found = streams_.find(id);
  if (found == streams_.end()) return;
  Stream& stream = found->second;
  if (type == kData) stream.data += payload;
  while (stream.data.size() >= kMessageHeader) {
    const std::string_view data = stream.data;
    const std::size_t length = Number(data.substr(1, 4));
    if (data.size() < kMessageHeader + length) break;
    stream.on_message(data.substr(kMessageHeader, length));
    stream.answered = true;
    stream.data.erase(0, kMessageHeader + length);
  }
  if (type == kReset || (type == kHeaders && (flags & kEndStream) != 0)) {
    Require(stream.answered, "a reply to each call");
    streams_.erase(found);
  }
}

void BareConnection::Send(std::string_view bytes) {
  Require(send(socket(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes),
          "the connection to stay open");
}

}  // namespace present::bench
